// What the job runs on: each rank's back end, device, threads and transport.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cpu/executor/instruction_set.hpp"
#include "domain/backend.hpp"
#include "src/engine/runtime/log.hpp"

namespace tessera {

enum class BackendKind : std::uint8_t { automatic, cuda, cpu };
inline constexpr std::array<std::string_view, 3> backend_names = {"auto", "cuda", "cpu"};

/// After `auto`, in the order of `cpu::usable_instruction_sets`.
inline constexpr std::array<std::string_view, 4> instruction_set_names = {"auto", "baseline", "avx2", "avx512"};

struct MachineRequest {
  BackendKind backend = BackendKind::automatic;
  TransportKind transport = TransportKind::automatic;
  std::optional<int> threads;
  int instruction_set = 0;  // in `instruction_set_names`
  bool rebalance = true;
  /// Called on every rank with the cause, if `auto` is about to take the CPU in a job that was allotted GPUs. It may
  /// throw InputError.
  std::function<void(const std::string&)> on_unused_gpus;
};

/// What one rank computes on.
struct Processors {
  BackendKind kind = BackendKind::cpu;
  int device = 0, threads = 1;
  int simulations_on_device = 1;  // as in BackendSetup
  std::string device_name;
  cpu::InstructionSet instructions = cpu::usable_instruction_sets().back();

  /// Names the host, and the GPU or the threads.
  std::string describe() const;
};

/// Collective. All ranks get the same back end and instruction set. Throws InputError on all of them.
Processors choose_processors(const World& world, const MachineRequest& request, Log& log);

/// The hardware that one simulation runs on. Making and destroying a machine is collective.
class Machine {
 public:
  /// OpenMP's thread count, the CPU's instruction set and the current GPU are settings of the calling thread. A scope
  /// gives them this machine's values, and puts the first two back when it ends, so that simulations with different
  /// settings can take turns on one thread. A back end must be made and used inside a scope.
  class Scope {
   public:
    explicit Scope(const Machine& machine);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    int outer_threads_;
    cpu::InstructionSet outer_instructions_;
  };

  /// Chooses the processors unless they are given. Throws InputError on all ranks if the request cannot be met.
  Machine(const World& world, const MachineRequest& request, Log& log, const std::optional<Processors>& given = {});

  const World& world() const { return world_; }
  std::string_view backend_name() const { return backend_names.at(static_cast<int>(processors_.kind)); }
  bool on_gpu() const { return processors_.kind == BackendKind::cuda; }
  bool rebalances() const { return rebalance_ && world_.size() > 1; }
  /// A line for each rank, which names its host, its GPU or threads, and its transport.
  const std::vector<std::string>& ranks() const { return ranks_; }

  /// The result must not outlive this object or the model.
  std::unique_ptr<Backend> make_backend(const Model& model, int copies, const Interactions& interactions,
                                        const Integration& integration) const;

 private:
  const World& world_;
  Processors processors_;
  bool rebalance_;
  std::unique_ptr<Transport> transport_;
  std::vector<std::string> ranks_;
};

/// The most memory that this process has had in use.
double peak_host_mib();

}  // namespace tessera
