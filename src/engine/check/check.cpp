#include "src/engine/check/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "src/engine/check/water_box.hpp"
#include "src/engine/context/context.hpp"
#include "src/engine/runtime/agreement.hpp"
#include "src/engine/runtime/build_info.hpp"
#include "src/engine/runtime/existing_files.hpp"

namespace tessera {
namespace {

using Status = TransportCheck::Status;

constexpr std::int64_t steps = 120;  // several migrations, and more than one action of the barostat

/// Molecules along an edge: enough to give each rank some, and few enough for one rank to take seconds.
int box_side(int ranks, Memory memory) {
  const bool on_gpus = memory == Memory::device;
  const int side = static_cast<int>(std::cbrt((on_gpus ? 2000.0 : 300.0) * ranks));
  return std::clamp(side, 10, on_gpus ? 64 : 24);
}

bool same_bits(const std::vector<Double3>& a, const std::vector<Double3>& b) {
  return std::ranges::equal(std::as_bytes(std::span(a)), std::as_bytes(std::span(b)));
}

/// Collective. The report gets the log so far and from now on.
void open_report(Job& job, const CheckResult& result) {
  on_root(job.world, [&] {
    require_folder_of(job.options, "output", job.options.text("output"));
    job.files.add_output(result.report_file, "the report of the check");
    job.files.add_output(result.json_file, "the figures of the check");
    for (const auto& path : {result.report_file, result.json_file}) move_to_backup(path, "is in the way", job.log);
    job.log.keep_in(std::make_shared<OutputFile>(result.report_file));
  });
}

/// Only variables that tune or describe the communication, since users send the report to others.
void record_environment(Log& log) {
  for (const char* name :
       {"CUDA_VISIBLE_DEVICES", "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", "NCCL_SOCKET_IFNAME", "NCCL_IB_HCA",
        "NCCL_IB_DISABLE", "NCCL_P2P_DISABLE", "NCCL_NET", "UCX_TLS", "UCX_NET_DEVICES", "FI_PROVIDER", "OMPI_MCA_pml",
        "OMPI_MCA_btl", "SLURM_MPI_TYPE", "TESSERA_MPI_STAGING", "TESSERA_RANKS_PER_NODE", "TESSERA_PROBE_TIMEOUT"}) {
    if (const char* value = std::getenv(name)) log.record(fmt::format("{}={}", name, value));
  }
}

MachineRequest request_without_probes(Options& options) {
  MachineRequest request = choose_machine(options);
  request.transport = TransportKind::mpi;
  return request;
}

class Checker {
 public:
  explicit Checker(Job& job)
      : job_(job),
        machine_(job.world, request_without_probes(job.options), job.log),
        memory_(machine_.backend_name() == "cuda" ? Memory::device : Memory::host),
        nodes_(count_nodes(job.world)),
        box_(make_water_box(box_side(job.world.size(), memory_))) {
    // A lone rank would otherwise take its own best instruction set, which the others may lack.
    const auto common = job.world.reduce(std::ssize(cpu::usable_instruction_sets()), Reduction::min);
    instruction_set_ = job.options.text("instruction-set");
    if (instruction_set_ == "auto") instruction_set_ = instruction_set_names.at(common);

    job.log.line(fmt::format("Simulating {} atoms of water for {} steps on one rank", box_.system.atoms.size(), steps));
    const World part = job.world.split(job.world.is_root() ? 0 : 1);
    on_root(job.world, [&] { reference_ = simulate(part, "auto").state; });
  }

  void describe(CheckResult& result) const {
    result.backend = machine_.backend_name();
    result.nodes = nodes_;
    result.atoms = std::ssize(box_.system.atoms);
    result.steps = steps;
  }

  /// With `must_start`, a transport that cannot be had throws InputError.
  TransportCheck check(TransportKind kind, const std::string& name, bool must_start) {
    if (!must_start) {
      if (const char* reason = why_skipped(kind)) return {name, Status::skipped, reason};
    }
    job_.log.line("Testing transport " + name);
    TransportCheck result{name};
    try {
      result.links = examine(kind);
      result.reason = result.links.fault.empty() ? compare_bits(result) : result.links.fault;
    } catch (const InputError& error) {
      if (must_start) throw;
      job_.log.warn(error.what());
      return {name, Status::unavailable, error.what()};
    } catch (const SimulationError& error) {
      result.reason = fmt::format("the simulation failed, unlike that on one rank: {}", error.what());
    }
    if (!result.reason.empty()) result.status = Status::failed;
    return result;
  }

 private:
  struct Outcome {
    State state;
    std::vector<std::string> ranks;
  };

  const char* why_skipped(TransportKind kind) const {
    if (kind == TransportKind::automatic) return nullptr;
    if (job_.world.size() == 1) return "one rank needs no transport; start several with mpirun or srun";
    if (kind == TransportKind::nccl && memory_ == Memory::host) return "it needs the cuda back end";
    if (kind == TransportKind::p2p && nodes_ > 1) return "it serves one node, and auto uses it within each";
    return nullptr;
  }

