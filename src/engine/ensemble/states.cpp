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

/// Zero unless the volume is a part of the state.
double fixed_volume(const Problem& problem) {
  const Physics& physics = problem.physics;
  const bool is_fixed = physics.boundaries.all_periodic() && physics.ensemble.barostat == Barostat::none;
  return is_fixed ? problem.initial.cell.volume() : 0;
}

void require_equal_volumes(const std::vector<double>& volumes) {
  constexpr double rounding = 1e-5;  // of cells in text files
  for (std::size_t replica = 0; replica < volumes.size(); ++replica) {
    if (std::abs(volumes[replica] - volumes[0]) <= rounding * volumes[0]) continue;
    throw InputError(
        fmt::format("replicas 0 and {} have volumes of {:.6g} and {:.6g} nm^3, which cannot be exchanged without a "
                    "barostat; add one, or start all replicas from one cell",
                    replica, volumes[0], volumes[replica]));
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
  require_equal_volumes(collect_numbers(replicas, fixed_volume));

  const Problem& problem = replicas.local().front().context->problem();
  if (std::ranges::min(temperatures_) != std::ranges::max(temperatures_) && problem.clients &&
      std::ranges::any_of(problem.clients->requests, asks_for_plumed)) {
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
  const double work = simulation.problem().physics.ensemble.pressure * units::bar * simulation.geometry().cell.volume();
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
