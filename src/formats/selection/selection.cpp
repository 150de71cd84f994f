#include "src/formats/selection/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>

#include "core/error.hpp"
#include "src/formats/selection/chemistry.hpp"
#include "src/formats/text.hpp"

namespace tessera {
namespace {

constexpr std::pair<std::string_view, trait::Flag> classes[] = {
    {"PROTEIN", trait::protein},  {"NUCLEIC", trait::nucleic},   {"WATER", trait::water},
    {"ION", trait::ion},          {"IONS", trait::ion},          {"LIPID", trait::lipid},
    {"LIPIDS", trait::lipid},     {"BACKBONE", trait::backbone}, {"SIDECHAIN", trait::sidechain},
    {"HYDROGEN", trait::hydrogen}};

std::vector<int> atoms_of(const std::vector<bool>& mask) {
  std::vector<int> atoms;
  for (int atom = 0; atom < std::ssize(mask); ++atom) {
    if (mask[atom]) atoms.push_back(atom);
  }
  return atoms;
}

}  // namespace

/// any := all {"or" all};  all := factor {"and" factor};  factor := "not" factor | "(" any ")" | keyword {value}
class Selector::Parser {
 public:
  using Mask = std::vector<bool>;

  Parser(const Selector& selector, std::string_view text)
      : selector_(selector), system_(selector.system_), text_(text), rest_(trimmed(text)) {}

  Mask parse() {  // NOLINT(misc-no-recursion): as `select`
    Mask mask = any();
    if (!rest_.empty()) expected("'and' or 'or'");
    if (std::ranges::find(mask, true) != mask.end()) return mask;
    fail(system_.residues.empty() ? "it matches no atom; this topology has no residues" : "it matches no atom");
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("the selection {}: {}", in_quotes(text_), cause));
  }
  [[noreturn]] void expected(std::string_view what) const {
    fail(fmt::format("expected {}, found {}", what, rest_.empty() ? "the end" : in_quotes(peek())));
  }

  /// A parenthesis, text in double quotes, or a word. Empty at the end.
  std::string_view peek() const {
    if (rest_.starts_with('(') || rest_.starts_with(')')) return rest_.substr(0, 1);
    if (!rest_.starts_with('"')) return rest_.substr(0, rest_.find_first_of(" \t\r\n()"));
    const std::size_t end = rest_.find('"', 1);
    if (end == std::string_view::npos) fail("a quote is not closed");
    return rest_.substr(0, end + 1);
  }
  std::string_view take() {
    const std::string_view token = peek();
    rest_ = trimmed(rest_.substr(token.size()));
    return token;
  }
  bool accept(std::string_view keyword) { return upper_case(peek()) == keyword && !take().empty(); }

  template <class Test>
  Mask atoms_where(const Test& test) const {
    Mask mask(system_.atoms.size());
    for (int atom = 0; atom < std::ssize(mask); ++atom) mask[atom] = test(atom);
    return mask;
  }
  template <class Test>
  Mask residues_where(const Test& test) const {
    Mask chosen;
    for (const System::Residue& residue : system_.residues) chosen.push_back(test(residue));
    return atoms_where([&](int atom) { return !chosen.empty() && chosen[system_.atoms[atom].residue]; });
  }

  // NOLINTBEGIN(misc-no-recursion): `depth_` bounds it
  Mask any() {
    Mask left = all();
    while (accept("OR")) {
      const Mask right = all();
      left = atoms_where([&](int atom) { return left[atom] || right[atom]; });
    }
    return left;
  }

  Mask all() {
    Mask left = factor();
    while (accept("AND")) {
      const Mask right = factor();
      left = atoms_where([&](int atom) { return left[atom] && right[atom]; });
    }
    return left;
  }

  Mask factor() {
    constexpr int max_depth = 100;
    if (++depth_ > max_depth) fail(fmt::format("it is nested more than {} deep", max_depth));
    Mask mask;
    if (accept("NOT")) {
      mask = factor();
      mask.flip();
    } else if (accept("(")) {
      mask = any();
      if (!accept(")")) expected("')'");
    } else {
      mask = primary();
    }
    --depth_;
    return mask;
  }

  /// Made-up residues would select other atoms than the user's own, and a missing name is "not" anything.
  void require_names() const {
    if (!system_.unnamed) return;
    fail(
        "an OpenMM System has no names or residues, and neither have these coordinates; give a PDB file of the system "
        "with --atom-names, or select by index, group, water or hydrogen");
  }