  LinkReport examine(TransportKind kind) const {
    const Machine::Scope scope(machine_);
    const std::unique_ptr<Transport> transport = make_transport(job_.world, kind, memory_);
    job_.log.line("It uses " + transport->describe());
    return examine_links(job_.world, *transport, memory_);
  }

  /// Collective. What is wrong, if anything.
  std::string compare_bits(TransportCheck& result) const {
    const auto [state, ranks] = simulate(job_.world, result.name);
    result.uses = ranks;
    const bool same =
        !job_.world.is_root() || (state.cell == reference_.cell && same_bits(state.positions, reference_.positions) &&
                                  same_bits(state.velocities, reference_.velocities));
    return job_.world.reduce(same ? 1 : 0, Reduction::min) == 1 ? "" : "the bits differ from those of one rank";
  }

  Outcome simulate(const World& world, const std::string& transport) const {
    std::vector<std::pair<std::string, std::string>> values = {{"backend", std::string(machine_.backend_name())},
                                                               {"instruction-set", instruction_set_},
                                                               {"transport", transport},
                                                               {"seed", "1"},
                                                               {"cutoff", "0.8"},
                                                               {"mesh", "distributed"},
                                                               {"barostat", "c-rescale"}};
    if (job_.options.has("threads")) values.emplace_back("threads", job_.options.text("threads"));
    Log unheard(false);
    Context context(world, unheard, make_options(values), box_.system, box_.coordinates);
    context.step(steps);
    return {context.state(), context.machine().ranks()};
  }

  Job& job_;
  Machine machine_;  // chooses the back end and the GPUs, and logs them
  Memory memory_;
  int nodes_;
  InMemoryInput box_;
  std::string instruction_set_;
  State reference_;  // on the root
};

std::string link_columns(const std::optional<LinkSpeed>& link) {
  if (!link) return fmt::format("{:>10}{:>10}", "-", "-");
  return fmt::format("{:10.1f}{:10.2f}", 1e6 * link->latency, 1e-9 * link->bandwidth);
}

}  // namespace

std::string_view TransportCheck::status_name() const {
  constexpr std::array<std::string_view, 4> names = {"passed", "skipped", "unavailable", "failed"};
  return names.at(static_cast<int>(status));
}

bool CheckResult::passed() const {
  const auto any = [&](Status status) { return std::ranges::count(transports, status, &TransportCheck::status) > 0; };
  return any(Status::passed) && !any(Status::failed);
}

CheckResult check_command(Job& job) {
  job.options.set_command(Command::bench);
  select_replica(job);
  CheckResult result;
  result.report_file = job.options.text("output") + ".check.txt";
  result.json_file = job.options.text("output") + ".check.json";
  open_report(job, result);
  job.log.line(fmt::format("tessera {} ({})", program_version(), build_description()));
  record_environment(job.log);

  job.log.line("The ranks start with plain MPI, and then try each transport");
  Checker checker(job);
  checker.describe(result);
  using enum TransportKind;
  if (const auto named = job.options.choice<TransportKind>("transport"); named != automatic) {
    result.transports.push_back(checker.check(named, job.options.text("transport"), true));
  } else {
    for (const auto& [kind, name] : {std::pair{automatic, "auto"}, {p2p, "p2p"}, {nccl, "nccl"}, {mpi, "mpi"}}) {
      result.transports.push_back(checker.check(kind, name, false));
    }
  }
  for (const std::string& line : summary_lines(result)) job.log.record(line);
  return result;
}

std::vector<std::string> summary_lines(const CheckResult& result) {
  std::vector<std::string> lines = {
      fmt::format("{:24}{:>20}{:>20}", "", "Within nodes", "Between nodes"),
      fmt::format("{:<11}{:<13}{:>10}{:>10}{:>10}{:>10}", "Transport", "Result", "us", "GB/s", "us", "GB/s")};
  for (const TransportCheck& transport : result.transports) {
    lines.push_back(fmt::format("{:<11}{:<13}{}{}", transport.name, transport.status_name(),
                                link_columns(transport.links.within_nodes),
                                link_columns(transport.links.between_nodes)));
  }
  for (const TransportCheck& transport : result.transports) {
    if (!transport.reason.empty()) lines.push_back(fmt::format("{}: {}", transport.name, transport.reason));
  }
  lines.push_back(result.passed() ? fmt::format("Passed: {} atoms have the bits of one rank after {} steps.",
                                                result.atoms, result.steps)
                                  : "FAILED: do not simulate with a transport that has not passed.");
  lines.push_back(fmt::format("The report is in {}, and its figures are in {}.", result.report_file.string(),
                              result.json_file.string()));
  return lines;
}

}  // namespace tessera
