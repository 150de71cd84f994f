// A system and its coordinates that a caller has made, in place of the options topology and coordinates.
#pragma once

#include <string>
#include <string_view>

#include "core/system/system.hpp"
#include "src/options/options.hpp"

namespace tessera {

struct InMemoryInput {
  System system;
  Coordinates coordinates;
};

/// Checks what a reader would have: that the tables have the right sizes, and that indices are in range. Of the bonded
/// terms, only the bonds are checked. Throws InputError.
void check_in_memory_input(const InMemoryInput& input);

/// For messages: the file that the option "topology" or "coordinates" names, or else a phrase such as "the topology in
/// memory".
std::string input_name(const Options& options, std::string_view option);

}  // namespace tessera
