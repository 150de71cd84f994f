// The work of the exception tuples. The lists mask their pairs, as they do excluded ones.
#pragma once

#include "domain/hippo/passes.hpp"

namespace tessera::hippo {

/// Flags the exceptions that were too far apart at the migration for the lists to mask them.
struct MarkUnmasked {
  TuplesOf<ScaledPair> tuples;
  const CellMatrices* matrices;
  const Particle* listed;
  std::int32_t* unmasked;

  TESSERA_INLINE void operator()(int item) const {
    if (tuples.is_broken(item)) return;
    const auto anchor = [&](int k) { return listed[tuples.atom(item, k)].position; };
    unmasked[item] = is_near_exclusion(*matrices, anchor(0), anchor(1)) ? 0 : 1;
  }
};

/// Adds a scaled pair, and takes back the ordinary one that the lists gave it if they do not mask it.
template <class Pass>
struct AddException {
  Pass pass;
  TuplesOf<ScaledPair> tuples;
  const ScaledPair::Parameters* ordinary;
  const std::int32_t* unmasked;
  bool tallied;

  TESSERA_INLINE void operator()(int item, OwnTally& tally) const {
    if (tuples.is_broken(item)) return;
    const Atoms& atoms = pass.atoms;
    const int first = tuples.atom(item, 0), second = tuples.atom(item, 1);
    const Float3 offset =
        Separations(*atoms.matrices, pass.cutoff)(atoms.particle[first].position, atoms.particle[second].position);
    if (pass.cutoff > 0 && norm2(offset) >= pass.cutoff * pass.cutoff) return;
    const int turns = 1 + unmasked[item];
    TESSERA_ROLLED
    for (int turn = 0; turn < turns; ++turn) {
      const float sign = turn == 0 ? 1 : -1;
      const auto effect = pass(offset, pass.read(ReadOne{first}), pass.read(ReadOne{second}),
                               turn == 0 ? tuples.parameters(item) : *ordinary);
      add_effect(pass, first, second, effect, sign);
      if (tallied) tally_effect(effect, offset, tally, sign);
    }
  }
};

}  // namespace tessera::hippo
