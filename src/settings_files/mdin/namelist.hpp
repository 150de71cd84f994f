// Fortran's namelists: "&cntrl imin = 0, cut = 9.0, /".
#pragma once

#include <string>
#include <vector>

#include "src/formats/text.hpp"

namespace tessera::settings_files::mdin {

struct Namelist {
  struct Item {
    std::string key;                  // in lower case, with any index, as in "iat(2)"
    std::vector<std::string> values;  // without their quotes
    std::string place;

    /// These fail unless it has one such value.
    double real() const;
    const std::string& text() const;
    [[noreturn]] void fail(std::string_view cause) const;
  };

  std::string name;  // in lower case, without the ampersand
  std::string place;
  std::vector<Item> items;
};

/// The name of the namelist that starts on this line, in lower case, or nothing. A stray "&end" starts none.
std::string namelist_name(std::string_view line);

/// Reads the namelist that starts on the cursor's line, and leaves the cursor on its last. Throws InputError.
Namelist read_namelist(LineCursor& cursor);

}  // namespace tessera::settings_files::mdin
