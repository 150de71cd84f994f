#include "comm/operation_log.hpp"

#include <algorithm>
#include <utility>

namespace tessera {
namespace {

thread_local OperationLog* active = nullptr;
thread_local std::string_view phase_name = "other";

}  // namespace

OperationLog::Phase::Phase(std::string_view name) : outer_(std::exchange(phase_name, name)) {}
OperationLog::Phase::~Phase() { phase_name = outer_; }

OperationLog::OperationLog() { active = this; }
OperationLog::~OperationLog() { active = nullptr; }

PhaseCounts* OperationLog::present_phase() {
  if (active == nullptr || phase_name.empty()) return nullptr;
  std::vector<PhaseCounts>& phases = active->phases_;
  const auto known = std::ranges::find(phases, phase_name, &PhaseCounts::phase);
  return known != phases.end() ? &*known : &phases.emplace_back(PhaseCounts{.phase = std::string(phase_name)});
}

void OperationLog::count(Operation operation) {
  if (PhaseCounts* counts = present_phase()) ++counts->operations.at(static_cast<std::size_t>(operation));
}

void OperationLog::count(const RoundCounts& round) {
  if (PhaseCounts* counts = present_phase()) counts->rounds.push_back(round);
}

}  // namespace tessera
