// The sections of a molecule that list interactions.
#pragma once

#include <string_view>

#include "src/formats/gromacs/force_field.hpp"
#include "src/formats/gromacs/leap_order.hpp"
#include "src/formats/gromacs/molecule.hpp"
#include "src/formats/gromacs/record.hpp"

namespace tessera::gromacs {

/// A line, and all that it is read into and against.
struct TermLine {
  const Record& record;
  std::string_view section;
  Molecule& molecule;
  const ForceField& force_field;
  LeapOrder* leap_order;  // null unless the force field asks for it
  bool intermolecular;    // `molecule` is then the whole system, and only restraints are accepted
};

using TermReader = void (*)(const TermLine&);

/// A section's name as grompp sees it, which ignores case, '_' and '-', and knows the old name of virtual sites.
std::string section_key(std::string_view name);

/// The reader of the section with that key. Null if there is no such section.
TermReader term_reader(std::string_view section);

}  // namespace tessera::gromacs
