// The pull client's work in back-end memory.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/bonded/pull.hpp"
#include "include/tessera/client.h"

namespace tessera {

struct PullSample {
  double time, value, target, force, energy, work;
};

/// All that changes. Checkpoints store it as it lies in memory.
struct PullState {
  double start, last_value, work;
  std::int64_t has_started, samples;
};

class PullKernel {
 public:
  /// The one code that it leaves in a result: two groups are about half a cell apart.
  static constexpr std::int32_t too_far_apart = 1;

  virtual ~PullKernel() = default;
  /// Enqueues the same work for every frame, which is in back-end memory and reads and pushes the model's atoms.
  virtual void pull(const tessera_frame& frame) = 0;
  /// Those since the last call, which must be at most TESSERA_FLUSH_STEPS steps ago.
  virtual std::vector<PullSample> take_samples() = 0;
  virtual PullState state() = 0;
  virtual void restore(const PullState& state) = 0;
  /// Replaces the model's. Recorded work stays valid.
  virtual void set_bias(const PullBias& bias) = 0;
  /// How much more energy each of these would have given in the last evaluation, which was at `step`.
  virtual std::vector<double> energy_changes(std::span<const PullBias> biases, std::int64_t step) = 0;
};

}  // namespace tessera
