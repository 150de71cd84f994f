// Finds molecules and joins those that the cell's faces cut.
#include <cmath>

#include "core/model/stages.hpp"

namespace tessera {
namespace {

/// Calls `visit(a, b)` for every link within a molecule. Those that may lie within a group come first.
template <class Visitor>
void for_each_link(const System& system, Visitor&& visit) {
  for (const System::Water& water : system.waters) {
    visit(water.atoms[0], water.atoms[1]);
    visit(water.atoms[0], water.atoms[2]);
  }
  for (const System::Constraint& constraint : system.constraints) visit(constraint.atoms[0], constraint.atoms[1]);
  for (const System::VirtualSite& site : system.sites) {
    visit(site.parents[0], site.atom);
    for (const int parent : {site.parents[1], site.parents[2]}) {
      if (parent >= 0) visit(site.parents[0], parent);
    }
  }
  for (const bool to_hydrogen : {true, false}) {
    for (const System::Bond& bond : system.bonds) {
      const auto [a, b] = bond.atoms;
      if ((system.atoms[a].hydrogen || system.atoms[b].hydrogen) == to_hydrogen) visit(a, b);
    }
  }
}

/// The lattice vector nearest to `d`, in a reduced cell.
Double3 nearest_lattice_vector(const Cell& cell, const Double3& d) {
  Double3 edges{0, 0, std::round(d.z / cell.cz)};
  edges.y = std::round((d.y - edges.z * cell.cy) / cell.by);
  edges.x = std::round((d.x - edges.z * cell.cx - edges.y * cell.bx) / cell.ax);
  Double3 best = cell(edges);
  if (2 * norm(d - best) <= std::min({cell.ax, cell.by, cell.cz})) return best;
  for (const double x : {0, -1, 1}) {
    for (const double y : {0, -1, 1}) {
      for (const double z : {0, -1, 1}) {
        const Double3 other = cell(edges + Double3{x, y, z});
        if (norm2(d - other) < norm2(d - best)) best = other;
      }
    }
  }
  return best;
}

}  // namespace

void compile::add_molecules(const System& system, Model& model) {
  Components components(system.atoms.size());
  for_each_link(system, [&](int a, int b) { components.join(a, b); });
  model.molecules = components.number(model.molecule_of_atom);
}

bool make_molecules_whole(const System& system, const Cell& cell, std::span<Double3> positions) {
  // A spanning forest that prefers early links leaves groups whole even in a molecule that has no end.
  compile::Components components(system.atoms.size());
  std::vector<std::array<int, 2>> forest, ring_closures;
  for_each_link(system, [&](int a, int b) { (components.join(a, b) ? forest : ring_closures).push_back({a, b}); });
  const compile::Buckets<int> neighbours(system.atoms.size(), [&](auto put) {
    for (const auto [a, b] : forest) {
      put(a, b);
      put(b, a);
    }
  });

  const Cell lattice = reduced(cell);
  const auto crossing = [&](int from, int to) {
    return nearest_lattice_vector(lattice, positions[to] - positions[from]);
  };
  std::vector<bool> placed(system.atoms.size());
  std::vector<int> pending;
  for (int first = 0; first < std::ssize(placed); ++first) {
    if (placed[first]) continue;
    placed[first] = true;
    for (pending.push_back(first); !pending.empty();) {
      const int from = pending.back();
      pending.pop_back();
      for (const int to : neighbours[from]) {
        if (placed[to]) continue;
        placed[to] = true;
        positions[to] -= crossing(from, to);
        pending.push_back(to);
      }
    }
  }
  return std::ranges::all_of(ring_closures, [&](auto link) { return crossing(link[0], link[1]) == Double3{}; });
}

}  // namespace tessera
