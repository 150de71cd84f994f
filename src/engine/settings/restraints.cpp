#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "core/error.hpp"
#include "core/numeric/units.hpp"
#include "src/engine/checkpoint/fingerprint.hpp"
#include "src/engine/settings/groups.hpp"
#include "src/engine/settings/replicas.hpp"
#include "src/formats/input.hpp"
#include "src/formats/selection/selection.hpp"
#include "src/formats/text.hpp"
#include "src/options/field_lists.hpp"

namespace tessera {
namespace {

using value::degrees;
using value::per_angle2;
using value::per_length2;

/// A kind of internal coordinate.
struct Measure {
  int arity;
  std::string_view option, file_option, form;
  value::Dimension dimension, stiffness;
  double unit;  // of a bare number, in nm or radians
  double most;  // that the coordinate can be, in that unit
};

constexpr std::array<std::string_view, 3> scaling_names = {"com", "all", "none"};  // as RestraintScaling

constexpr double unbounded = std::numeric_limits<double>::infinity();
constexpr Measure measures[] = {
    {2, "restrain-distance", "distance-restraint-file", "A,B,LENGTH,K", value::length, per_length2, 1, unbounded},
    {3, "restrain-angle", "angle-restraint-file", "A,B,C,ANGLE,K", degrees, per_angle2, units::degree, 180},
    {4, "restrain-dihedral", "dihedral-restraint-file", "A,B,C,D,ANGLE,K", degrees, per_angle2, units::degree, 720}};

double force_constant(std::string_view text, value::Dimension dimension) {
  constexpr double stiffest = 1e9;
  const double k = value::parse_quantity(text, dimension);
  if (k >= 0 && k <= stiffest) return k;
  throw InputError(fmt::format("expected a force constant from 0 to {:g}, found {}", stiffest, in_quotes(text)));
}

/// The bounds are in the measure's unit.
System::Restraint make_restraint(const Measure& measure, double k, double lower, double upper) {
  if (lower > upper) throw InputError(fmt::format("the range from {:g} to {:g} must rise", lower, upper));
  const bool periodic = measure.arity == 4;
  const bool reachable =
      periodic ? lower >= -measure.most && upper <= measure.most : upper >= 0 && lower <= measure.most;
  if (!reachable || lower == unbounded) throw InputError(fmt::format("{:g} to {:g} is out of range", lower, upper));
  return {measure.arity, {-1, -1, -1, -1}, k, lower * measure.unit, upper * measure.unit};
}

Vec3<bool> parse_axes(std::string_view text) {
  const std::string letters = folded(text);
  if (letters.empty() || letters.find_first_not_of("xyz") != std::string::npos) {
    throw InputError(fmt::format("expected axes such as z or xy, found {}", in_quotes(letters)));
  }
  Vec3<bool> axes{};
  for (const char axis : letters) axes[axis - 'x'] = true;
  return axes;
}

/// "within R" gives R and "beyond R" its negative. Other text gives nothing.
std::optional<double> parse_radius(std::string_view text) {
  const std::string word = folded(text.substr(0, text.find(' ')));
  if (word != "within" && word != "beyond") return {};
  const double radius = value::parse_quantity(
      value::number(1e-6, 1e3, value::length).canonical(trimmed(text.substr(word.size())), {}), {});
  return word == "within" ? radius : -radius;
}

void add_positions(std::string_view text, const Selector& selector, System& system) {
  std::vector<std::string_view> fields = fields_of(text);
  const std::optional<double> radius = fields.size() > 2 ? parse_radius(fields.back()) : std::nullopt;
  if (radius) fields.pop_back();
  if (fields.size() != 2 && fields.size() != 3) fail_form("SELECTION,K[,AXES][,within R]", text);
  const double k = force_constant(fields[1], per_length2);
  const Double3 stiffness = k * vec_cast<double>(parse_axes(fields.size() == 3 ? fields[2] : "xyz"));
  for (const int atom : selector.select(fields[0])) {
    system.position_restraints.push_back({atom, stiffness, {}, radius.value_or(0)});
  }
}

/// A target, the two ends of a flat bottom, or those between the two places where the tails turn linear.
System::Restraint parse_bounds(const Measure& measure, double k, std::string_view text) {
  std::vector<double> bounds;
  for (std::string_view rest = text;;) {
    const std::size_t to = folded(rest).find(" to ");
    bounds.push_back(value::parse_quantity(trimmed(rest.substr(0, to)), measure.dimension));
    if (to == std::string::npos) break;
    rest.remove_prefix(to + 4);
  }
  if (bounds.size() <= 2) return make_restraint(measure, k, bounds.front(), bounds.back());
  if (bounds.size() != 4 || !std::ranges::is_sorted(bounds)) {
    throw InputError(fmt::format("expected one, two or four rising bounds, found {}", in_quotes(text)));
  }
  System::Restraint restraint = make_restraint(measure, k, bounds[1], bounds[2]);
  restraint.tails = {bounds[0] * measure.unit, bounds[3] * measure.unit};
  return restraint;
}

void add_one(const Measure& measure, std::string_view text, const Selector& selector, System& system) {
  const std::vector<std::string_view> fields = fields_of(text);
  if (std::ssize(fields) != measure.arity + 2 && std::ssize(fields) != measure.arity + 3) fail_form(measure.form, text);
  const double below = force_constant(fields[measure.arity + 1], measure.stiffness);
  const double above = force_constant(fields.back(), measure.stiffness);
  System::Restraint restraint = parse_bounds(measure, std::max(below, above), fields[measure.arity]);
  if (below != above) {
    restraint.tails.share_below = below / restraint.k;
    restraint.tails.share_above = above / restraint.k;
  }
  for (int k = 0; k < measure.arity; ++k) {
    const std::vector<int> atoms = selector.select(fields[k]);
    if (atoms.size() > 1) {
      throw InputError(
          fmt::format("the selection {} must match one atom, and matches {}", in_quotes(fields[k]), atoms.size()));
    }
    restraint.atoms.at(k) = atoms.front();
  }
  system.restraints.push_back(restraint);
}

/// FILE,K[,from-zero]. The file's name may have commas.
struct Table {
  explicit Table(std::string_view text) {
    std::string_view rest = text;
    const auto take_last = [&] {
      const std::size_t comma = rest.rfind(',');
      if (comma == std::string_view::npos) fail_form("FILE,K[,from-zero]", text);
      return trimmed(std::exchange(rest, rest.substr(0, comma)).substr(comma + 1));
    };
    k = take_last();
    from_zero = folded(k) == "from-zero";
    if (from_zero) k = take_last();
    file = trimmed(rest);
  }

