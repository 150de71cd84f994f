#include "src/options/ini_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "src/formats/text.hpp"
#include "src/settings_files/programs.hpp"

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

/// The text that `read_ini` takes for this value.
std::string as_written(const std::string& value, std::string_view name) {
  for (const std::string& text : {value, '"' + value + '"', '\'' + value + '\''}) {
    const std::string line = with_plain_blanks(text + " # comment");
    const bool is_one_line = text.find_first_of("\r\n") == std::string::npos;
    if (is_one_line && without_quotes(trimmed(without_comment(line))) == value) return text;
  }
  throw InputError(fmt::format("{}: an INI file cannot hold the value {}", name, in_quotes(value)));
}

/// To grompp and sander, -c names the coordinates.
void refuse_coordinates(const std::filesystem::path& path) {
  for (const char* extension : {".gro", ".g96", ".pdb", ".rst", ".rst7", ".inpcrd", ".ncrst", ".crd", ".chk"}) {
    if (path.extension() == extension) Place{path.native()}.fail("-c takes settings; did you mean --coordinates?");
  }
}

}  // namespace

// Boost's INI parser reports no line numbers, and takes a '#' in a path for a comment.
void read_ini(const std::filesystem::path& path, int layer, Options& options) {
  constexpr std::size_t most_bytes = std::size_t{16} << 20;
  refuse_coordinates(path);
  const Source source = load_file(path, most_bytes);
  options.note_file(path);
  if (const settings_files::Program* program = settings_files::program_of(source)) {
    if (options.has(program->option)) {
      Place{source.name}.fail(
          fmt::format("{} is given too, and a run has one settings file", options.text(program->option)));
    }
    return options.set(program->option, path.string(), layer, "");
  }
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

std::string ini_text(const Options& options, const std::filesystem::path& folder) {
  std::string text;
  for (const Options::Entry& entry : options.entries()) {
    if (entry.origin != Options::Entry::Origin::user && !(entry.is_adopted && !entry.values.empty())) continue;
    for (std::size_t index = 0; index < entry.values.size(); ++index) {
      const ValueType& type = entry.option.type;
      const auto pattern = std::ranges::find(entry.patterns, index, &Options::Entry::Pattern::index);
      std::string value = entry.values[index];
      if (pattern == entry.patterns.end()) {
        value = type.canonical(value, folder);
      } else if (type.hint.starts_with("FILE") || type.hint.starts_with("DIR") || type.hint == "PREFIX") {
        value = (folder / pattern->folder / value).string();
      }
      const std::string line = fmt::format("{} = {}", entry.option.name, as_written(value, entry.option.name));
      text += entry.is_adopted
                  ? fmt::format("{:<48} # {}\n", line, entry.source.substr(0, entry.source.find_first_of("\r\n'\"")))
                  : line + '\n';
    }
  }
  return text;
}

}  // namespace tessera
