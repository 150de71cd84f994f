#include "src/engine/restraints.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/bonded/restraint.hpp"
#include "core/error.hpp"
#include "core/model/far_tuples.hpp"
#include "core/model/stages.hpp"
#include "core/nearest_image.hpp"

namespace tessera {
namespace {

Vec3<bool> open_axes(const Boundaries& boundaries) {
  return {!boundaries.periodic.x, !boundaries.periodic.y, !boundaries.periodic.z};
}

/// That of the file's own cell.
Cell lattice_of(const Start& start, const Boundaries& boundaries) {
  const Cell cell = boundaries.with_open_edges(start.coordinates().cell.value_or(Cell{}), {});
  return reduced(without_open_images(cell, open_axes(boundaries)));
}

/// A structure as `Model::references` counts positions.
struct Scaled {
  Scaled(const Start& structure, const Cell& arranged, const Boundaries& boundaries)
      : cell(boundaries.with_open_edges(arranged, {1, 1, 1})),
        lattice(lattice_of(structure, boundaries)),
        source(structure.source(cell)),
        atoms(structure.coordinates().positions.size()) {}

  /// The copy of `point` that is nearest to `position`, since files may hold a molecule in different images.
  Unwrapped nearest_copy(const Unwrapped& point, const Unwrapped& position) const {
    return point + to_counts(cell, nearest_lattice_vector(lattice, to_nm(cell, position - point)));
  }

  Cell cell, lattice;
  AtomSource source;
  std::vector<AtomState> atoms;  // of one copy at a time
};

void require_same_shape(const Cell& a, const Cell& b) {
  const auto skews = [](const Cell& cell) { return Double3{cell.bx / cell.ax, cell.cx / cell.ax, cell.cy / cell.by}; };
  if (norm(skews(a) - skews(b)) < 0.05) return;
  const Double3 first = edge_degrees(a), second = edge_degrees(b);
  throw InputError(
      fmt::format("the cell of the restraint-reference has angles {:.1f} {:.1f} {:.1f}, and that of the coordinates "
                  "{:.1f} {:.1f} {:.1f}; they must have the same shape",
                  second.x, second.y, second.z, first.x, first.y, first.z));
}

/// Counts the cases of a problem, and describes the worst.
struct Worst {
  int count = 0;
  double value = 0;
  std::vector<int> atoms;

