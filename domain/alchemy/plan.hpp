// The tables from which a rank computes all that depends on lambda.
//
// Few atoms take part, so every rank gets the positions of all of them: the perturbed atoms and their bonded
// neighbours, which are called members here. Terms among members then need no migration, however far apart their atoms
// are, and any other atom's owner can find its pairs with the perturbed ones.
#pragma once

#include <cstdint>
#include <vector>

#include "core/model/model.hpp"
#include "core/nonbonded/soft_core.hpp"

namespace tessera::alchemy {

/// What perturbed pairs need of an atom, in the states A and B. Nothing here is scaled by REST2.
struct alignas(16) PairAtom {
  float charge[2];  // times `PairParameters::charge_scale`
  std::int16_t lj_type[2];
  bool is_tempered, is_member;
};

/// Atoms are numbered as members.
struct Term {
  std::int32_t arity, atoms[4];
  std::int32_t tempering;  // the power of REST2's sqrt(lambda) that multiplies it
  PerturbedLaw law;
};

struct Pair {
  std::int32_t atoms[2];
  PairEnd ends[2];
  bool has_soft_core;
};

/// For all copies of the system.
struct Plan {
  /// The members' global indices: first the `charged`, whose charge changes, then the rest of the `perturbed`, and then
  /// their neighbours.
  std::vector<std::int32_t> ids;
  int charged = 0, perturbed = 0;
  std::vector<PairAtom> members, by_species;
  std::vector<std::uint32_t> exclusions;  // bit i * members + j, for each perturbed atom i
  std::vector<Term> terms;
  std::vector<Pair> pairs;
  /// By pair of Lennard-Jones types, and by type. The second is only for 12-6-4 ions, and the third for LJ-PME.
  std::vector<LjPair> lj;
  std::vector<float> c4, roots;
};

/// Throws InputError if too many atoms take part.
Plan make_plan(const Model& model, int copies, const PairParameters& parameters);

/// One state, as kernels use it.
struct Point {
  Mixing coulomb, lj;
  double lambdas[lambda::count];
  float root;  // REST2's sqrt(lambda)
};

Point make_point(const SoftCore& core, const Lambdas& lambdas, double root);

}  // namespace tessera::alchemy
