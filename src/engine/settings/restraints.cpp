#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "core/error.hpp"
#include "core/numeric/units.hpp"
#include "src/engine/checkpoint/fingerprint.hpp"
#include "src/engine/settings/field_lists.hpp"
#include "src/engine/settings/groups.hpp"
#include "src/engine/settings/replicas.hpp"
#include "src/formats/input.hpp"
#include "src/formats/selection/selection.hpp"
#include "src/formats/text.hpp"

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

void add_positions(std::string_view text, const Selector& selector, System& system) {
  const std::vector<std::string_view> fields = fields_of(text);
  if (fields.size() != 2 && fields.size() != 3) fail_form("SELECTION,K[,AXES]", text);
  const double k = force_constant(fields[1], per_length2);
  const std::string axes = fields.size() == 3 ? folded(fields[2]) : "xyz";
  if (axes.empty() || axes.find_first_not_of("xyz") != std::string::npos) {
    throw InputError(fmt::format("expected axes such as z or xy, found {}", in_quotes(axes)));
  }
  Double3 stiffness{};
  for (const char axis : axes) stiffness[axis - 'x'] = k;
  for (const int atom : selector.select(fields[0])) system.position_restraints.push_back({atom, stiffness, {}});
}

void add_one(const Measure& measure, std::string_view text, const Selector& selector, System& system) {
  const std::vector<std::string_view> fields = fields_of(text);
  if (std::ssize(fields) != measure.arity + 2) fail_form(measure.form, text);
  const std::string_view target = fields[measure.arity];
  const std::size_t to = folded(target).find(" to ");
  const double lower = value::parse_quantity(trimmed(target.substr(0, to)), measure.dimension);
  const double upper =
      to == std::string::npos ? lower : value::parse_quantity(trimmed(target.substr(to + 4)), measure.dimension);
  System::Restraint restraint = make_restraint(measure, force_constant(fields.back(), measure.stiffness), lower, upper);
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
  for_each_value(options, "fix-atoms", [&](const std::string& text) {
    for (const int atom : selector().select(text)) input.fixed_mass += std::exchange(system.atoms[atom].mass, 0);
  });
  read_reference(options, input);
}

std::string reference_fingerprint(const Start& reference) {
  return fmt::format("the structure {:016x}", fingerprint(reference.coordinates()));
}

}  // namespace tessera