  void note(double candidate, std::span<const int> of) {
    if (count++ > 0 && candidate <= value) return;
    value = candidate;
    atoms.assign(of.begin(), of.end());
  }
  std::string others() const { return count > 1 ? fmt::format(" (the worst of {} such cases)", count) : ""; }
};

void set_references(Model& model, const System& system, int copies, Scaled& start, Scaled& reference, Log& log) {
  constexpr double suspicious = 1;  // nm
  Worst far;
  for (int copy = 0; copy < copies; ++copy) {
    start.source(copy, start.atoms);
    reference.source(copy, reference.atoms);
    for (const auto& [atom, k, stated] : model.position_restraints) {
      const Unwrapped& position = start.atoms[atom].position;
      const Unwrapped point = stated ? start.nearest_copy(to_counts(start.cell, *stated), position)
                                     : reference.nearest_copy(reference.atoms[atom].position, position);
      model.references.push_back(point);
      const Double3 d = to_nm(start.cell, position - point);
      const double distance = norm(Double3{k.x > 0 ? d.x : 0, k.y > 0 ? d.y : 0, k.z > 0 ? d.z : 0});
      if (distance > suspicious) far.note(distance, std::span(&atom, 1));
    }
  }
  if (far.count == 0) return;
  log.warn(fmt::format("{} starts {:.2f} nm from where it is restrained to{}; check the reference and its box",
                       describe_atom(system, far.atoms.front()), far.value, far.others()));
}

/// Of the vibration that the restraint alone would cause, squared, in 1/ps^2.
double frequency2(const System::Restraint& restraint, const Model& model, std::span<const Double3> positions) {
  std::array<Double3, 4> x{}, gradient{};
  for (int k = 0; k < restraint.arity; ++k) x.at(k) = positions[restraint.atoms.at(k)];
  restrain({}, restraint.arity, x.data(), gradient.data(), [](double /*excess*/) { return 1.0; });
  double mobility = 0;
  for (int k = 0; k < restraint.arity; ++k) {
    mobility += model.species[model.species_of_atom[restraint.atoms.at(k)]].inverse_mass * norm2(gradient.at(k));
  }
  return restraint.k * mobility;
}

Worst stiff_restraints(const Model& model, std::span<const Double3> positions, double least_period) {
  const double most = std::pow(2 * std::numbers::pi / least_period, 2);
  Worst stiff;
  for (const System::Restraint& restraint : model.restraints) {
    const double value = frequency2(restraint, model, positions);
    if (value > most) stiff.note(value, std::span(restraint.atoms).first(restraint.arity));
  }
  for (auto next = model.position_restraints.begin(); next != model.position_restraints.end();) {
    const int atom = next->atom;
    Double3 k{};
    for (; next != model.position_restraints.end() && next->atom == atom; ++next) k += next->k;
    const double value = std::max({k.x, k.y, k.z}) * model.species[model.species_of_atom[atom]].inverse_mass;
    if (value > most) stiff.note(value, std::span(&atom, 1));
  }
  return stiff;
}

/// The values are inverse masses.
Worst light_carriers(const Model& model, const System& system) {
  constexpr double least_mass = 4;  // dalton. The usual 3.024 for hydrogens leaves a methyl carbon with 5.96.
  std::vector<bool> carries_hydrogen(system.atoms.size());
  const auto link = [&](const auto& term) {
    for (int end = 0; end < 2; ++end) {
      if (system.atoms[term.atoms[end]].hydrogen) carries_hydrogen[term.atoms[1 - end]] = true;
    }
  };
  std::ranges::for_each(system.bonds, link);
  std::ranges::for_each(system.constraints, link);
  Worst light;
  for (int atom = 0; atom < model.atoms(); ++atom) {
    const double inverse_mass = model.species[model.species_of_atom[atom]].inverse_mass;
    if (carries_hydrogen[atom] && !system.atoms[atom].hydrogen && inverse_mass > 1 / least_mass) {
      light.note(inverse_mass, std::span(&atom, 1));
    }
  }
  return light;
}

}  // namespace

void prepare_restraints(Problem& problem, const System& system, const Start& start, const Cell& lattice,
                        Start* reference, Log& log) {
  const Boundaries& boundaries = problem.physics.boundaries;
  Model& model = problem.model;
  model.open_axes = open_axes(boundaries);
  set_far_tuples_aside(model, start.coordinates().positions, lattice_of(start, boundaries),
                       problem.physics.interactions.cutoff);
  if (model.position_restraints.empty()) return;

  const auto is_stated = [](const System::PositionRestraint& restraint) { return restraint.reference.has_value(); };
  if (start.holds_every_copy() && std::ranges::any_of(model.position_restraints, is_stated)) {
    throw InputError("the topology's restraint positions cannot be placed in the checkpoint of a replicated system");
  }
  Scaled from(start, lattice, boundaries);
  Scaled to = reference != nullptr ? Scaled(*reference, reference->arrange(system, boundaries), boundaries) : from;
  require_same_shape(from.cell, to.cell);
  set_references(model, system, problem.copies(), from, to, log);
}

std::vector<std::string> time_step_cautions(const Problem& problem, const System& system, const Start& start) {
  constexpr int least_steps = 5;  // per period; leapfrog diverges below pi
  const double dt = problem.physics.integration.dt;
  std::vector<std::string> cautions;
  if (const Worst stiff = stiff_restraints(problem.model, start.coordinates().positions, least_steps * dt);
      stiff.count > 0) {
    cautions.push_back(fmt::format(
        "the restraint on {} is too stiff for steps of {:g} fs: its period is {:.3g} fs{}, and should be {} steps or "
        "more; weaken it or shorten dt",
        compile::describe_atoms(system, stiff.atoms), 1e3 * dt, 2e3 * std::numbers::pi / std::sqrt(stiff.value),
        stiff.others(), least_steps));
  }
  if (const Worst light = light_carriers(problem.model, system); light.count > 0) {
    cautions.push_back(
        fmt::format("repartitioning leaves {} with only {:.3g} dalton{}, which can make long steps unstable; "
                    "use a hydrogen-mass near 3",
                    describe_atom(system, light.atoms.front()), 1 / light.value, light.others()));
  }
  return cautions;
}

}  // namespace tessera
