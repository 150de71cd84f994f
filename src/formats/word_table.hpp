// A table in plain text, such as the one that has a row for each replica.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "src/formats/source.hpp"

namespace tessera {

struct WordRow {
  std::int64_t line;
  std::vector<std::string> words;
};

/// Blanks part the words, and double quotes keep one together. '#' outside quotes starts a comment, and lines without
/// words are no rows. Throws InputError, naming the line, also if there are more than `most_rows`.
std::vector<WordRow> read_word_table(const Source& source, std::size_t most_rows);

}  // namespace tessera
