#include "comm/world.hpp"

#include <fmt/core.h>
#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <string_view>
#include <thread>

#include "comm/mpi_requests.hpp"
#include "comm/watchdog.hpp"
#include "core/error.hpp"

namespace tessera {
namespace {

using comm::collective;
using comm::for_each_piece;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool started_by_mpirun() { return !variable("OMPI_COMM_WORLD_SIZE").empty(); }

bool started_by_launcher() {
  return started_by_mpirun() || !variable("PMIX_RANK").empty() || !variable("PMI_RANK").empty();
}

/// Tasks that cannot reach each other would each run the whole simulation, and overwrite each other's files.
void refuse_unconnected_tasks() {
  const std::string_view tasks = variable("SLURM_STEP_NUM_TASKS");
  if (started_by_mpirun() || tasks.empty() || tasks == "1") return;
  if (const std::string_view task = variable("SLURM_PROCID"); !task.empty() && task != "0") {
    // The first task reports, and needs time for that before srun ends the step.
    std::this_thread::sleep_for(std::chrono::seconds(2));
    std::_Exit(2);
  }
  throw InputError(fmt::format("srun started {} tasks, but MPI sees only one rank; use srun --mpi=pmix", tasks));
}

}  // namespace

World::World(int* argc, char*** argv) : uses_mpi_(started_by_launcher()) {
  if (uses_mpi_) {
    int provided = 0;
    MPI_Init_thread(argc, argv, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    MPI_Comm host = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &local_rank_);
    MPI_Comm_size(host, &local_size_);
    MPI_Allreduce(&rank_, &host_, 1, MPI_INT, MPI_MIN, host);
    MPI_Comm_free(&host);
  }
  if (size_ == 1) {
    refuse_unconnected_tasks();
    return;
  }
  try {
    comm::start_watchdog(*this);
  } catch (const InputError&) {
    // Without a world the caller cannot tell which rank should report.
    MPI_Finalize();
    if (!is_root()) std::_Exit(0);
    throw;
  }
}

World::~World() {
  if (std::uncaught_exceptions() > 0) {
    // This rank may be failing alone. Leaving without MPI's farewell ends the job, where that would wait.
    comm::abandon_watchdog();
    return;
  }
  if (size_ > 1) comm::stop_watchdog();
  if (uses_mpi_) MPI_Finalize();
}

void World::barrier() const {
  if (size_ > 1) collective(MPI_Ibarrier);
}

void World::reduce(std::span<std::int64_t> values, Reduction how) const {
  if (size_ == 1) return;
  MPI_Datatype type = how == Reduction::sum ? MPI_UINT64_T : MPI_INT64_T;
  MPI_Op operation = how == Reduction::min ? MPI_MIN : MPI_MAX;
  if (how == Reduction::sum) operation = MPI_SUM;
  for_each_piece(
      values, [&](auto* data, int count) { collective(MPI_Iallreduce, MPI_IN_PLACE, data, count, type, operation); });
}

std::vector<std::int64_t> World::all_to_all(std::span<const std::int64_t> values) const {
  std::vector<std::int64_t> received(values.begin(), values.end());
  if (size_ == 1 || values.empty()) return received;
  const int each = static_cast<int>(values.size() / size_);
  collective(MPI_Ialltoall, values.data(), each, MPI_INT64_T, received.data(), each, MPI_INT64_T);
  return received;
}

void World::broadcast_bytes(std::span<std::byte> bytes, int from) const {
  if (size_ == 1) return;
  for_each_piece(bytes, [&](auto* data, int count) { collective(MPI_Ibcast, data, count, MPI_BYTE, from); });
}

void World::broadcast(std::string& text, int from) const {
  std::size_t length = text.size();
  broadcast(std::span(&length, 1), from);
  text.resize(length);
  broadcast(std::span<char>(text), from);
}

std::vector<std::vector<std::byte>> World::gather_bytes(std::span<const std::byte> bytes) const {
  const std::vector<std::size_t> sizes = all_gather(bytes.size());
  std::vector<std::vector<std::byte>> all;
  comm::Requests requests;
  if (is_root()) {
    all.resize(size_);
    all[0].assign(bytes.begin(), bytes.end());
    for (int from = 1; from < size_; ++from) {
      all[from].resize(sizes[from]);
      requests.receive(all[from], from, comm::gather_tag);
    }
  } else {
    requests.send(bytes, 0, comm::gather_tag);
  }
  requests.complete();
  return all;
}

void World::all_gather_bytes(std::span<const std::byte> mine, std::span<std::byte> all) const {
  if (size_ == 1) {
    std::ranges::copy(mine, all.begin());
    return;
  }
  const int each = static_cast<int>(mine.size());
  collective(MPI_Iallgather, mine.data(), each, MPI_BYTE, all.data(), each, MPI_BYTE);
}

std::vector<std::string> World::all_gather(const std::string& text) const {
  const std::vector<std::size_t> lengths = all_gather(text.size());
  const std::size_t longest = std::ranges::max(lengths);
  std::string mine = text, padded(longest * size_, ' ');
  mine.resize(longest);
  all_gather_bytes(std::as_bytes(std::span(mine)), std::as_writable_bytes(std::span(padded)));
  std::vector<std::string> all(size_);
  for (int from = 0; from < size_; ++from) all[from] = padded.substr(from * longest, lengths[from]);
  return all;
}

void World::abort(int status) const { comm::abort_job(status); }

}  // namespace tessera
