// Times the phases of a step.
#pragma once

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "comm/operation_log.hpp"
#include "domain/backend.hpp"

namespace tessera {

template <class Exec>
class Profiler {
 public:
  explicit Profiler(Exec& exec) : exec_(exec) {}

  bool running() const { return running_; }
  void start() { running_ = true; }
  std::vector<Profile::Phase> stop() {
    running_ = false;
    return std::exchange(phases_, {});
  }

  /// Does the work. While the profiler runs, it also waits for it and adds its time to the phase.
  template <class Work>
  void operator()(std::string_view phase, Work&& work) {
    if (!running_) return work();
    const OperationLog::Phase own_wait("");
    const double seconds = exec_.time([&] {
      const OperationLog::Phase counted(phase);
      work();
    });
    auto known = std::ranges::find(phases_, phase, &Profile::Phase::name);
    if (known == phases_.end()) known = phases_.insert(known, Profile::Phase{std::string(phase), 0});
    known->seconds += seconds;
  }

 private:
  Exec& exec_;
  bool running_ = false;
  std::vector<Profile::Phase> phases_;
};

}  // namespace tessera
