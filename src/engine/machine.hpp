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

#include "domain/backend.hpp"
#include "src/engine/log.hpp"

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

/// Making and destroying one is collective.
class Machine {
 public:
  /// Throws InputError on all ranks if the request cannot be met.
  Machine(const World& world, const MachineRequest& request, Log& log);

  const World& world() const { return world_; }
  std::string_view backend_name() const { return backend_names.at(static_cast<int>(kind_)); }
  bool rebalances() const { return rebalance_ && world_.size() > 1; }
  /// By rank: host, device or threads, and transport.
  const std::vector<std::string>& ranks() const { return ranks_; }

  /// The result must not outlive this object or the model.
  std::unique_ptr<Backend> make_backend(const Model& model, int copies, const Interactions& interactions,
                                        const Integration& integration) const;

 private:
  const World& world_;
  BackendKind kind_ = BackendKind::cpu;
  bool rebalance_;
  std::unique_ptr<Transport> transport_;
  std::vector<std::string> ranks_;
};

/// The most memory that this process has had in use.
double peak_host_mib();

}  // namespace tessera
