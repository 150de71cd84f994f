// The six restraints that hold a decoupled ligand in its site (Boresch et al., J. Phys. Chem. B 107, 9535, 2003).
#pragma once

#include <array>
#include <optional>
#include <span>

#include "core/system/system.hpp"
#include "src/formats/frames/frame_reader.hpp"

namespace tessera {

struct BoreschRestraints {
  std::array<int, 6> atoms;  // a, b and c of the receptor, and d, e and f of the ligand
  /// The distance cd, the angles bcd and cde, and the dihedrals abcd, bcde and cdef, in nm and radians.
  std::array<double, 6> targets;
};

/// Among chains of bonded heavy atoms, takes those whose six coordinates vary least over the frames, and whose angles
/// stay well away from 0 and 180 degrees. The selections ascend, and an empty `receptor` stands for the largest other
/// molecule that is no water. Throws InputError if there are no such atoms.
BoreschRestraints choose_boresch_restraints(const System& system, std::span<const int> ligand,
                                            std::span<const int> receptor, FrameReader& frames);

/// They appear with the restraints' lambda.
void add_boresch_restraints(const BoreschRestraints& restraints, System& system);

/// If six such restraints appear among the terms on the way to the state `last`: the free energy in kJ/mol of freeing
/// the decoupled ligand from them, into the standard volume.
std::optional<double> boresch_correction(std::span<const System::PerturbedTerm> terms, const Lambdas& last,
                                         double temperature);

}  // namespace tessera
