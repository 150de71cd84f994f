#include "cpu/tuples.hpp"

namespace tessera::cpu {
namespace {

template <bool Tallied>
void add_tuples(const TupleScene& s) {
  const Triangular<float> nm = s.scene.frame->nm;
  const auto add_force = [&](AtomRef ref, const Float3& quanta) { s.scene.forces.add(ref.atom(), quanta); };
#pragma omp parallel if (s.scene.patches > 1)
  {
    EvaluationTally tally{s.scene.sums};
#pragma omp for schedule(dynamic) nowait
    for (int patch = 0; patch < s.scene.patches; ++patch) {
      BondedKinds::for_each([&]<class Kind>(Kind) {
        const auto [begin, end] = s.items<Kind>(patch);
        for (int item = begin; item < end; ++item) add_tuple<Kind, Tallied>(s, nm, item, tally, add_force);
      });
    }
    tally.flush();
  }
}

}  // namespace

void Tuples::add_forces(const TupleScene& s, Wanted wanted) {
  wanted == Wanted::forces ? add_tuples<false>(s) : add_tuples<true>(s);
}

}  // namespace tessera::cpu