  std::string_view file, k;
  bool from_zero;
};

std::string canonical_table(std::string_view text, const std::filesystem::path& folder) {
  const Table table(text);
  return fmt::format("{}, {}{}", (folder / table.file).string(), table.k, table.from_zero ? ", from-zero" : "");
}

/// Each line has the atoms' numbers, the target, and perhaps the half-width of a flat bottom.
void add_table(const Measure& measure, std::string_view text, System& system) {
  const Table table(text);
  const double k = force_constant(table.k, measure.stiffness);
  const int first = table.from_zero ? 0 : 1, last = first + static_cast<int>(system.atoms.size()) - 1;
  const Source source = load_file(table.file);
  bool is_empty = true;
  for (LineCursor cursor(source); cursor.next();) {
    const auto fields = words(cursor.current().substr(0, cursor.current().find_first_of("#;")));
    if (fields.empty()) continue;
    is_empty = false;
    const auto numbers = std::ssize(fields) - measure.arity;
    if (numbers != 1 && numbers != 2) {
      cursor.fail(fmt::format("expected {} atom numbers, a target and perhaps a half-width", measure.arity));
    }
    System::Restraint restraint{};
    try {
      const double centre = value::parse_quantity(fields[measure.arity], measure.dimension);
      const double half_width = numbers == 2 ? value::parse_quantity(fields.back(), measure.dimension) : 0;
      restraint = make_restraint(measure, k, centre - half_width, centre + half_width);
    } catch (const InputError& error) {
      cursor.fail(error.what());
    }
    for (int n = 0; n < measure.arity; ++n) {
      const int number = cursor.integer(fields[n], "an atom number");
      if (number < first || number > last) {
        cursor.fail(fmt::format("there is no atom {}: they run from {} to {}", number, first, last));
      }
      restraint.atoms.at(n) = number - first;
    }
    system.restraints.push_back(restraint);
  }
  if (is_empty) Place{source.name}.fail("the file lists no restraints");
}

/// The first `stated` are the topology's, which stay since a checkpoint's fingerprint has them.
template <class Restraint>
void drop_idle(std::vector<Restraint>& restraints, std::ptrdiff_t stated) {
  const auto is_idle = [](const Restraint& restraint) { return restraint.k == decltype(restraint.k){}; };
  restraints.erase(std::remove_if(restraints.begin() + stated, restraints.end(), is_idle), restraints.end());
}

void scale_nmr_restraints(Options& options, System& system, bool keeps_idle) {
  constexpr std::string_view name = "nmr-force-constant";
  if (std::ranges::none_of(system.restraints, &System::Restraint::is_nmr)) {
    return options.ignore(name, "the topology has no [ distance_restraints ]");
  }
  for (System::Restraint& restraint : system.restraints) {
    if (restraint.is_nmr) restraint.k *= options.number(name);
  }
  if (!keeps_idle) std::erase_if(system.restraints, [](const auto& one) { return one.is_nmr && one.k == 0; });
}

void fix_atoms(std::string_view text, const Selector& selector, Input& input) {
  const std::vector<std::string_view> fields = fields_of(text);
  if (fields.size() > 2) fail_form("SELECTION[,AXES]", text);
  const Vec3<bool> axes = parse_axes(fields.size() == 2 ? fields[1] : "xyz");
  for (const int index : selector.select(fields[0])) {
    System::Atom& atom = input.system.atoms[index];
    for (int axis = 0; axis < 3; ++axis) atom.frozen[axis] = atom.frozen[axis] || axes[axis];
    if (atom.frozen == Vec3<bool>{true, true, true}) input.fixed_mass += std::exchange(atom.mass, 0);
    if (atom.mass == 0) atom.frozen = {};
  }
}

void read_reference(Options& options, Input& input) {
  for (const auto* name : {"restraint-reference", "restraint-scaling"}) {
    if (input.system.position_restraints.empty()) options.ignore(name, "no positions are restrained");
  }
  if (!options.has("restraint-reference")) return;
  const std::string& path = options.text("restraint-reference");
  input.reference = std::make_unique<Start>(path, input.start->copy_grid(), replica_number(options));
  Coordinates& reference = input.reference->coordinates();
  reference.parameters.clear();
  match_coordinates(input.system, reference, {.topology = input_name(options, "topology")}, path);
  if (!input.extended_system.empty() && !input.reference->is_checkpoint()) {
    // A cell in a general orientation has turned the coordinates, and the reference must turn with them.
    Coordinates turned = reference;
    read_extended_system(input.extended_system, turned);
    const auto coincide = [](const Double3& a, const Double3& b) { return norm(a - b) < 1e-6; };
    if (!std::ranges::equal(turned.positions, reference.positions, coincide)) reference = std::move(turned);
  }
  // The cell that this file would have as the coordinates, so that a later stage scales it as the first did.
  if (input.box && !input.reference->is_checkpoint_with_cell()) reference.cell = input.box;
  if (!reference.cell) reference.cell = input.system.cell;
  if (reference.cell) return;
  if (input.start->holds_every_copy()) options.fail("restraint-reference", "it has no cell; give the box of one copy");
  reference.cell = input.start->coordinates().cell;
}

}  // namespace

// A checkpoint knows what the files hold, so their names may change.
OptionGroup restraint_options() {
  using enum OnResume;
  const ValueType table = value::repeated({"FILE,K", canonical_table});
  return {
      "Restraints (U = K/2 d^2; atoms are selections such as \"protein and not hydrogen\")",
      {
          {"restrain-positions", field_list("ATOMS,K[,AXES][,within|beyond R]"), "", must_match,
           "hold atoms near their reference positions, with K in kJ/mol/nm^2: \"name P, 1000, z\""},
          {"restraint-reference", value::path(), "", may_change,
           "a structure with those positions; by default the coordinates"},
          {"restraint-scaling", value::one_of(scaling_names), "com", must_match,
           "whether they follow the cell by their common centre, each by itself, or not at all"},
          {measures[0].option, field_list(measures[0].form), "", must_match,
           "between two atoms; a range is a flat bottom: \"index 5, index 90, 0.3 to 0.5, 1000\""},
          {measures[1].option, field_list(measures[1].form), "", must_match, "in degrees, with K in kJ/mol/rad^2"},
          {measures[2].option, field_list(measures[2].form), "", must_match, "likewise"},
          {measures[0].file_option, table, "", may_change,
           "many with one K. Each line has atom numbers, the target, and perhaps the flat bottom's half-width"},
          {measures[1].file_option, table, "", may_change, "likewise"},
          {measures[2].file_option, table, "", may_change, "likewise"},
          {"nmr-force-constant", value::number(0, 1e9, per_length2), "1000", must_match,
           "of a GROMACS topology's [ distance_restraints ], as disre-fc; 0 turns them off"},
          {"fix-atoms", field_list("ATOMS[,AXES]"), "", must_match, "atoms that do not move, or not along these axes"},
          {"index-file", value::repeated(value::path()), "", may_change,
           "GROMACS index files, whose groups are selected by \"group NAME\""},
      }};
}

Selector make_selector(const Options& options, const System& system) {
  std::vector<IndexGroup> groups;
  for (const std::string& path : options.texts("index-file")) {
    std::ranges::move(read_index_groups(load_file(path), static_cast<int>(system.atoms.size())),
                      std::back_inserter(groups));
  }
  return {system, std::move(groups)};
}

void choose_restraints(Options& options, Input& input, bool keeps_idle) {
  System& system = input.system;
  scale_nmr_restraints(options, system, keeps_idle);
  const auto stated_positions = std::ssize(system.position_restraints), stated = std::ssize(system.restraints);
  std::optional<Selector> made;
  const auto selector = [&]() -> const Selector& {
    return made ? *made : made.emplace(make_selector(options, system));
  };
  for_each_value(options, "restrain-positions",
                 [&](const std::string& text) { add_positions(text, selector(), system); });
  for (const Measure& measure : measures) {
    for_each_value(options, measure.option,
                   [&](const std::string& text) { add_one(measure, text, selector(), system); });
    for_each_value(options, measure.file_option, [&](const std::string& text) { add_table(measure, text, system); });
  }
  if (!keeps_idle) {
    drop_idle(system.position_restraints, stated_positions);
    drop_idle(system.restraints, stated);
  }
  for_each_value(options, "fix-atoms", [&](const std::string& text) { fix_atoms(text, selector(), input); });
  if (std::ranges::any_of(system.atoms, [](const System::Atom& atom) { return atom.frozen != Vec3<bool>{}; })) {
    system.notes.emplace_back("of the atoms that constraints tie together, only the heaviest is frozen by axis");
  }
  read_reference(options, input);
}

std::string reference_fingerprint(const Start& reference) {
  return fmt::format("the structure {:016x}", fingerprint(reference.coordinates()));
}

}  // namespace tessera