  Mask primary() {
    if (accept("ALL")) return atoms_where([](int /*atom*/) { return true; });
    for (const auto& known : classes) {
      if (!accept(known.first)) continue;
      if (known.second != trait::water && known.second != trait::hydrogen) require_names();
      return atoms_where([&](int atom) { return (selector_.traits_[atom] & known.second) != 0; });
    }
    for (const std::string_view keyword : {"NAME", "SEGID", "CHAIN", "RESID"}) {
      if (upper_case(peek()) == keyword) require_names();
    }
    if (accept("NAME")) {
      return atoms_where([this, patterns = values()](int atom) { return fits(system_.atoms[atom].name, patterns); });
    }
    if (accept("RESNAME")) {
      const std::vector<std::string> patterns = values();
      if (patterns != std::vector<std::string>{"HOH"}) require_names();
      return residues_where([&](auto& r) { return fits(r.name, patterns); });
    }
    if (accept("CHAIN")) {
      return residues_where([patterns = values()](auto& r) { return fits(std::string(1, r.chain), patterns); });
    }
    if (accept("SEGID")) {
      return residues_where([patterns = values()](auto& r) {
        return fits(r.segment.empty() && r.chain != ' ' ? std::string(1, r.chain) : r.segment, patterns);
      });
    }
    if (accept("RESID")) return residues_where([wanted = ranges()](auto& r) { return holds(wanted, r.number); });
    if (accept("INDEX")) return numbered();
    if (accept("GROUP")) return grouped();
    expected(
        "one of all, protein, backbone, sidechain, nucleic, lipid, water, ions, hydrogen, name, resname, segid, chain, "
        "resid, index and group");
  }

  /// One or more, up to the next operator.
  std::vector<std::string> values() {
    std::vector<std::string> found;
    for (;;) {
      const std::string next = upper_case(peek());
      if (next.empty() || next == "AND" || next == "OR" || next == "NOT" || next == "(" || next == ")") break;
      const std::string_view token = take();
      found.emplace_back(token.starts_with('"') ? token.substr(1, token.size() - 2) : token);
    }
    if (found.empty()) expected("a name or a number");
    return found;
  }
  static bool fits(const std::string& name, const std::vector<std::string>& patterns) {
    return std::ranges::any_of(patterns, [&](const std::string& pattern) { return fits_pattern(name, pattern); });
  }

  using Ranges = std::vector<std::pair<int, int>>;

  /// Each is N, N-M, N:M or N to M.
  Ranges ranges() {
    const std::vector<std::string> items = values();
    Ranges found;
    for (std::size_t k = 0; k < items.size(); ++k) {
      std::string item = items[k];
      if (k + 2 < items.size() && upper_case(items[k + 1]) == "TO") item += ':' + items[k += 2];
      const std::size_t dash = item.find_first_of("-:", 1);
      const std::optional<int> first = parse_integer(item.substr(0, dash));
      const std::optional<int> last = dash == std::string::npos ? first : parse_integer(item.substr(dash + 1));
      if (!first || !last || *first > *last) {
        fail(fmt::format("expected a number or a rising range such as 3-10, found {}", in_quotes(item)));
      }
      found.emplace_back(*first, *last);
    }
    return found;
  }
  static bool holds(const Ranges& ranges, int number) {
    return std::ranges::any_of(ranges, [&](auto range) { return range.first <= number && number <= range.second; });
  }

  Mask numbered() {
    Mask mask(system_.atoms.size());
    for (const auto& [first, last] : ranges()) {
      if (first < 1 || last > std::ssize(mask)) {
        fail(fmt::format("there is no atom {}: they run from 1 to {}", first < 1 ? first : last, mask.size()));
      }
      std::fill(mask.begin() + first - 1, mask.begin() + last, true);
    }
    return mask;
  }

  /// One that GROMACS would make without an index file, which include a group for each residue name.
  std::vector<int> default_group(const std::string& name) const {
    if (const auto selection = default_group_selection(name)) return selector_.select(*selection);
    const Mask named = residues_where([wanted = upper_case(name)](auto& r) { return upper_case(r.name) == wanted; });
    std::vector<int> atoms = atoms_of(named);
    if (atoms.empty()) fail(fmt::format("no index-file has a group named {}", in_quotes(name)));
    return atoms;
  }

  Mask grouped() {
    Mask mask(system_.atoms.size());
    for (const std::string& name : values()) {
      const IndexGroup* found = nullptr;
      for (const IndexGroup& group : selector_.groups_) {
        if (upper_case(group.name) != upper_case(name)) continue;
        if (found != nullptr && found->atoms != group.atoms) {
          fail(fmt::format("the groups named {} at {} and {} differ", in_quotes(name), found->place, group.place));
        }
        found = &group;
      }
      for (const int atom : found != nullptr ? found->atoms : default_group(name)) mask[atom] = true;
    }
    return mask;
  }

  // NOLINTEND(misc-no-recursion)

  const Selector& selector_;
  const System& system_;
  std::string_view text_, rest_;
  int depth_ = 0;
};

Selector::Selector(const System& system, std::vector<IndexGroup> groups)
    : system_(system), groups_(std::move(groups)), traits_(find_traits(system)) {}

// NOLINTNEXTLINE(misc-no-recursion): a default group names no other group
std::vector<int> Selector::select(std::string_view selection) const {
  // Lists of restraints name thousands of single atoms, each of which would cost a pass over the system.
  if (constexpr std::string_view index = "index "; selection.starts_with(index)) {
    const int number = parse_integer(selection.substr(index.size())).value_or(0);
    if (number >= 1 && number <= std::ssize(system_.atoms)) return {number - 1};
  }
  return atoms_of(Parser(*this, selection).parse());
}

}  // namespace tessera
