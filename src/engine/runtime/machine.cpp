#include "src/engine/runtime/machine.hpp"

#include <fmt/core.h>
#include <omp.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>

#include "core/error.hpp"
#include "cpu/backend.hpp"
#include "gpu/backend.hpp"
#include "src/engine/runtime/gpu_assignment.hpp"

namespace tessera {
namespace {

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

/// The cores' worth of time that a container may use, if it is limited.
std::optional<int> core_quota() {
  std::ifstream limits("/sys/fs/cgroup/cpu.max");
  std::int64_t quota = 0, period = 0;
  if (!(limits >> quota >> period) || period <= 0) return {};
  return static_cast<int>((quota + period - 1) / period);
}

int usable_cores() {
  const auto online = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  return std::min(online, core_quota().value_or(online));
}

/// Collective. The cores that this rank may use, divided among the ranks that may use them too.
int share_of_cores(const World& world) {
  cpu_set_t mine{};
  sched_getaffinity(0, sizeof mine, &mine);
  const std::vector<cpu_set_t> masks = world.all_gather(mine);
  const std::vector<std::string> hosts = world.all_gather(host_name());
  int sharers = 0;
  for (int rank = 0; rank < world.size(); ++rank) {
    cpu_set_t common;
    CPU_AND(&common, &mine, &masks[rank]);
    if (rank == world.rank() || (hosts[rank] == hosts[world.rank()] && CPU_COUNT(&common) > 0)) ++sharers;
  }
  // Ranks of the job that are outside a split world need cores too.
  const int fair = usable_cores() / world.local_size();
  return std::max(std::min(omp_get_num_procs() / sharers, fair), 1);
}

/// Collective. This rank's number of threads.
int choose_threads(const World& world, std::optional<int> wanted) {
  const int share = share_of_cores(world);
  return wanted.value_or(std::getenv("OMP_NUM_THREADS") != nullptr ? omp_get_max_threads() : share);
}

/// By default mpirun binds each of a few ranks to one core, which leaves the other cores idle.
void explain_binding(const World& world, int threads, Log& log) {
  if (std::getenv("OMPI_COMM_WORLD_SIZE") == nullptr) return;
  const int usable = usable_cores(), bound = omp_get_num_procs();
  if (bound >= usable || bound >= std::max(usable / world.local_size(), threads)) return;
  log.line(fmt::format("This rank is bound to {} of {} processors; mpirun --bind-to none lifts that", bound, usable));
}

/// Collective. All ranks take the same set, since the bits depend on it; `auto` is the fastest that all ranks have.
cpu::InstructionSet choose_instruction_set(const World& world, int requested) {
  const std::vector<cpu::InstructionSet> usable = cpu::usable_instruction_sets();
  const auto common = static_cast<int>(world.reduce(static_cast<int>(usable.size()), Reduction::min));
  if (requested > common) {
    throw InputError(fmt::format("instruction-set is {}, but the processors have no more than {}",
                                 instruction_set_names.at(requested), instruction_set_names.at(common)));
  }
  return usable.at((requested == 0 ? common : requested) - 1);
}

/// The variable, with its value, by which a batch system tells this rank that it has GPUs. Empty if there is none.
std::string gpu_allotment() {
  // In a list of devices 0 is the first GPU, while a count of 0, as in "0" or "a100:0", is none.
  constexpr std::array lists = {"SLURM_STEP_GPUS", "SLURM_JOB_GPUS", "SGE_HGR_gpu"};
  constexpr std::array counts = {"SLURM_GPUS_ON_NODE",    "SLURM_GPUS", "SLURM_GPUS_PER_NODE", "SLURM_GPUS_PER_TASK",
                                 "SLURM_GPUS_PER_SOCKET", "PBS_NGPUS"};
  const auto value_of = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string(value != nullptr ? value : "");
  };
  for (const char* name : lists) {
    if (const std::string value = value_of(name); !value.empty()) return fmt::format("{}={}", name, value);
  }
  for (const char* name : counts) {
    const std::string value = value_of(name);
    const std::string count = value.substr(value.rfind(':') + 1);
    if (count.find_first_of("123456789") != std::string::npos) return fmt::format("{}={}", name, value);
  }
  return {};
}

/// Collective. `why` says why no GPU can be used.
void report_unused_gpus(const World& world, const MachineRequest& request, const std::string& why, Log& log) {
  for (const std::string& allotment : world.all_gather(gpu_allotment())) {
    if (allotment.empty()) continue;
    const std::string cause = fmt::format("the job was allotted GPUs ({}) but has none to use: {}", allotment, why);
    if (request.on_unused_gpus) request.on_unused_gpus(cause);
    return log.warn(cause);
  }
}

/// Collective. The reason why some rank has no GPU, or nothing.
std::optional<std::string> why_no_gpu(const World& world, const gpu::Devices& devices) {
  const int mine = devices.visible.empty() ? world.rank() : world.size();
  const auto first = static_cast<int>(world.reduce(mine, Reduction::min));
  if (first == world.size()) return {};
  std::string why = first == 0 ? devices.why_none : fmt::format("rank {}: {}", first, devices.why_none);
  world.broadcast(why, first);
  return why;
}

/// Collective. The index of this rank's GPU. Logs the GPUs of each host that are shared or idle.
int choose_gpu(const World& world, const gpu::Devices& devices, Log& log) {
  std::string bus_ids;
  for (const gpu::DeviceInfo& device : devices.visible) bus_ids += device.bus_id + ' ';
  const std::vector<std::string> lists = world.all_gather(bus_ids), names = world.all_gather(host_name());
  const std::vector<JobPlace> places =
      world.all_gather(JobPlace{world.job_rank(), world.local_rank(), world.local_size(), world.host()});

  struct Host {
    std::string name;
    std::vector<VisibleGpus> ranks;
  };
  std::map<int, Host> hosts;
  for (int rank = 0; rank < world.size(); ++rank) {
    Host& host = hosts[places[rank].host];
    host.name = names[rank];
    host.ranks.resize(places[rank].local_size);
    std::istringstream list(lists[rank]);
    for (std::string bus_id; list >> bus_id;) host.ranks[places[rank].local_rank].push_back(bus_id);
  }
  if (world.is_root()) {
    for (const auto& [first_rank, host] : hosts) {
      for (const std::string& sentence : describe_gpu_use(host.ranks, assign_gpus(host.ranks))) {
        log.line(fmt::format("{}, on host {}", sentence, host.name));
      }
    }
  }
  return assign_gpus(hosts.at(world.host()).ranks).at(world.local_rank());
}

}  // namespace

