#include "comm/process.hpp"

#include <fmt/core.h>
#include <mpi.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string_view>
#include <thread>

#include "comm/mpi/communicator.hpp"
#include "comm/mpi/watchdog.hpp"
#include "core/error.hpp"

namespace tessera {
namespace {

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

/// Collective.
JobPlace find_placement() {
  JobPlace placement;
  MPI_Comm_rank(MPI_COMM_WORLD, &placement.job_rank);
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, placement.job_rank, MPI_INFO_NULL, &host);
  MPI_Comm_rank(host, &placement.local_rank);
  MPI_Comm_size(host, &placement.local_size);
  MPI_Allreduce(&placement.job_rank, &placement.host, 1, MPI_INT, MPI_MIN, host);
  MPI_Comm_free(&host);
  return placement;
}

/// Collective.
std::unique_ptr<World> start_mpi(int* argc, char*** argv) {
  int provided = 0;
  MPI_Init_thread(argc, argv, MPI_THREAD_SERIALIZED, &provided);
  MPI_Comm all = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &all);
  return std::make_unique<World>(std::make_unique<comm::Communicator>(all), find_placement());
}

}  // namespace

Process::Process(int* argc, char*** argv)
    : uses_mpi_(started_by_launcher()), world_(uses_mpi_ ? start_mpi(argc, argv) : std::make_unique<World>()) {
  if (world_->size() == 1) {
    refuse_unconnected_tasks();
    return;
  }
  try {
    comm::start_watchdog(*world_);
  } catch (const InputError&) {
    // Without a world the caller cannot tell which rank should report, so only the root goes on.
    const bool reports = world_->is_root();
    leave_mpi();
    if (!reports) std::_Exit(0);
    throw;
  }
}

Process::~Process() {
  if (std::uncaught_exceptions() > 0) {
    // This rank may be failing alone. MPI_Finalize would wait for the others, whereas leaving without it ends the job.
    comm::abandon_watchdog();
    return;
  }
  if (world_->size() > 1) comm::stop_watchdog(*world_);
  leave_mpi();
}

void Process::leave_mpi() {
  world_.reset();
  if (uses_mpi_) MPI_Finalize();
}

void Process::abort(int status) {
  std::fflush(nullptr);
  const std::lock_guard lock(comm::mpi_mutex());
  int started = 0;
  MPI_Initialized(&started);
  if (started != 0) MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

}  // namespace tessera
