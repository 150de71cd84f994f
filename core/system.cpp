#include "core/system.hpp"

#include <fmt/format.h>

namespace tessera {

std::string describe_atom(const System& system, std::int64_t atom) {
  const System::Atom& original = system.atoms[atom % std::ssize(system.atoms)];
  if (original.name.empty() || system.residues.empty()) return fmt::format("atom {}", atom + 1);
  const System::Residue& residue = system.residues[original.residue];
  return fmt::format("atom {} ({} of {} {})", atom + 1, original.name, residue.name, residue.number);
}

}  // namespace tessera
