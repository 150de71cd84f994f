#include "cpu/executor/instruction_set.hpp"

#include "cpu/dynamics/step_kernels.hpp"
#include "cpu/pairs/pair_kernels.hpp"

namespace tessera::cpu {

void add_large_force(const Forces& forces, int atom, const Float3& quanta) { forces.add(atom, quanta); }

std::vector<InstructionSet> usable_instruction_sets() {
  std::vector<InstructionSet> usable{{"baseline", &baseline::pair_kernels, &baseline::step_kernels, 0}};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    usable.push_back({"AVX2", &avx2::pair_kernels, &avx2::step_kernels, 1});
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq")) {
      usable.push_back({"AVX-512", &avx512::pair_kernels, &avx512::step_kernels, 2});
    }
  }
#endif
  return usable;
}

InstructionSet& chosen_instruction_set() {
  thread_local InstructionSet chosen = usable_instruction_sets().back();
  return chosen;
}

}  // namespace tessera::cpu
