#include "src/settings_files/mdin/mask.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <set>

namespace tessera::settings_files::mdin {
namespace {

/// Amber's wildcards are '=' and '*' for any text, and '?' for any character.
std::string name_pattern(std::string_view name) {
  if (name.find_first_of("\",()[]") != std::string_view::npos)
    throw InputError("expected a name, found " + in_quotes(name));
  std::string pattern(name);
  std::ranges::replace(pattern, '=', '*');
  const std::string word = upper_case(name);
  return word == "AND" || word == "OR" || word == "NOT" ? '"' + pattern + '"' : pattern;
}

/// Letter case matters in selections and not in masks. Amber's names are in upper case, but for ions such as Na+.
std::string spellings_of(std::string_view name) {
  std::set<std::string> spellings = {name_pattern(name), name_pattern(upper_case(name))};
  if (name.size() > 2 && (name.ends_with('+') || name.ends_with('-'))) {
    std::string ion = upper_case(name);
    ion[1] = static_cast<char>(std::tolower(static_cast<unsigned char>(ion[1])));
    spellings.insert(name_pattern(ion));
  }
  return fmt::format("{}", fmt::join(spellings, " "));
}

std::string any_of(const std::vector<std::string>& parts) {
  return parts.size() == 1 ? parts.front() : fmt::format("({})", fmt::join(parts, " or "));
}

/// From what follows ':' or '@'.
std::string selection_of_list(char kind, std::string list) {
  if (kind == '@' && list == "/H") return "hydrogen";
  if (list.starts_with('%') || list.starts_with('/') || list.starts_with(';')) {
    throw InputError("atom types, chains and elements other than H cannot be selected; use names or numbers");
  }
  std::ranges::replace(list, ',', ' ');
  std::vector<std::string> numbers, names;
  for (const std::string_view item : words(list)) {
    const bool is_range = item.find_first_not_of("0123456789-") == std::string_view::npos;
    (is_range ? numbers : names).push_back(is_range ? std::string(item) : spellings_of(item));
  }
  if (numbers.empty() && names.empty()) throw InputError(fmt::format("names or numbers must follow '{}'", kind));
  if (numbers.empty()) return fmt::format("{} {}", kind == ':' ? "resname" : "name", fmt::join(names, " "));
  if (!names.empty()) throw InputError("Amber passes over numbers in a list of names; join two lists with |");
  return fmt::format("{} {}", kind == ':' ? "resid" : "index", fmt::join(numbers, " "));
}

/// The pairs of numbers after RES or ATOM. A zero ends them.
std::vector<std::string> ranges_on(const LineCursor& cursor, std::string_view rest) {
  std::vector<std::string> ranges;
  while (!trimmed(rest).empty()) {
    // A negative start makes a group of each residue, which does not change the atoms.
    const auto first = std::abs(std::int64_t{cursor.integer(take_word(rest), "a number")});
    const int last = trimmed(rest).empty() ? 0 : cursor.integer(take_word(rest), "a number");
    if (first == 0) break;
    ranges.push_back(last == 0 ? std::to_string(first) : fmt::format("{}-{}", first, last));
  }
  if (ranges.empty()) cursor.fail("expected pairs of numbers");
  return ranges;
}

/// The lines between FIND and SEARCH have an atom's name, type and place in the tree, and a residue's name.
std::string read_filter(LineCursor& cursor) {
  std::vector<std::string> kinds;
  while (upper_case(trimmed(cursor.require("SEARCH"))) != "SEARCH") {
    const std::vector<std::string_view> fields = words(cursor.current());
    if (fields.empty()) continue;
    if (fields.size() != 4)
      cursor.fail("expected an atom's name, its type, its place in the tree and a residue's name");
    if (fields[1] != "*" || fields[2] != "*")
      cursor.fail("FIND supports only * for the type and the place in the tree");
    try {
      kinds.push_back(fmt::format("name {} and resname {}", name_pattern(fields[0]), name_pattern(fields[3])));
    } catch (const InputError& error) {
      cursor.fail(error.what());
    }
  }
  if (kinds.empty()) cursor.fail("FIND lists no atoms");
  return any_of(kinds);
}

std::string read_members(LineCursor& cursor) {
  std::string filter;
  std::vector<std::string> parts;
  for (;;) {
    std::string_view rest = cursor.require("the END of a group");
    const std::string card = upper_case(take_word(rest));
    if (card == "END") break;
    if (card == "FIND") {
      filter = read_filter(cursor) + " and ";
    } else if (card == "RES") {
      parts.push_back(fmt::format("{}resid {}", filter, fmt::join(ranges_on(cursor, rest), " ")));
    } else if (card == "ATOM") {
      parts.push_back(fmt::format("index {}", fmt::join(ranges_on(cursor, rest), " ")));
    } else if (!card.empty()) {
      cursor.fail(fmt::format("expected FIND, RES, ATOM or END, found {}", in_quotes(card)));
    }
  }
  if (parts.empty()) cursor.fail("the group has no RES or ATOM");
  return any_of(parts);
}

}  // namespace

// Both languages bind "not" before "and" before "or", so the operators need only new names.
std::string selection_of_mask(std::string_view mask) {
  constexpr std::string_view operators = "&|!()", ends = "&|!():@<>";
  constexpr std::string_view names[] = {" and ", " or ", "not ", "(", ")"};
  std::string selection;
  const auto take_list = [&] {
    const char kind = mask.front();
    const std::string_view list = mask.substr(1, mask.find_first_of(ends, 1) - 1);
    mask.remove_prefix(1 + list.size());
    return selection_of_list(kind, std::string(trimmed(list)));
  };
  while (!(mask = trimmed(mask)).empty()) {
    if (const std::size_t found = operators.find(mask.front()); found != std::string_view::npos) {
      selection += names[found];
      mask.remove_prefix(1);
    } else if (mask.starts_with('*')) {
      selection += "all";
      mask.remove_prefix(1);
    } else if (mask.starts_with(':') || mask.starts_with('@')) {
      const bool of_residues = mask.starts_with(':');
      const std::string first = take_list();
      selection += of_residues && mask.starts_with('@') ? fmt::format("({} and {})", first, take_list()) : first;
    } else if (mask.starts_with('<') || mask.starts_with('>')) {
      throw InputError("atoms cannot be selected by distance");
    } else {
      throw InputError("expected ':' or '@', found " + in_quotes(mask));
    }
  }
  return selection;
}

std::vector<AtomGroup> read_groups(LineCursor& cursor, bool has_weights) {
  constexpr std::size_t most_groups = 200;
  std::vector<AtomGroup> groups;
  while (cursor.next()) {
    const std::string title = upper_case(trimmed(cursor.current()));
    if (title == "END") break;
    if (title.empty() && trimmed(cursor.rest()).empty()) continue;
    if (groups.size() == most_groups) cursor.fail(fmt::format("there are more than {} groups", most_groups));
    AtomGroup& group = groups.emplace_back(AtomGroup{.weight = 0, .place = cursor.text()});
    if (has_weights) {
      const std::string_view line = cursor.require("a group's weight");
      group.weight = cursor.real(line, "the weight of a group's restraints");
    }
    group.selection = read_members(cursor);
  }
  return groups;
}

}  // namespace tessera::settings_files::mdin
