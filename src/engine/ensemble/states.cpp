#include "src/engine/ensemble/states.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/numeric/units.hpp"
#include "src/engine/clients/client.hpp"
#include "src/engine/clients/plumed/client.hpp"
#include "src/engine/runtime/agreement.hpp"

namespace tessera {
namespace {

/// Collective. A number of each replica's problem, without loss.
std::vector<double> collect_numbers(ReplicaSet& replicas, double (*number_of)(const Problem&)) {
  std::vector<double> numbers;
  const auto text_of = [&](Replica& replica) { return fmt::format("{}", number_of(replica.context->problem())); };
  for (const std::string& text : replicas.collect(text_of)) numbers.push_back(value::parse_quantity(text, {}));
  return numbers;
}

/// The product of the cell's extents along the axes that no barostat scales: a volume, an area, a height, or else one.
double fixed_size(const Problem& problem) {
  const Physics& physics = problem.physics;
  if (!physics.boundaries.all_periodic()) return 0;
  const Cell& cell = problem.initial.cell;
  const Double3 extents{cell.ax, cell.by, cell.cz};
  double size = 1;
  for (int axis = 0; axis < 3; ++axis) size *= physics.ensemble.scales(axis) ? 1 : extents[axis];
  return size;
}

void require_equal_sizes(const std::vector<double>& sizes, bool has_barostat) {
  constexpr double rounding = 1e-5;  // of cells in text files
  for (std::size_t replica = 0; replica < sizes.size(); ++replica) {
    if (std::abs(sizes[replica] - sizes[0]) <= rounding * sizes[0]) continue;
    if (has_barostat) {
      throw InputError(
          fmt::format("the cells of replicas 0 and {} differ along an axis that the barostat keeps, and so "
                      "cannot be exchanged; start all replicas from one cell",
                      replica));
    }
    throw InputError(
        fmt::format("replicas 0 and {} have volumes of {:.6g} and {:.6g} nm^3, which cannot be exchanged without a "
                    "barostat; add one, or start all replicas from one cell",
                    replica, sizes[0], sizes[replica]));
  }
}

class MbarTable final : public Reporter {
 public:
  MbarTable(const ThermodynamicStates& states, std::int64_t interval)
      : Reporter(interval, ReportFile{"mbar.csv", "the table of reduced energies"}),
        states_(states),
        all_(states.count()) {
    std::iota(all_.begin(), all_.end(), 0);
  }

  std::string header(const Problem& /*problem*/) const override {
    return fmt::format("step,u_{}\n", fmt::join(all_, ",u_"));
  }

  void report(ReportedStep& now, Report& report) override {
    const std::vector<double> energies =
        states_.reduced(states_.start_energies(now.simulation(), all_).finish(), now.simulation(), all_);
    report.texts.push_back({*file(), fmt::format("{},{}\n", now.step(), fmt::join(energies, ","))});
  }

 private:
  const ThermodynamicStates& states_;
  std::vector<int> all_;
};

}  // namespace

ThermodynamicStates::ThermodynamicStates(ReplicaSet& replicas)
    : temperatures_(
          collect_numbers(replicas, [](const Problem& one) { return one.physics.integration.temperature.final; })) {
  replicas.for_each([](Replica& replica) { replica.context->own_hamiltonian(); });
  for (const std::string& bytes :
       replicas.collect([](Replica& one) { return one.context->own_hamiltonian().bytes(); })) {
    hamiltonians_.push_back(Hamiltonian::from_bytes(bytes));
  }
  require_swappable(hamiltonians_);

  const Problem& problem = replicas.local().front().context->problem();
  require_equal_sizes(collect_numbers(replicas, fixed_size), problem.physics.ensemble.barostat != Barostat::none);
  const bool temperatures_differ = std::ranges::min(temperatures_) != std::ranges::max(temperatures_);
  const auto is_tempered_otherwise = [&](const Hamiltonian& one) {
    return one.parameters.solute_scale != hamiltonians_.front().parameters.solute_scale;
  };
  // Between other states, the field's work cancels.
  if (const ElectricField& field = problem.physics.interactions.field;
      field.is_on() && !field.has_energy &&
      (temperatures_differ || std::ranges::any_of(hamiltonians_, is_tempered_otherwise))) {
    throw InputError(
        "an electric field that changes, or that drives charged molecules, leaves no equilibrium, so replicas cannot "
        "exchange temperatures in it");
  }
  if (temperatures_differ && problem.clients && std::ranges::any_of(problem.clients->requests, asks_for_plumed)) {
    throw InputError("PLUMED cannot be told of a new temperature, so replicas that use it cannot exchange theirs");
  }
  seed_ = problem.physics.integration.seed;
  replicas.world().broadcast(std::span(&seed_, 1));
}

StateEnergies ThermodynamicStates::start_energies(Simulation& simulation, std::span<const int> states) const {
  std::vector<const HamiltonianParameters*> wanted;
  for (const int state : states) wanted.push_back(&hamiltonians_[state].parameters);
  return {simulation, std::move(wanted)};
}

std::vector<double> ThermodynamicStates::reduced(std::vector<double> energies, const Simulation& simulation,
                                                 std::span<const int> states) const {
  // The pressure is zero without a barostat.
  const Ensemble& ensemble = simulation.problem().physics.ensemble;
  const Cell& cell = simulation.geometry().cell;
  const double work =
      ensemble.pressure * units::bar * cell.volume() - 2 * ensemble.surface_tension * units::bar * cell.ax * cell.by;
  for (std::size_t k = 0; k < states.size(); ++k) {
    energies[k] = (energies[k] + work) / (units::boltzmann * temperatures_[states[k]]);
  }
  return energies;
}

void ThermodynamicStates::move(Context& context, int from, int to) const {
  context.set_hamiltonian(hamiltonians_[to]);
  if (temperatures_[from] == temperatures_[to]) return;
  context.set_temperature(temperatures_[to]);
  const double scale = std::sqrt(temperatures_[to] / temperatures_[from]);
  context.simulation().backend().adjust_velocities({scale, scale, scale}, {});
}

std::unique_ptr<Reporter> make_mbar_table(const ThermodynamicStates& states, std::int64_t interval) {
  return std::make_unique<MbarTable>(states, interval);
}

}  // namespace tessera
