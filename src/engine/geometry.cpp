#include "src/engine/geometry.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/splitting.hpp"
#include "decomposition/patch_grid.hpp"
#include "src/engine/state_sections.hpp"

namespace tessera {

bool Geometry::patches_are_thick_enough() const {
  const Double3 height = heights(cell);
  const Int3& n = layout.patches;
  return std::min({height.x / n.x, height.y / n.y, height.z / n.z}) >= least_patch_height();
}

Enclosure Geometry::enclosure(const Interactions& interactions, double dt) const {
  constexpr double margin = 0.5, fastest = 5;  // nm and nm/ps
  return {.every_pair = interactions.electrostatics == Electrostatics::direct,
          .list_radius = layout.list_radius,
          .least_patch = least_patch_height(),
          .spread = margin + 2 * fastest * dt * layout.rebuild_interval};
}

void Geometry::divide(const Interactions& interactions, std::int64_t atoms) {
  const Double3 edges = diagonal(cell);
  for (int axis = 0; axis < 3; ++axis) {
    if (edges[axis] < 2 * interactions.cutoff) {
      throw InputError(fmt::format("the cutoff of {:g} nm is more than half of the cell's {:g} nm along {}",
                                   interactions.cutoff, edges[axis], "xyz"[axis]));
    }
    if (edges[axis] > longest_edge) {
      throw InputError(fmt::format("the atoms need a cell of {:g} nm along {}, and the most is {:g} nm", edges[axis],
                                   "xyz"[axis], longest_edge));
    }
  }
  layout.patches = choose_patch_grid(cell, least_patch_height(), atoms).size;
  if (interactions.electrostatics == Electrostatics::ewald) {
    layout.mesh = choose_mesh(cell, choose_splitting(interactions).spacing);
  }
}

void Geometry::save(Sections& sections) const {
  sections.put(section::cell, cell);
  sections.put(section::patches, layout.patches);
  sections.put(section::mesh, layout.mesh);
  sections.put(section::distributed_mesh, layout.distributed_mesh);
  sections.put(section::list_radius, layout.list_radius);
  sections.put(section::rebuild_interval, layout.rebuild_interval);
  sections.put(section::group_reach, group_reach);
}

Geometry Geometry::restore(const Sections& sections) {
  return {.cell = sections.get<Cell>(section::cell),
          .layout = {.patches = sections.get<Int3>(section::patches),
                     .mesh = sections.get<Int3>(section::mesh),
                     .distributed_mesh = sections.get<bool>(section::distributed_mesh),
                     .list_radius = sections.get<double>(section::list_radius),
                     .rebuild_interval = sections.get<int>(section::rebuild_interval)},
          .group_reach = sections.get<double>(section::group_reach)};
}

}  // namespace tessera
