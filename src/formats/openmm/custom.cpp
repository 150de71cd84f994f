// The custom forces that equal a term of the engine.
#include <fmt/format.h>

#include <algorithm>

#include "core/bonded/forms/improper.hpp"
#include "core/bonded/forms/pair14.hpp"
#include "src/formats/openmm/expression.hpp"
#include "src/formats/openmm/forces.hpp"

namespace tessera::openmm {
namespace {

/// Each pair of a CustomNonbondedForce's types is evaluated, so their number is limited.
constexpr int max_custom_types = 1024;
constexpr std::size_t max_parameters = 32;

Table read_table(const Element& function) {
  if (function.text("type") != "Discrete2DFunction") {
    function.fail(fmt::format("the function {} of type {} is not supported", in_quotes(function.text("name")),
                              in_quotes(function.text("type"))));
  }
  Table table{function.integer("xsize"), function.integer("ysize"), {}};
  function.child("Values").for_each_child([&](const Element& value) { table.values.push_back(value.real("v")); });
  if (std::int64_t{table.columns} * table.rows != std::ssize(table.values)) {
    function.fail("the number of values is not xsize times ysize");
  }
  return table;
}

/// A force's expression and the distinct parameter sets of its items. The variables are the coordinate, and then the
/// parameters once for each suffix.
class CustomForce {
 public:
  CustomForce(const Element& force, const char* declarations, const char* coordinate,
              std::initializer_list<std::string_view> suffixes, System& system)
      : force_(force) {
    scope_.variables.emplace_back(coordinate);
    const Element declared = force.child(declarations);
    declared.for_each_child(
        [&](const Element&) { attributes_.push_back(fmt::format("param{}", attributes_.size() + 1)); });
    if (attributes_.size() > max_parameters) declared.fail(fmt::format("more than {} parameters", max_parameters));
    for (const std::string_view suffix : suffixes) {
      declared.for_each_child([&](const Element& parameter) {
        scope_.variables.push_back(fmt::format("{}{}", parameter.text("name"), suffix));
      });
    }
    if (force.has_child("GlobalParameters")) {
      force.child("GlobalParameters").for_each_child([&](const Element& parameter) {
        const std::string name(parameter.text("name"));
        system.parameters[name] = scope_.constants[name] = parameter.real("default");
      });
    }
    if (force.has_child("Functions")) {
      force.child("Functions").for_each_child([&](const Element& function) {
        scope_.tables[std::string(function.text("name"))] = read_table(function);
      });
    }
    expression_ = Expression::parse(force.text("energy"), scope_);
  }
  CustomForce(const CustomForce&) = delete;
  CustomForce& operator=(const CustomForce&) = delete;

  /// The number of the item's parameter set.
  int set_of(const Element& item) {
    std::vector<double> values;
    for (const std::string& attribute : attributes_) values.push_back(item.real(attribute.c_str()));
    return sets_.of(values);
  }
  const Classes<std::vector<double>>& sets() const { return sets_; }

  const Expression& expression() const {
    if (!expression_) refuse();
    return *expression_;
  }

  /// The energy with one parameter set for each suffix.
  Curve curve(std::initializer_list<int> chosen) const {
    std::vector<double> variables(1);
    for (const int set : chosen) variables.insert(variables.end(), sets_[set].begin(), sets_[set].end());
    return [energy = &expression(), values = std::move(variables)](double coordinate) mutable {
      values[0] = coordinate;
      return (*energy)(values);
    };
  }

  [[noreturn]] void refuse() const {
    force_.fail(fmt::format("{} with the energy {} is not supported", in_quotes(force_.text("type")),
                            in_quotes(force_.text("energy"))));
  }

