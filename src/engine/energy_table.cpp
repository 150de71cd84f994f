#include "src/engine/energy_table.hpp"

#include <fmt/core.h>

#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "core/nonbonded/nonbonded_model.hpp"

namespace tessera {
namespace {

/// The columns after the step and the time.
std::vector<std::pair<std::string, double>> columns(const Problem& problem, const Observation& seen) {
  const double potential = seen.evaluation.potential();
  std::vector<std::pair<std::string, double>> all = {
      {"potential", potential},
      {"kinetic", seen.kinetic},
      {"total", potential + seen.kinetic},
      {"temperature", seen.temperature},
      {"pressure", seen.pressure.trace() / 3},
      {"volume", seen.volume},
      {"density", seen.density},
      {"pressure_xx", seen.pressure(0, 0)},
      {"pressure_yy", seen.pressure(1, 1)},
      {"pressure_zz", seen.pressure(2, 2)},
  };
  for (int index = 0; index < term::count; ++index) {
    if (problem.has_term(index)) all.emplace_back(problem.term_name(index), seen.evaluation.energy.at(index));
  }
  if (const auto& model = problem.physics.interactions.model) {
    for (std::size_t part = 0; const std::string_view name : model->part_names()) {
      all.emplace_back(fmt::format("{}_{}", model->name(), name), seen.evaluation.parts.at(part++));
    }
  }
  return all;
}

}  // namespace

std::string energy_table_header(const Problem& problem) {
  std::string line = "step,time";
  for (const auto& [name, value] : columns(problem, {})) line.append(",").append(name);
  return line + '\n';
}

std::string energy_table_row(const Problem& problem, const Observation& seen) {
  std::string line = fmt::format("{},{:.15g}", seen.step, seen.time);
  for (const auto& [name, value] : columns(problem, seen)) line += fmt::format(",{}", value);
  return line + '\n';
}

std::string dipole_table_rows(std::int64_t step, std::span<const Double3> dipoles) {
  std::string rows = step == 0 ? "step,atom,x,y,z\n" : "";
  for (std::size_t atom = 0; atom < dipoles.size(); ++atom) {
    const Float3 dipole = vec_cast<float>(dipoles[atom]);
    rows += fmt::format("{},{},{},{},{}\n", step, atom + 1, dipole.x, dipole.y, dipole.z);
  }
  return rows;
}

}  // namespace tessera
