#include "domain/mesh/two_level/rounds.hpp"

#include <algorithm>
#include <span>

#include "domain/mesh/mesh_routes.hpp"
#include "domain/mesh/two_level/levels.hpp"
#include "domain/mesh/two_level/stencil.hpp"

namespace tessera::two_level {
namespace {

using Boxes = std::vector<MeshWindow>;

MeshWindow whole(const Int3& size) { return {size, {0, 0, 0}, size}; }

template <class Change>
Boxes changed(Boxes boxes, Change change) {
  std::ranges::transform(boxes, boxes.begin(), change);
  return boxes;
}

MeshWindow hull(std::span<const MeshWindow> boxes) {
  MeshWindow result{boxes[0].size, {0, 0, 0}, {0, 0, 0}};
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<bool> used(result.size[axis]);
    for (const MeshWindow& box : boxes) {
      for (int i = 0; i < box.extent[axis]; ++i) used[box.global(axis, i)] = true;
    }
    if (std::ranges::count(used, true) == 0) continue;
    const Slab range = cyclic_hull(used);
    result.origin[axis] = range.first;
    result.extent[axis] = range.count;
  }
  return result;
}

/// For each rank, its slab of the hull of its node's boxes.
Boxes slabs_of_nodes(const Boxes& boxes, int ranks_per_node) {
  Boxes slabs;
  for (std::size_t first = 0; first < boxes.size(); first += ranks_per_node) {
    MeshWindow box = hull(std::span(boxes).subspan(first, ranks_per_node));
    for (int place = 0; place < ranks_per_node; ++place) {
      const Slab rows = slab_of(box.size.y, place, ranks_per_node);
      box.origin.y = rows.first;
      box.extent.y = rows.count;
      slabs.push_back(box);
    }
  }
  return slabs;
}

std::vector<int> every(int step, int first, int count) {
  std::vector<int> ranks(count);
  for (int k = 0; k < count; ++k) ranks[k] = first + k * step;
  return ranks;
}

}  // namespace

MeshWindow top_box(const MeshWindow& box) {
  MeshWindow top{};
  for (int axis = 0; axis < 3; ++axis) {
    const int start = box.origin[axis] + box.size[axis];  // a period on, to keep what follows positive
    const int first = divide_up(start - filter_reach, coarsening),
              last = (start + box.extent[axis] - 1 + filter_reach) / coarsening;
    top.size[axis] = box.size[axis] / coarsening;
    top.origin[axis] = first % top.size[axis];
    top.extent[axis] = box.extent[axis] > 0 ? std::min(last - first + 1, top.size[axis]) : 0;
  }
  return top;
}

std::vector<RoundPlan> plan_rounds(const Boxes& windows, const Int3& reach, int rank, int ranks_per_node) {
  const int ranks = static_cast<int>(windows.size()), nodes = ranks / ranks_per_node, place = rank % ranks_per_node;
  const Boxes needed = changed(windows, [&](const MeshWindow& window) { return surroundings(window, reach); });
  const Boxes whole_top(ranks, whole(top_box(windows[0]).size));
  if (nodes == 1 || ranks_per_node == 1) {
    return {{every(1, 0, ranks), windows, needed, changed(windows, top_box), whole_top}};
  }
  const Boxes partial = slabs_of_nodes(windows, ranks_per_node), summed = slabs_of_nodes(needed, ranks_per_node);
  const Boxes top_partial = changed(partial, top_box),
              top_summed = changed(top_partial, [](const MeshWindow&box) {
                return MeshWindow{box.size, {0, box.origin.y, 0}, {box.size.x, box.extent.y, box.size.z}};
              });
  const std::vector<int> node = every(1, rank - place, ranks_per_node);
  return {{node, windows, partial, {}, {}},
          {every(ranks_per_node, place, nodes), partial, summed, top_partial, top_summed},
          {node, summed, needed, top_summed, whole_top}};
}

}  // namespace tessera::two_level
