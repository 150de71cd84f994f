#include "src/engine/clients/pull/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "core/error.hpp"
#include "core/geometry/free_axes.hpp"

namespace tessera {
namespace {

/// A group without mass is weighted equally.
std::vector<double> group_weights(const Problem& problem, std::span<const int> group, bool by_mass) {
  std::vector<double> weights;
  for (const int atom : group) weights.push_back(by_mass ? client_mass(problem, atom) : 0);
  if (std::ranges::max(weights) == 0) std::ranges::fill(weights, 1);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight *= pull_group_weight / total;
  return weights;
}

/// The middle of the widest gap between points on a circle of length one.
double widest_gap(std::vector<double> points) {
  for (double& point : points) point -= std::floor(point);
  std::ranges::sort(points);
  points.push_back(points.front() + 1);
  std::size_t widest = 1;
  for (std::size_t k = 2; k < points.size(); ++k) {
    if (points[k] - points[k - 1] > points[widest] - points[widest - 1]) widest = k;
  }
  return (points[widest] + points[widest - 1]) / 2;
}

/// The images that bring a group's whole molecules together: along each edge, the cell is cut where it has fewest of
/// them. Positions are never wrapped, so the same images hold the group together for the rest of the run.
std::vector<Int3> group_images(const Problem& problem, std::span<const int> group, const Cell& cell,
                               std::span<const Double3> positions) {
  struct Part {
    Double3 sum{};  // of fractions
    int atoms = 0;
    double centre(int axis) const { return sum[axis] / atoms; }
  };
  const Cell inverse = cell.inverse();
  std::map<int, Part> parts;
  for (const int atom : group) {
    Part& part = parts[problem.model.molecule_of_atom[atom]];
    part.sum += inverse(positions[atom]);
    ++part.atoms;
  }
  std::vector<Int3> images(group.size());
  for (int axis = 0; axis < 3; ++axis) {
    if (!problem.physics.boundaries.periodic[axis]) continue;
    std::vector<double> centres;
    for (const auto& [molecule, part] : parts) centres.push_back(part.centre(axis));
    const double cut = widest_gap(std::move(centres));
    for (std::size_t k = 0; k < group.size(); ++k) {
      const double centre = parts.at(problem.model.molecule_of_atom[group[k]]).centre(axis);
      images[k][axis] = -static_cast<std::int32_t>(std::floor(centre - cut));
    }
  }
  return images;
}

std::vector<Double3> gathered(const Problem& problem, std::span<const int> group, const Cell& cell,
                              std::span<const Double3> positions) {
  const std::vector<Int3> images = group_images(problem, group, cell, positions);
  std::vector<Double3> chosen;
  for (std::size_t k = 0; k < group.size(); ++k)
    chosen.push_back(positions[group[k]] + cell(vec_cast<double>(images[k])));
  return chosen;
}

std::vector<Double3> reference_positions(const Problem& problem, const PullRequest& request) {
  const ClientSetup& setup = *problem.clients;
  const std::vector<int>& group = request.groups.front();
  if (request.reference.empty()) return gathered(problem, group, problem.initial.cell, setup.start);
  Coordinates file = std::move(Start(request.reference, {1, 1, 1}).coordinates());
  if (file.positions.size() != setup.start.size()) {
    if (file.positions.size() == group.size()) return file.positions;
    throw InputError(fmt::format("{} has {} atoms, and must have the group's {} or the system's {}",
                                 request.reference.string(), file.positions.size(), group.size(), setup.start.size()));
  }
  constexpr Double3 boundless{1e7, 1e7, 1e7};
  const Boundaries& boundaries = problem.physics.boundaries;
  const Cell cell = file.cell && boundaries.any_periodic() ? reduced(boundaries.with_open_edges(*file.cell, boundless))
                                                           : Cell{boundless.x, 0, boundless.y, 0, 0, boundless.z};
  make_molecules_whole(setup.system, cell, file.positions);
  return gathered(problem, group, cell, file.positions);
}

void set_reference(std::span<const Double3> positions, PullModel& model) {
  Double3 offset{};  // of the centre from the first atom
  for (std::size_t k = 0; k < positions.size(); ++k) {
    offset += (model.atoms[k].weight / pull_group_weight) * (positions[k] - positions[0]);
  }
  for (std::size_t k = 0; k < positions.size(); ++k) {
    PullAtom& atom = model.atoms[k];
    atom.reference = positions[k] - positions[0] - offset;
    model.rule.reference_moment += atom.weight * norm2(atom.reference);
  }
}

/// Moves each group to within half a cell of the group before it, along the edges that steps will not wrap by.
void choose_leaning_images(const Problem& problem, const PullRequest& request, PullModel& model) {
  const Cell& cell = problem.initial.cell;
  const Vec3<bool>& periodic = problem.physics.boundaries.periodic;
  const Cell lattice = without_open_images(cell, {!periodic.x, !periodic.y, !periodic.z});
  Double3 previous = model.rule.point;
  for (int number = model.rule.has_point ? 1 : 0; number < model.rule.groups; ++number) {
    const std::vector<int>& group = request.groups[number];
    const std::span atoms = std::span(model.atoms).subspan(model.rule.first_atom[number], group.size());
    Double3 centre{};
    for (std::size_t k = 0; k < group.size(); ++k) {
      const Double3 position = problem.clients->start[group[k]] + cell(vec_cast<double>(atoms[k].image));
      centre += (atoms[k].weight / pull_group_weight) * position;
    }
    Double3 edges{};
    if (number > 0) {
      edges.z = std::round((centre.z - previous.z) / lattice.cz);
      edges.y = std::round((centre.y - previous.y - edges.z * lattice.cy) / lattice.by);
    }
    for (PullAtom& atom : atoms) atom.image -= vec_cast<int>(edges);
    previous = centre - cell(edges);
  }
}

}  // namespace

PullModel make_pull_model(const Problem& problem, const PullRequest& request) {
  PullModel model{request.rule};
  model.rule.groups = static_cast<int>(request.groups.size());
  for (int number = model.rule.has_point ? 1 : 0; number < model.rule.groups; ++number) {
    const std::vector<int>& group = request.groups[number];
    const std::vector<double> weights = group_weights(problem, group, request.by_mass);
    const std::vector<Int3> images = group_images(problem, group, problem.initial.cell, problem.clients->start);
    model.rule.first_atom[number] = static_cast<int>(model.atoms.size());
    for (std::size_t k = 0; k < group.size(); ++k) model.atoms.push_back({weights[k], {}, images[k], number});
  }
  if (model.rule.kind == PullKind::rmsd) {
    set_reference(reference_positions(problem, request), model);
  } else if (has_leaning_edge(problem.initial.cell, model.rule.axes)) {
    choose_leaning_images(problem, request, model);
  }
  return model;
}

}  // namespace tessera
