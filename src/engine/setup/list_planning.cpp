#include "src/engine/setup/list_planning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/error.hpp"
#include "core/model/list_buffer.hpp"
#include "core/nonbonded/nonbonded_model.hpp"
#include "core/numeric/units.hpp"

namespace tessera {
namespace {

/// The highest temperature that the first lists must be ready for.
double first_temperature(const Problem& problem, const Start& start) {
  const Physics& physics = problem.physics;
  const Model& model = problem.model;
  double hottest = std::max(
      {physics.integration.temperature.initial, physics.integration.temperature.final, physics.layout.hottest_bath});
  hottest = std::max(hottest, physics.velocity_temperature.value_or(0));
  if (physics.integration.friction == 0) hottest = std::max(hottest, 300.0);  // a cold start may heat itself
  if (physics.draws_velocities || model.degrees_of_freedom <= 0) return hottest;
  double twice_kinetic = 0;
  for (int atom = 0; atom < std::ssize(start.coordinates().velocities); ++atom) {
    twice_kinetic += model.species[model.species_of_atom[atom]].mass * norm2(start.velocity(atom));
  }
  return std::max(hottest, twice_kinetic / (units::boltzmann * static_cast<double>(model.degrees_of_freedom)));
}

/// The share of its volume that a cell may keep. Fresh boxes often have gaps, and under a barostat end about as dense
/// as water.
double least_volume_share(const Problem& problem, double volume) {
  if (problem.physics.ensemble.barostat == Barostat::none) return 1;
  constexpr double liquid = 1.1 * units::gram_per_cm3;
  return std::clamp(problem.mass() / volume / liquid, 1e-3, 0.95);
}

/// One copy of the system, as dense as the lists must be ready for.
class Sample {
 public:
  /// `extent` is that of the atoms along the open axes of `cell`, and `volume` the least that a periodic cell may have.
  Sample(const Problem& problem, const Cell& cell, const Double3& extent, std::vector<Double3> positions,
         const ListConditions& conditions)
      : problem_(problem), positions_(std::move(positions)), temperature_(conditions.temperature) {
    const Boundaries& boundaries = problem.physics.boundaries;
    const double cutoff = problem.physics.interactions.cutoff;
    // The lists depend on the density alone, so any cell with one copy's share of the occupied volume will do.
    const Cell all = boundaries.with_open_edges(cell, extent + Double3{cutoff, cutoff, cutoff});
    const double scale = conditions.volume > 0 ? std::cbrt(conditions.volume / all.volume()) : 1;
    const Int3& n = problem.copy_grid;
    cell_ =
        Cell{all.ax / n.x, all.bx / n.y, all.by / n.y, all.cx / n.z, all.cy / n.z, all.cz / n.z}.scaled<double>(scale);
    for (Double3& position : positions_) position = scale * position;
    constexpr double boundless = 1e3;
    const Double3 height = heights(boundaries.with_open_edges(cell, {boundless, boundless, boundless}));
    least_height_ = std::min({height.x, height.y, height.z});
  }

  double least_height() const { return least_height_; }

  /// Throws InputError if no radius serves.
  ListPlan inner_plan(std::optional<int> interval) const {
    return choose_list_plan(problem_.model, positions_, cell_, interactions(), problem_.physics.integration.dt,
                            temperature_, interval);
  }

  /// Gives `layout` the lists of `plan`, or of the user's radius, and outer lists where there is room for them.
  void apply(const ListPlan& plan, Layout& layout) const {
    const LayoutRequest& request = problem_.physics.layout;
    layout.list_radius = request.list_radius.value_or(plan.radius);
    layout.rebuild_interval = plan.interval;
    ListPlan outer = choose_outer_plan(problem_.model, positions_, cell_, interactions(),
                                       problem_.physics.integration.dt, temperature_, plan, request.migration_interval);
    outer.radius += std::max(layout.list_radius - plan.radius, 0.0);  // a wider buffer than is needed widens both
    constexpr double spare = 0.85;  // outer lists must not be what stops a barostat in a small cell
    const bool has_outer =
        outer.interval > plan.interval && (request.migration_interval || outer.radius <= spare * least_height_);
    layout.outer_radius = has_outer ? outer.radius : 0;
    layout.migration_interval = has_outer ? outer.interval : plan.interval;
  }

 private:
  Interactions interactions() const {
    const Interactions& real = problem_.physics.interactions;
    return real.model ? real.model->stand_in_for_lists(real) : real;
  }

