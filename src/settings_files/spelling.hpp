// Comparing names as users spell them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace tessera::settings_files {

/// In lower case, and without '-' and '_'.
std::string plain_name(std::string_view name);

/// The fewest letters to add, drop or change.
std::size_t edit_distance(std::string_view a, std::string_view b);

}  // namespace tessera::settings_files
