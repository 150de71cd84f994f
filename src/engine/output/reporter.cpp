#include "src/engine/output/reporter.hpp"

#include <algorithm>

namespace tessera {
namespace {

class CallbackReporter final : public Reporter {
 public:
  CallbackReporter(std::int64_t interval, std::function<void(ReportedStep&)> function)
      : Reporter(interval), function_(std::move(function)) {}

  void report(ReportedStep& now, Report& /*report*/) override { function_(now); }

 private:
  std::function<void(ReportedStep&)> function_;
};

}  // namespace

Gathering<AtomState> ReportedStep::atoms() {
  if (!atoms_) {
    simulation_.check();
    atoms_ = simulation_.backend().start_gathering_atoms();
  }
  return *atoms_;
}

Gathering<Unwrapped> ReportedStep::positions(std::span<const AtomRange> ranges) {
  simulation_.check();
  return simulation_.backend().start_gathering_positions(ranges);
}

std::unique_ptr<Reporter> make_callback_reporter(std::int64_t interval, std::function<void(ReportedStep&)> function) {
  return std::make_unique<CallbackReporter>(interval, std::move(function));
}

std::int64_t next_report(const Reporters& reporters, std::int64_t step, std::int64_t limit) {
  for (const auto& reporter : reporters) {
    if (reporter->interval() > 0) limit = std::min(limit, next_multiple(step, reporter->interval()));
  }
  return limit;
}

}  // namespace tessera
