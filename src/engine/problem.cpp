#include "src/engine/problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/list_buffer.hpp"
#include "core/splitting.hpp"
#include "core/units.hpp"
#include "src/engine/hippo_layout.hpp"
#include "src/engine/restraints.hpp"

namespace tessera {
namespace {

/// The highest temperature that the pair lists must be ready for.
double list_temperature(const Problem& problem, const Start& start) {
  const Physics& physics = problem.physics;
  const Model& model = problem.model;
  double hottest = std::max(physics.integration.temperature.initial, physics.integration.temperature.final);
  if (physics.integration.friction == 0) hottest = std::max(hottest, 300.0);  // a cold start may heat itself
  if (physics.draws_velocities || model.degrees_of_freedom <= 0) return hottest;
  double twice_kinetic = 0;
  const std::vector<Double3>& velocities = start.coordinates().velocities;
  for (std::size_t atom = 0; atom < velocities.size(); ++atom) {
    twice_kinetic += model.species[model.species_of_atom[atom]].mass * norm2(velocities[atom]);
  }
  return std::max(hottest, twice_kinetic / (units::boltzmann * static_cast<double>(model.degrees_of_freedom)));
}

/// The factor by which the lists must be ready for lengths to shrink. Fresh boxes often have gaps, and under a barostat
/// end about as dense as water. `cell` is that of one copy.
double least_list_scale(const Problem& problem, const Cell& cell) {
  if (problem.physics.ensemble.barostat == Barostat::none) return 1;
  constexpr double liquid = 1.1 * units::gram_per_cm3;
  return std::cbrt(std::clamp(problem.model.total_mass / cell.volume() / liquid, 1e-3, 0.95));
}

/// Sets the radii and intervals. `cell` is that of one copy, and `room` the most that outer lists may reach.
Layout plan_lists(const Problem& problem, const Start& start, const Cell& cell, double room, Log& log) {
  const Physics& physics = problem.physics;
  const LayoutRequest& request = physics.layout;
  const double temperature = list_temperature(problem, start);
  const double shrinkage = least_list_scale(problem, cell);
  const Cell shrunk = cell.scaled<double>(shrinkage);
  std::vector<Double3> positions = start.coordinates().positions;
  for (Double3& position : positions) position = shrinkage * position;
  const Interactions interactions = interactions_for_lists(physics.interactions);
  const auto plan_for = [&](std::optional<int> interval) {
    return choose_list_plan(problem.model, positions, shrunk, interactions, physics.integration.dt, temperature,
                            interval);
  };
  ListPlan plan = plan_for(request.rebuild_interval);
  const auto too_wide = [&] { return request.list_radius && plan.radius > *request.list_radius; };
  for (int shorter = plan.interval - 1; shorter > 0 && !request.rebuild_interval; --shorter) {
    if (too_wide() && schedule_period % shorter == 0) plan = plan_for(shorter);
  }
  const double radius = request.list_radius.value_or(plan.radius);
  if (too_wide()) {
    log.warn(fmt::format("lists of {:g} nm that last {} steps will miss pairs and make the energy drift; use {:.3f} nm",
                         radius, plan.interval, plan.radius));
  }
  Layout layout{.list_radius = radius, .rebuild_interval = plan.interval, .migration_interval = plan.interval};
  ListPlan outer = choose_outer_plan(problem.model, positions, shrunk, interactions, physics.integration.dt,
                                     temperature, plan, request.migration_interval);
  outer.radius += std::max(radius - plan.radius, 0.0);  // a wider buffer than is needed widens both
  if (outer.interval > plan.interval && (request.migration_interval || outer.radius <= room)) {
    layout.outer_radius = outer.radius;
    layout.migration_interval = outer.interval;
  }
  return layout;
}

Geometry choose_geometry(const Problem& problem, const Start& start, const Cell& lattice, Log& log) {
  const Physics& physics = problem.physics;
  const double cutoff = physics.interactions.cutoff;
  const Double3 extent = physics.boundaries.all_periodic() ? Double3{} : start.extent();
  // The lists depend on the density alone, so any cell with one copy's share of the occupied volume will do.
  const Cell occupied = physics.boundaries.with_open_edges(lattice, extent + Double3{cutoff, cutoff, cutoff});
  const Int3& n = problem.replicas;
  const Cell share{occupied.ax / n.x, occupied.bx / n.y, occupied.by / n.y,
                   occupied.cx / n.z, occupied.cy / n.z, occupied.cz / n.z};
  // Outer lists must not be what stops a barostat in a small cell.
  constexpr double boundless = 1e3, spare = 0.85;
  const Double3 height = heights(physics.boundaries.with_open_edges(lattice, {boundless, boundless, boundless}));

  Geometry geometry;
  geometry.layout = plan_lists(problem, start, share, spare * std::min({height.x, height.y, height.z}), log);
  geometry.group_reach = group_reach(problem.model, start.coordinates().positions);
  geometry.cell =
      geometry.enclosure(physics.interactions, physics.integration.dt).enclosing(physics.boundaries, lattice, extent);
  if (problem.model.hippo && physics.boundaries.all_periodic()) {
    geometry.group_reach = reach_for_hippo_tuples(problem.model, start.coordinates().positions, geometry);
  }
  geometry.divide(physics.interactions, problem.atoms());
  if (physics.interactions.electrostatics == Electrostatics::ewald) {
    geometry.layout.distributed_mesh =
        physics.layout.distributed_mesh.value_or(prefers_distributed_mesh(geometry.layout.mesh));
  }
  return geometry;
}

/// Where the potential is switched off smoothly, the tail's pressure is its energy over the volume. Where it is cut,
/// the forces also miss the impulse at the cutoff, which is -(cutoff / 3) dE/dcutoff over the volume.
void set_dispersion(Problem& problem) {
  const Interactions& interactions = problem.physics.interactions;
  const auto at_scale = [&](double scale) {
    Interactions changed = interactions;
    changed.cutoff *= scale;
    changed.dispersion_correction = true;
    return dispersion_coefficient(problem.model, problem.copies(), changed);
  };
  if (constexpr double step = 1e-5; interactions.lj_modifier == LjModifier::none) {
    problem.dispersion.step = (at_scale(1 - step) - at_scale(1 + step)) / (2 * step) / 3;
  }
  if (!interactions.dispersion_correction) return;
  problem.dispersion.energy = at_scale(1);
  problem.dispersion.pressure = problem.dispersion.energy + problem.dispersion.step;
}

}  // namespace

std::int64_t Problem::degrees_of_freedom() const {
  return std::max<std::int64_t>(copies() * model.degrees_of_freedom - (physics.removes_com_motion ? 3 : 0), 0);
}

bool Problem::has_term(int index) const {
  if (index == term::dispersion) return physics.interactions.dispersion_correction;
  return index == term::lj || index == term::coulomb ? !model.hippo : model.has_term.at(index);
}

std::string Problem::describe(std::int64_t atom) const {
  return names.atoms.empty() ? fmt::format("atom {}", atom + 1) : describe_atom(names, atom);
}

bool has_fixed_atoms(const System& system) {
  const auto massless = std::ranges::count(system.atoms, 0.0, &System::Atom::mass);
  return massless > std::ssize(system.sites);
}

Problem make_problem(System system, Start& start, const Physics& physics, bool keep_names, Log& log, Start* reference) {
  Problem problem{.physics = physics,
                  .model = compile_model(system, physics.constraints),
                  .replicas = start.replicas(),
                  .has_fixed_atoms = has_fixed_atoms(system)};
  const Cell lattice = start.arrange(system, physics.boundaries);
  problem.initial = choose_geometry(problem, start, lattice, log);
  prepare_restraints(problem, system, start, lattice, reference, log);
  problem.cautions = time_step_cautions(problem, system, start);
  set_dispersion(problem);
  if (keep_names) {
    problem.names.atoms = std::move(system.atoms);
    problem.names.residues = std::move(system.residues);
  }
  return problem;
}

}  // namespace tessera
