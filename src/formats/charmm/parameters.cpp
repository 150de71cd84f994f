#include "src/formats/charmm/parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tessera::charmm {
namespace {

constexpr int wildcard = 0;

struct Shape {
  std::size_t types, numbers, optional_numbers;
  std::string_view description;
};

Shape shape_of(Section section) {
  switch (section) {
    case Section::bonds: return {2, 2, 0, "two types, a force constant and a length"};
    case Section::angles:
      return {3, 2, 2, "three types, a force constant, an angle and perhaps two Urey-Bradley values"};
    case Section::dihedrals:
    case Section::impropers: return {4, 3, 0, "four types, a force constant, a whole periodicity and an angle"};
    case Section::cmap: return {8, 1, 0, "eight types and a grid size from 4 to 1000"};
    case Section::nonbonded: return {1, 3, 3, "a type and three or six numbers"};
    case Section::nbfix: return {2, 2, 2, "two types and two or four numbers"};
    case Section::atoms: break;
  }
  return {0, 0, 0, "a MASS record"};
}

bool is_whole(double value, double least, double greatest) {
  return value >= least && value <= greatest && value == std::round(value);
}

bool starts_like_number(std::string_view field) { return field.find_first_of("0123456789+-.") == 0; }

/// A type's name may be a whole number, but has no decimal point.
bool is_decimal(std::string_view field) { return field.find('.') != std::string_view::npos && parse_real(field); }

std::optional<std::vector<double>> parse_values(Section section, Parameters::Fields fields) {
  const Shape shape = shape_of(section);
  const std::size_t most = shape.numbers + shape.optional_numbers;
  std::vector<double> values;
  // Files have remarks without a '!' where the numbers end.
  for (const std::string_view field : fields.first(std::min(most, fields.size()))) {
    const std::optional<double> value = parse_real(field);
    if (!value && starts_like_number(field)) return std::nullopt;
    if (!value) break;
    values.push_back(*value);
  }
  if (values.size() != shape.numbers && values.size() != most) return std::nullopt;
  if (shape.types == 4 && !is_whole(values[1], 0, 100)) return std::nullopt;
  if (section == Section::cmap && !is_whole(values[0], 4, 1000)) return std::nullopt;
  return values;
}

}  // namespace

void fail_malformed(Section section, const Place& place) {
  place.fail(fmt::format("expected {}", shape_of(section).description));
}

int Parameters::type(std::string_view name) { return types_.emplace(name, types_.size()).first->second; }

void Parameters::read_mass(Fields fields, const Place& place) {
  if (fields.size() < 4) place.fail("expected MASS, a number, a type and a mass");
  const int number = place.integer(fields[1], "a type's number");
  const double mass = place.real(fields[3], "a mass");
  masses_[std::string(fields[2])] = mass;
  if (number > 0) numbered_[{number, std::string(fields[2])}] = mass;
}

std::vector<Parameters::Mass> Parameters::numbered(int number) const {
  std::vector<Mass> found;
  for (auto at = numbered_.lower_bound({number, ""}); at != numbered_.end() && at->first.first == number; ++at) {
    found.push_back({at->first.second, at->second});
  }
  return found;
}

std::optional<double> Parameters::mass(std::string_view name) const {
  const auto found = masses_.find(name);
  return found == masses_.end() ? std::nullopt : std::optional(found->second);
}

Parameters::Key Parameters::key(Section section, std::span<const int> types) {
  std::array<int, 8> ordered{};
  // Each dihedral of a cross-term has a direction of its own.
  for (std::size_t first = 0; first < types.size(); first += 4) {
    const std::span<const int> part = types.subspan(first, std::min<std::size_t>(4, types.size()));
    if (std::lexicographical_compare(part.rbegin(), part.rend(), part.begin(), part.end())) {
      std::ranges::reverse_copy(part, ordered.begin() + first);
    } else {
      std::ranges::copy(part, ordered.begin() + first);
    }
  }
  return {section, ordered};
}

