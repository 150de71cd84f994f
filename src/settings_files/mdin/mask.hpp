// Amber's two ways of naming atoms, turned into selections.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "src/formats/text.hpp"

namespace tessera::settings_files::mdin {

/// From a mask such as ":1-10@CA,C & !@H=". Throws InputError with the cause alone.
std::string selection_of_mask(std::string_view mask);

struct AtomGroup {
  std::string selection;
  double weight;  // kcal/mol/A^2
  std::string place;
};

/// Reads group input from the line after the cursor's, up to the END that closes it. Throws InputError.
std::vector<AtomGroup> read_groups(LineCursor& cursor, bool has_weights);

}  // namespace tessera::settings_files::mdin
