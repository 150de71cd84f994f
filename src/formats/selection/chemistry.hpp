// What kind of molecule each atom is part of.
#pragma once

#include <cstdint>
#include <vector>

#include "core/system/system.hpp"

namespace tessera {

namespace trait {
enum Flag : std::uint8_t {
  protein = 1,
  nucleic = 2,
  water = 4,
  ion = 8,
  lipid = 16,
  backbone = 32,
  sidechain = 64,
  hydrogen = 128,
};
}

/// The sum of the flags that apply, by atom. Residues are told by their atoms where that is possible, so modified and
/// renamed ones count too. Lipids are told by name.
std::vector<std::uint8_t> find_traits(const System& system);

/// Whether a name fits a pattern in which * stands for any text and ? for any character.
bool fits_pattern(const std::string& name, const std::string& pattern);

}  // namespace tessera