 private:
  Element force_;
  Scope scope_;
  std::optional<Expression> expression_;  // views the scope
  std::vector<std::string> attributes_;
  Classes<std::vector<double>> sets_;
};

/// An expression's switch distance is one of its constants.
std::vector<LjShape> possible_shapes(const LjShape& stated, const Expression& expression) {
  std::vector<LjShape> shapes{{.cutoff = stated.cutoff}};
  if (stated.cutoff == 0 || stated.modifier != LjModifier::none) return shapes;
  shapes.push_back({LjModifier::shift, stated.cutoff});
  for (const double constant : expression.constants()) {
    if (constant < 0.3 * stated.cutoff || constant >= stated.cutoff) continue;
    shapes.push_back({LjModifier::force_switch, stated.cutoff, constant});
    shapes.push_back({LjModifier::charmm_switch, stated.cutoff, constant});
  }
  return shapes;
}

/// The first pair of types with any energy decides the shape, and all others must have it too.
void fit_table(const CustomForce& custom, PairForce& force) {
  std::vector<LjShape> shapes = possible_shapes(force.shape, custom.expression());
  const std::int64_t types = force.types;
  force.lj.resize(types * types);
  for (int a = 0; a < types; ++a) {
    for (int b = 0; b <= a; ++b) {
      const Curve energy = custom.curve({a, b});
      std::optional<System::LennardJones> lj;
      while (!(lj = fit_lennard_jones(energy, shapes.front(), {a * types + b, types * types}))) {
        shapes.erase(shapes.begin());
        if (shapes.empty()) custom.refuse();
      }
      const double forwards = energy(0.2), backwards = custom.curve({b, a})(0.2);
      if (!(std::abs(forwards - backwards) <= 1e-9 * (1 + std::abs(forwards)))) custom.refuse();
      if (lj->c6 != 0 || lj->c12 != 0) shapes.resize(1);
      force.lj[a * types + b] = force.lj[b * types + a] = *lj;
    }
  }
  if (force.shape.modifier == LjModifier::none) force.shape = shapes.front();
}

}  // namespace

PairForce read_custom_nonbonded(const Element& force, System& system) {
  force.expect(3, {"PerParticleParameters", "GlobalParameters", "EnergyParameterDerivatives", "Particles", "Exclusions",
                   "Functions"});
  CustomForce custom(force, "PerParticleParameters", "r", {"1", "2"}, system);
  PairForce result{force, read_cutoff(force), force.flag("useLongRangeCorrection", false)};
  force.child("Particles").for_each_child([&](const Element& item) {
    result.type_of_atom.push_back(custom.set_of(item));
  });
  force.child("Exclusions").for_each_child([&](const Element& exclusion) {
    std::ranges::sort(result.exclusions.emplace_back(exclusion.atoms<2>(system.atoms.size())));
  });
  result.types = custom.sets().size();
  if (result.types > max_custom_types) {
    force.fail(fmt::format("'CustomNonbondedForce' with the energy {} has more than {} kinds of particle",
                           in_quotes(force.text("energy")), max_custom_types));
  }
  fit_table(custom, result);
  return result;
}

void read_custom_bonds(const Element& force, const LjShape& shape, System& system) {
  force.expect(3, {"PerBondParameters", "GlobalParameters", "EnergyParameterDerivatives", "Bonds"});
  CustomForce custom(force, "PerBondParameters", "r", {""}, system);
  std::vector<std::pair<std::array<int, 2>, int>> bonds;
  force.child("Bonds").for_each_child(
      [&](const Element& bond) { bonds.emplace_back(bond.atoms<2>(system.atoms.size()), custom.set_of(bond)); });

  std::vector<System::LennardJones> fits;
  bool switched = false;
  for (int set = 0; set < custom.sets().size(); ++set) {
    const Sampling sampling{set, custom.sets().size()};
    std::optional<System::LennardJones> lj = fit_lennard_jones(custom.curve({set}), {}, sampling);
    if (!lj && (shape.modifier == LjModifier::force_switch || shape.modifier == LjModifier::charmm_switch)) {
      lj = fit_lennard_jones(custom.curve({set}), shape, sampling);
      switched = true;
    }
    if (!lj) custom.refuse();
    fits.push_back(*lj);
  }
  for (const auto& [atoms, set] : bonds) {
    if (fits[set].c6 == 0 && fits[set].c12 == 0) continue;
    system.terms.of<Pair14>().push_back({{std::min(atoms[0], atoms[1]), std::max(atoms[0], atoms[1])}, 0, fits[set]});
  }
  if (switched) {
    system.notes.emplace_back("1-4 pairs skip the System's switch, which changes their energy by at most a constant");
  }
}

void read_custom_torsions(const Element& force, System& system) {
  force.expect(3, {"PerTorsionParameters", "GlobalParameters", "EnergyParameterDerivatives", "Torsions"});
  CustomForce custom(force, "PerTorsionParameters", "theta", {""}, system);
  std::vector<std::pair<std::array<int, 4>, int>> torsions;
  force.child("Torsions").for_each_child([&](const Element& item) {
    torsions.emplace_back(item.atoms<4>(system.atoms.size()), custom.set_of(item));
  });

  std::vector<Harmonic> fits;
  for (int set = 0; set < custom.sets().size(); ++set) {
    std::vector<double> angles = custom.sets()[set];
    angles.push_back(0);
    const std::optional<Harmonic> fit = fit_improper(custom.curve({set}), angles, {set, custom.sets().size()});
    if (!fit) custom.refuse();
    fits.push_back(*fit);
  }
  for (const auto& [atoms, set] : torsions)
    system.terms.of<Improper>().push_back({atoms, fits[set].k, fits[set].angle});
}

}  // namespace tessera::openmm