Processors choose_processors(const World& world, const MachineRequest& request, Log& log) {
  Processors chosen;
  if (request.backend != BackendKind::cpu) {
    const gpu::Devices devices = gpu::find_devices();
    if (const std::optional<std::string> why = why_no_gpu(world, devices)) {
      if (request.backend == BackendKind::cuda) throw InputError("the cuda back end has no GPU to use: " + *why);
      report_unused_gpus(world, request, *why, log);
      log.line(fmt::format("Using the CPU, since there is no GPU to use: {}", *why));
    } else {
      chosen.kind = BackendKind::cuda;
      chosen.device = choose_gpu(world, devices, log);
      gpu::use_device(chosen.device);
      const gpu::DeviceInfo& device = devices.visible[chosen.device];
      chosen.device_name = fmt::format("{}, {}", device.name, device.bus_id);
    }
  }
  chosen.threads = choose_threads(world, request.threads);
  if (chosen.kind == BackendKind::cpu) {
    explain_binding(world, chosen.threads, log);
    chosen.instructions = choose_instruction_set(world, request.instruction_set);
  }
  return chosen;
}

std::string Processors::describe() const {
  if (kind == BackendKind::cuda) return fmt::format("host {}, GPU {} ({})", host_name(), device, device_name);
  return fmt::format("host {}, CPU ({}), {} thread{}", host_name(), instructions.name, threads,
                     threads == 1 ? "" : "s");
}

Machine::Machine(const World& world, const MachineRequest& request, Log& log, const std::optional<Processors>& given)
    : world_(world),
      processors_(given ? *given : choose_processors(world, request, log)),
      rebalance_(request.rebalance) {
  const Scope scope(*this);
  transport_ = make_transport(world, request.transport, on_gpu() ? Memory::device : Memory::host);
  ranks_ = world.all_gather(fmt::format("{}, transport {}", processors_.describe(), transport_->describe()));
  for (int rank = 0; rank < world.size(); ++rank) log.line(fmt::format("Rank {}: {}", rank, ranks_[rank]));
}

Machine::Scope::Scope(const Machine& machine)
    : outer_threads_(omp_get_max_threads()), outer_instructions_(cpu::chosen_instruction_set()) {
  if (machine.on_gpu()) gpu::use_device(machine.processors_.device);
  omp_set_num_threads(machine.processors_.threads);
  cpu::chosen_instruction_set() = machine.processors_.instructions;
}

Machine::Scope::~Scope() {
  omp_set_num_threads(outer_threads_);
  cpu::chosen_instruction_set() = outer_instructions_;
}

std::unique_ptr<Backend> Machine::make_backend(const Model& model, int copies, const Interactions& interactions,
                                               const Integration& integration) const {
  const BackendSetup setup{
      world_, *transport_, model, copies, interactions, integration, processors_.simulations_on_device};
  return on_gpu() ? gpu::make_backend(setup) : cpu::make_backend(setup);
}

double peak_host_mib() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

}  // namespace tessera
