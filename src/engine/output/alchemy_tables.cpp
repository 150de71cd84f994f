#include "src/engine/output/alchemy_tables.hpp"

#include <fmt/format.h>

#include "core/numeric/units.hpp"
#include "src/engine/dynamics/other_states.hpp"
#include "src/engine/setup/alchemy/boresch.hpp"

namespace tessera {
namespace {

/// Parentheses enclose several.
std::string listed(const std::vector<std::string>& items) {
  return items.size() == 1 ? items.front() : fmt::format("({})", fmt::join(items, ", "));
}

std::string values_of(const LambdaSchedule& schedule, const Lambdas& state) {
  std::vector<std::string> values;
  for (const LambdaColumn& column : schedule.columns) values.push_back(fmt::format("{:.4f}", column.value(state)));
  return listed(values);
}

std::string describe_state(const LambdaSchedule& schedule) {
  if (schedule.switching) return "";
  if (!schedule.state) return fmt::format(R"(\xl\f{{}} = {:.4f})", schedule.start[0]);
  std::vector<std::string> names;
  for (const LambdaColumn& column : schedule.columns) names.push_back(fmt::format("{}-lambda", column.name));
  return fmt::format(R"(\xl\f{{}} state {}: {} = {})", *schedule.state, listed(names),
                     values_of(schedule, schedule.start));
}

bool has_pressure_work(const Problem& problem) {
  return problem.physics.ensemble.barostat != Barostat::none && !problem.physics.alchemy.value().switching;
}

/// The comment that scripts/free-energy reads, if there are Boresch restraints.
std::string correction_line(const Problem& problem) {
  const std::optional<double> freeing =
      boresch_correction(problem.model.perturbation.terms, problem.physics.alchemy.value().states.back(),
                         problem.physics.integration.temperature.final);
  return freeing ? fmt::format("# restraint correction: {:.6f} kJ/mol\n", problem.copies() * *freeing) : "";
}

class DhdlTable final : public Reporter {
 public:
  DhdlTable(std::int64_t interval, DhdlEnergy energy)
      : Reporter(interval, ReportFile{"dhdl.xvg", "the run's energies by lambda"}), energy_(energy) {}

  std::string header(const Problem& problem) const override {
    const LambdaSchedule& schedule = problem.physics.alchemy.value();
    std::vector<std::string> legends;
    if (energy_ != DhdlEnergy::none)
      legends.push_back(fmt::format("{} Energy (kJ/mol)", energy_ == DhdlEnergy::total ? "Total" : "Potential"));
    for (const LambdaColumn& column : schedule.columns) {
      legends.push_back(fmt::format(R"(dH/d\xl\f{{}} {}-lambda = {:.4f})", column.name, column.value(schedule.start)));
    }
    for (const Lambdas& state : schedule.states) {
      if (!schedule.switching) legends.push_back(R"(\xD\f{}H \xl\f{} to )" + values_of(schedule, state));
    }
    if (has_pressure_work(problem)) legends.emplace_back("pV (kJ/mol)");

    std::string text = correction_line(problem);
    text += fmt::format(R"xvg(@    title "dH/d\xl\f{{}} and \xD\f{{}}H"
@    xaxis  label "Time (ps)"
@    yaxis  label "dH/d\xl\f{{}} and \xD\f{{}}H (kJ/mol [\xl\f{{}}]\S-1\N)"
@TYPE xy
@ subtitle "T = {:g} (K) {}"
@ legend on
)xvg",
                        problem.physics.integration.temperature.final, describe_state(schedule));
    for (std::size_t k = 0; k < legends.size(); ++k) text += fmt::format("@ s{} legend \"{}\"\n", k, legends[k]);
    return text;
  }

  void report(ReportedStep& now, Report& report) override {
    Simulation& simulation = now.simulation();
    const Physics& physics = now.problem().physics;
    std::vector<double> row;
    if (energy_ != DhdlEnergy::none) {
      const Observation seen = simulation.observe();
      row.push_back(seen.evaluation.potential() + (energy_ == DhdlEnergy::total ? seen.kinetic : 0));
    }
    const LambdaResponse response = respond_to_schedule(simulation, true);
    for (const LambdaColumn& column : physics.alchemy.value().columns) row.push_back(column.slope(response.slopes));
    row.insert(row.end(), response.changes.begin(), response.changes.end());
    if (has_pressure_work(now.problem()))
      row.push_back(physics.ensemble.pressure * units::bar * simulation.geometry().cell.volume());
    const double time = static_cast<double>(now.step()) * physics.integration.dt;
    report.texts.push_back({*file(), fmt::format("{:.4f} {:#.8g}\n", time, fmt::join(row, " "))});
  }

 private:
  DhdlEnergy energy_;
};

class WorkTable final : public Reporter {
 public:
  WorkTable(std::int64_t last_step, std::int64_t replica)
      : Reporter(last_step, ReportFile{"work.csv", "the work of the run's switch"}), replica_(replica) {}

  std::string header(const Problem& problem) const override {
    return correction_line(problem) + "replica,from_state,to_state,temperature,work\n";
  }
  bool is_due(const ReportedStep& now) const override { return now.step() == interval(); }

  void report(ReportedStep& now, Report& report) override {
    Simulation& simulation = now.simulation();
    simulation.check();
    const LambdaSchedule& schedule = now.problem().physics.alchemy.value();
    const auto last = static_cast<double>(schedule.states.size() - 1);
    const LambdaSwitch& path = schedule.switching.value();
    report.texts.push_back(
        {*file(), fmt::format("{},{:g},{:g},{:g},{}\n", replica_, path.from * last, path.to * last,
                              now.problem().physics.integration.temperature.final, simulation.switching_work())});
  }

 private:
  std::int64_t replica_;
};

}  // namespace

std::unique_ptr<Reporter> make_dhdl_table(std::int64_t interval, DhdlEnergy energy) {
  return std::make_unique<DhdlTable>(interval, energy);
}

std::unique_ptr<Reporter> make_work_table(std::int64_t last_step, std::int64_t replica) {
  return std::make_unique<WorkTable>(last_step, replica);
}

}  // namespace tessera
