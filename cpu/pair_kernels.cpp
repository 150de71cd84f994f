#include "cpu/pair_kernels.hpp"

#include "cpu/backend.hpp"

namespace tessera::cpu {

void add_large_force(const Forces& forces, int atom, const Float3& quanta) { forces.add(atom, quanta); }

std::vector<const PairKernels*> usable_pair_kernels() {
  std::vector<const PairKernels*> usable{&baseline::pair_kernels};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    usable.push_back(&avx2::pair_kernels);
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq")) {
      usable.push_back(&avx512::pair_kernels);
    }
  }
#endif
  return usable;
}

std::string instruction_set() { return usable_pair_kernels().back()->name; }

}  // namespace tessera::cpu
