#include "src/settings_files/mdin/namelist.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace tessera::settings_files::mdin {
namespace {

std::string lower_case(std::string_view text) {
  std::string lower;
  for (const char c : text) lower += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

/// A key, with any index, is a word that '=' follows. Removes and returns it, or returns nothing.
std::string take_key(std::string_view& rest) {
  const std::size_t end = rest.find_first_of("=,/!'\"");
  if (end == std::string_view::npos || rest[end] != '=' || std::isalpha(static_cast<unsigned char>(rest[0])) == 0)
    return {};
  std::string key = lower_case(trimmed(rest.substr(0, end)));
  if (words(key.substr(0, key.find('('))).size() != 1) return {};
  std::erase(key, ' ');
  rest.remove_prefix(end + 1);
  return key;
}

/// A string may go on over several lines, and a doubled quote stands for one.
std::string take_string(std::string_view& rest, LineCursor& cursor) {
  const char quote = rest.front();
  const Place start = cursor.place();
  std::string text;
  rest.remove_prefix(1);
  for (;;) {
    const std::size_t end = rest.find(quote);
    text += rest.substr(0, end);
    if (end == std::string_view::npos) {
      if (!cursor.next()) start.fail("a quote is not closed");
      rest = cursor.current();
      continue;
    }
    rest.remove_prefix(end + 1);
    if (!rest.starts_with(quote)) return text;
    text += quote;
    rest.remove_prefix(1);
  }
}

}  // namespace

void Namelist::Item::fail(std::string_view cause) const {
  throw InputError(fmt::format("{}: {}: {}", place, in_quotes(key), cause));
}

const std::string& Namelist::Item::text() const {
  if (values.size() != 1) fail(fmt::format("expected one value, found {}", values.size()));
  return values.front();
}

double Namelist::Item::real() const {
  const std::optional<double> number = parse_real(text());
  if (!number) fail(fmt::format("expected a number, found {}", in_quotes(text())));
  return *number;
}

std::string namelist_name(std::string_view line) {
  line = trimmed(line);
  if (!line.starts_with('&') && !line.starts_with('$')) return {};
  const std::string name = lower_case(line.substr(1, line.find_first_of(" \t,/!") - 1));
  return name == "end" ? "" : name;
}

Namelist read_namelist(LineCursor& cursor) {
  Namelist list{namelist_name(cursor.current()), cursor.text()};
  const Place start = cursor.place();
  std::string_view rest = trimmed(cursor.current()).substr(1 + list.name.size());
  for (;;) {
    rest = trimmed(rest);
    if (rest.empty() || rest.starts_with('!') || rest.starts_with('#')) {
      if (!cursor.next()) start.fail(fmt::format("no / ends the namelist {}", in_quotes(list.name)));
      rest = cursor.current();
    } else if (rest.starts_with('/') || lower_case(rest.substr(0, 4)) == "&end" ||
               lower_case(rest.substr(0, 4)) == "$end") {
      return list;
    } else if (rest.starts_with('&')) {
      start.fail(fmt::format("no / ends the namelist {}", in_quotes(list.name)));
    } else if (rest.starts_with(',')) {
      rest.remove_prefix(1);
    } else if (std::string key = take_key(rest); !key.empty()) {
      list.items.push_back({std::move(key), {}, cursor.text()});
    } else if (list.items.empty()) {
      cursor.fail(fmt::format("expected KEY = VALUE, found {}", in_quotes(rest)));
    } else if (rest.starts_with('\'') || rest.starts_with('"')) {
      list.items.back().values.push_back(take_string(rest, cursor));
    } else {
      const std::string_view word = rest.substr(0, rest.find_first_of(" \t,/!&"));
      list.items.back().values.emplace_back(word);
      rest.remove_prefix(word.size());
    }
  }
}

}  // namespace tessera::settings_files::mdin
