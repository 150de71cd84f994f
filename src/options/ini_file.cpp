#include "src/options/ini_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "src/formats/text.hpp"

namespace tessera {
namespace {

bool is_quote(char c) { return c == '"' || c == '\''; }

/// Text that is pasted from a web page or a word processor has spaces that cannot be told from a blank, or cannot be
/// seen at all. Outside quotes, the first kind becomes a blank and the second is dropped.
std::string with_plain_blanks(std::string_view line) {
  constexpr std::string_view spaces[] = {"\u00A0", "\u1680", "\u2000", "\u2001", "\u2002", "\u2003",
                                         "\u2004", "\u2005", "\u2006", "\u2007", "\u2008", "\u2009",
                                         "\u200A", "\u202F", "\u205F", "\u3000"};
  constexpr std::string_view invisible[] = {"\u200B", "\u2060", "\uFEFF"};
  std::string plain;
  while (!line.empty()) {
    const auto comes_next = [&](std::string_view character) { return line.starts_with(character); };
    std::size_t length = 1;
    if (const auto* space = std::ranges::find_if(spaces, comes_next); space != std::end(spaces)) {
      length = space->size();
      plain += ' ';
    } else if (const auto* hidden = std::ranges::find_if(invisible, comes_next); hidden != std::end(invisible)) {
      length = hidden->size();
    } else {
      const bool opens = is_quote(line[0]) && plain.find_last_of(" \t=") + 1 == plain.size();
      if (const std::size_t end = opens ? line.find(line[0], 1) : 0; end != std::string_view::npos) length = end + 1;
      plain += line.substr(0, length);
    }
    line.remove_prefix(length);
  }
  return plain;
}

/// A comment starts with '#' or ';' outside quotes, at the start of the line or after a blank.
std::string_view without_comment(std::string_view line) {
  for (std::size_t at = 0; at < line.size(); ++at) {
    const bool starts_word = at == 0 || std::isspace(static_cast<unsigned char>(line[at - 1])) != 0;
    if (starts_word && (line[at] == '#' || line[at] == ';')) return line.substr(0, at);
    if (is_quote(line[at]) && (starts_word || line[at - 1] == '=')) {
      if (const std::size_t end = line.find(line[at], at + 1); end != std::string_view::npos) at = end;
    }
  }
  return line;
}

std::string_view without_quotes(std::string_view text) {
  const bool quoted = text.size() >= 2 && is_quote(text.front()) && text.find(text.front(), 1) == text.size() - 1;
  return quoted ? text.substr(1, text.size() - 2) : text;
}

}  // namespace

// Boost's INI parser reports no line numbers, and takes a '#' in a path for a comment.
void read_ini(const std::filesystem::path& path, int layer, Options& options) {
  constexpr std::size_t most_bytes = std::size_t{16} << 20;
  const Source source = load_file(path, most_bytes);
  options.note_file(path);
  for (LineCursor cursor(source); cursor.next();) {
    const std::string plain = with_plain_blanks(cursor.current());
    const std::string_view line = trimmed(without_comment(plain));
    if (line.empty() || (line.starts_with('[') && line.ends_with(']'))) continue;
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos) cursor.fail(fmt::format("expected NAME = VALUE, found {}", in_quotes(line)));
    options.set(folded(trimmed(line.substr(0, equals))), without_quotes(trimmed(line.substr(equals + 1))), layer,
                cursor.text(), path.parent_path());
  }
}

}  // namespace tessera
