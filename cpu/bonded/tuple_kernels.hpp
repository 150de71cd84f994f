// The inner loops of bonded terms, which exist once per instruction set. See cpu/pairs/pair_kernels.hpp.
#pragma once

#include "core/bonded/form_list.hpp"
#include "domain/atoms/atom_view.hpp"

namespace tessera::cpu {

class CornerSums;

/// A patch's tuples of one kind.
struct TupleTask {
  const Word* tuples;
  int count;
  const void* parameters;
  const float* coefficients;
  const Particle* particles;
  Triangular<float> nm;
  NarrowForce* sums;  // a force goes to sums[atom + offsets[corner]],
  const std::int32_t* offsets;
  float limit;
  CornerSums* owner;  // or, unless it is narrow by that limit, to `add_large_force`
};

void add_large_force(CornerSums& sums, AtomRef atom, const Float3& quanta);

struct TupleKernels {
  /// For each of `AllForms`; null for those without a vector loop.
  void (*add_tuples[max_forms])(const TupleTask& task);
};

namespace baseline {
extern const TupleKernels tuple_kernels;
}
namespace avx2 {
extern const TupleKernels tuple_kernels;
}
namespace avx512 {
extern const TupleKernels tuple_kernels;
}

}  // namespace tessera::cpu
