// The vector instruction sets for which the inner loops are compiled, and the choice among them.
#pragma once

#include <string_view>
#include <vector>

namespace tessera::cpu {

struct HippoKernels;
struct PairKernels;
struct StepKernels;

struct InstructionSet {
  std::string_view name;
  const PairKernels* pairs;
  const StepKernels* steps;
  const HippoKernels* hippo;
};

/// Those that this processor can run, the fastest last.
std::vector<InstructionSet> usable_instruction_sets();

/// The one that the process's new executors take. It is the fastest until it is changed.
InstructionSet& chosen_instruction_set();

}  // namespace tessera::cpu
