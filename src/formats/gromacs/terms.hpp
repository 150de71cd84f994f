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

/// The reader of a section, whose name is in lower case and has no '_' or '-'. Null if there is no such section.
TermReader term_reader(std::string_view section);

}  // namespace tessera::gromacs
