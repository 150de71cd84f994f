// Fortran's fixed-width numbers, as Amber writes them.
#pragma once

#include <string_view>

#include "src/formats/text.hpp"

namespace tessera::amber {

/// Calls `visit(field)` for the numbers on a line. They fill columns of `width` and may touch; on a line that does not
/// keep to the columns, blanks separate them. Returns whether it keeps to them.
template <class Visitor>
bool for_each_field(std::string_view line, std::size_t width, const Visitor& visit) {
  line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
  bool aligned = line.size() % width == 0;
  for (std::size_t end = width; aligned && end <= line.size(); end += width) {
    const std::string_view field = line.substr(end - width, width);
    aligned = field.back() != ' ' && trimmed(field).find(' ') == std::string_view::npos;
  }
  if (aligned) {
    for (std::size_t first = 0; first < line.size(); first += width) visit(line.substr(first, width));
  } else {
    for (std::string_view word = take_word(line); !word.empty(); word = take_word(line)) visit(word);
  }
  return aligned;
}

/// Fails if the current line does not keep to the columns, although the one before did, and the file ends inside it.
inline void refuse_torn_number(const LineCursor& lines, std::string_view file_bytes, bool was_aligned, bool aligned) {
  if (was_aligned && !aligned && lines.current().data() + lines.current().size() == std::to_address(file_bytes.end())) {
    lines.fail("the file is cut off inside a number");
  }
}

}  // namespace tessera::amber