void Parameters::read(Section section, Fields fields, const Place& place, const Block& block) {
  if (open_grid_ != nullptr) {
    read_grid_values(fields, place);
    return;
  }
  const std::size_t named = shape_of(section).types;
  if (named == 0 || fields.size() <= named || std::ranges::any_of(fields.first(named), is_decimal)) {
    fail_malformed(section, place);
  }
  std::vector<int> types;
  for (const std::string_view name : fields.first(named)) types.push_back(type(name));
  std::optional<std::vector<double>> values = parse_values(section, fields.subspan(named));
  // A line without numbers may be the heading of an unknown section, and a grid cannot be skipped without its size.
  if (!values && (section == Section::cmap || std::ranges::none_of(fields, starts_like_number)))
    fail_malformed(section, place);
  if (!values) {
    entries_[key(section, types)] = {{}, place, block, true};
    return;
  }
  if (Entry& known = entries_[key(section, types)]; known.malformed) {
    if (known.block.number == block.number) return;
    known = {};
  }
  Entry& entry = store(key(section, types), std::move(*values), place, block);
  if (section == Section::cmap) open_grid_ = &entry;
}

Entry& Parameters::store(const Key& key, std::vector<double> values, const Place& place, const Block& block) {
  Entry& entry = entries_[key];
  const bool same_block = !entry.terms.empty() && entry.block.number == block.number;
  // Within a block, the lines of a dihedral add up if their periodicities differ. A later block replaces them all.
  const bool adds = same_block && key.first == Section::dihedrals;
  const auto same_periodicity = [&](const std::vector<double>& term) { return term[1] == values[1]; };
  if (!entry.terms.empty() && (!adds || std::ranges::any_of(entry.terms, same_periodicity))) {
    if (!entry.overrides() || entry.terms[0] != values) {
      entry.replaced_terms = entry.terms;
      entry.replaced_place = entry.place;
      entry.replaced_unordered = !same_block && entry.block.unordered && block.unordered;
    }
    std::erase_if(entry.terms, [&](const std::vector<double>& term) { return !adds || same_periodicity(term); });
  }
  entry.terms.push_back(std::move(values));
  if (adds) std::ranges::sort(entry.terms, {}, [](const std::vector<double>& term) { return term[1]; });
  entry.place = place;
  entry.block = block;
  return entry;
}

void Parameters::read_grid_values(Fields fields, const Place& place) {
  std::vector<double>& values = open_grid_->terms[0];
  const auto complete = static_cast<std::size_t>(1 + values[0] * values[0]);
  for (const std::string_view field : fields) values.push_back(place.real(field, "a value of the CMAP grid"));
  if (values.size() > complete) place.fail("the CMAP grid has too many values");
  if (values.size() == complete) open_grid_ = nullptr;
}

void Parameters::end_section() const {
  if (open_grid_ != nullptr) open_grid_->place.fail("the CMAP grid has too few values");
}

const Entry* Parameters::find(Section section, std::span<const int> types) const {
  // Bit n of a pattern makes type n a wildcard. CHARMM's own patterns come first, in its order.
  static constexpr std::array<unsigned, 15> dihedral_patterns = {0b0000, 0b0001, 0b1000, 0b1001, 0b0010,
                                                                 0b0100, 0b0110, 0b0011, 0b1100, 0b0101,
                                                                 0b1010, 0b0111, 0b1110, 0b1011, 0b1101};
  static constexpr std::array<unsigned, 15> improper_patterns = {0b0000, 0b0110, 0b0001, 0b1000, 0b1001,
                                                                 0b0011, 0b1100, 0b0010, 0b0100, 0b0101,
                                                                 0b1010, 0b0111, 0b1110, 0b1011, 0b1101};
  std::span<const unsigned> patterns = section == Section::impropers ? improper_patterns : dihedral_patterns;
  if (types.size() != 4) patterns = patterns.first(1);
  for (const unsigned pattern : patterns) {
    std::array<int, 8> masked{};
    for (std::size_t n = 0; n < types.size(); ++n) masked[n] = ((pattern >> n) & 1U) != 0 ? wildcard : types[n];
    const auto found = entries_.find(key(section, std::span(masked).first(types.size())));
    if (found != entries_.end()) return &found->second;
  }
  return nullptr;
}

}  // namespace tessera::charmm
