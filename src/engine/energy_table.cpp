#include "src/engine/energy_table.hpp"

#include <fmt/core.h>

#include <array>
#include <string_view>
#include <utility>
#include <vector>

namespace tessera {
namespace {

constexpr std::array<std::string_view, hippo::part::count> hippo_columns = {
    "hippo_permanent_electrostatics", "hippo_polarization", "hippo_repulsion", "hippo_dispersion",
    "hippo_charge_transfer"};

/// The columns after the step and the time.
std::vector<std::pair<std::string_view, double>> columns(const Problem& problem, const Observation& seen) {
  const double potential = seen.evaluation.potential();
  std::vector<std::pair<std::string_view, double>> all = {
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
    if (problem.has_term(index)) all.emplace_back(term::names.at(index), seen.evaluation.energy.at(index));
  }
  for (int part = 0; part < hippo::part::count && problem.has_term(term::hippo); ++part) {
    all.emplace_back(hippo_columns.at(part), seen.evaluation.hippo_parts.at(part));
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
