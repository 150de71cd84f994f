#include "src/formats/word_table.hpp"

#include <fmt/core.h>

#include "src/formats/text.hpp"

namespace tessera {
namespace {

std::vector<std::string> words_of_line(const LineCursor& cursor) {
  if (cursor.current().find('\0') != std::string_view::npos) cursor.fail("this is not plain text; save it as UTF-8");
  std::vector<std::string> found;
  for (std::string_view rest = trimmed(cursor.current()); !rest.empty() && rest.front() != '#'; rest = trimmed(rest)) {
    const bool quoted = rest.front() == '"';
    const std::size_t end = quoted ? rest.find('"', 1) : std::min(rest.find_first_of(" \t#"), rest.size());
    if (end == std::string_view::npos) cursor.fail(fmt::format("a quote is not closed in {}", in_quotes(rest)));
    found.emplace_back(quoted ? rest.substr(1, end - 1) : rest.substr(0, end));
    rest.remove_prefix(quoted ? end + 1 : end);
  }
  return found;
}

}  // namespace

std::vector<WordRow> read_word_table(const Source& source, std::size_t most_rows) {
  std::vector<WordRow> rows;
  for (LineCursor cursor(source); cursor.next();) {
    std::vector<std::string> words = words_of_line(cursor);
    if (words.empty()) continue;
    if (rows.size() == most_rows) cursor.fail(fmt::format("the table may have at most {} rows", most_rows));
    rows.push_back({cursor.line, std::move(words)});
  }
  if (rows.empty()) Place{source.name}.fail("the table has no rows");
  return rows;
}

}  // namespace tessera