  const Problem& problem_;
  std::vector<Double3> positions_;
  double temperature_, least_height_;
  Cell cell_{};
};

}  // namespace

void plan_first_lists(const Problem& problem, const Start& start, const Cell& lattice, Geometry& geometry, Log& log) {
  const LayoutRequest& request = problem.physics.layout;
  const bool periodic = problem.physics.boundaries.all_periodic();
  geometry.lists_serve = {first_temperature(problem, start),
                          periodic ? lattice.volume() * least_volume_share(problem, lattice.volume()) : 0};
  const Sample sample(problem, lattice, periodic ? Double3{} : start.extent(), start.coordinates().positions,
                      geometry.lists_serve);
  ListPlan plan = sample.inner_plan(request.rebuild_interval);
  const auto too_wide = [&] { return request.list_radius && plan.radius > *request.list_radius; };
  for (int shorter = plan.interval - 1; shorter > 0 && !request.rebuild_interval; --shorter) {
    if (too_wide() && schedule_period % shorter == 0) plan = sample.inner_plan(shorter);
  }
  if (too_wide()) {
    log.warn(fmt::format("lists of {:g} nm that last {} steps will miss pairs and make the energy drift; use {:.3f} nm",
                         *request.list_radius, plan.interval, plan.radius));
  }
  sample.apply(plan, geometry.layout);
}

int list_review_interval(const Problem& problem) {
  const Physics& physics = problem.physics;
  if (physics.interactions.electrostatics == Electrostatics::direct) return 0;
  if (physics.layout.list_radius && physics.layout.rebuild_interval) return 0;
  // A check waits for the device. Friction removes the heat that missed pairs add, so with it checks can be rarer.
  return physics.integration.friction > 0 ? 5 * schedule_period : schedule_period;
}

std::optional<ListConditions> conditions_to_serve(const Problem& problem, const Geometry& geometry,
                                                  double temperature) {
  // A system that is 5% hotter or denser than its lists were sized for misses few more pairs. New lists get 10% of
  // room, since the system is likely to go on changing in the same direction.
  constexpr double slack = 1.05, room = 1.1, cooled = 0.7;
  const ListConditions &present = geometry.lists_serve, &first = problem.initial.lists_serve;
  const double fluctuation = 1 + 4 * std::sqrt(2 / std::max(static_cast<double>(problem.degrees_of_freedom()), 1.0));
  const double volume = present.volume > 0 ? geometry.cell.volume() : 0;
  const bool too_hot = temperature > slack * fluctuation * present.temperature;
  const bool too_dense = slack * volume < present.volume;
  const bool too_wide =
      present.temperature > first.temperature && fluctuation * temperature < cooled * present.temperature;
  if (!too_hot && !too_dense && !too_wide) return std::nullopt;
  return ListConditions{too_hot || too_wide ? std::max(room * temperature, first.temperature) : present.temperature,
                        too_dense ? volume / room : present.volume};
}

Geometry replan_lists(const Problem& problem, const Geometry& present, const ListConditions& conditions,
                      std::span<const AtomState> atoms) {
  const Physics& physics = problem.physics;
  std::vector<Double3> positions;
  for (const AtomState& atom : atoms) positions.push_back(to_nm(present.cell, atom.position));
  const Double3 extent = extent_of(positions);
  const Sample sample(problem, present.cell, extent, std::move(positions), conditions);
  // Couplings act at multiples of the first interval, so a new one must divide it.
  const int longest = problem.initial.layout.rebuild_interval;
  const double widest = physics.layout.list_radius.value_or(sample.least_height() / 1.03 - 2 * present.group_reach);
  Geometry next = present;
  next.lists_serve = conditions;
  for (int interval = longest; interval > 0; --interval) {
    if (longest % interval != 0) continue;
    const bool is_last_resort = interval == 1 || physics.layout.rebuild_interval;
    try {
      const ListPlan plan = sample.inner_plan(interval);
      if (plan.radius > std::max(widest, present.layout.list_radius) && !is_last_resort) continue;
      sample.apply(plan, next.layout);
      break;
    } catch (const InputError&) {
      if (is_last_resort) throw;
    }
  }
  if (physics.interactions.model) {  // the model's tuples need patches as thick as they were
    next.group_reach += std::max(present.layout.list_radius - next.layout.list_radius, 0.0) / 2;
  }
  next.cell =
      next.enclosure(physics.interactions, physics.integration.dt).enclosing(physics.boundaries, present.cell, extent);
  next.divide(physics.interactions, problem.atoms());
  return next;
}

}  // namespace tessera
