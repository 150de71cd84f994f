#include "domain/mesh/two_level/box_routes.hpp"

#include <array>

namespace tessera::two_level {
namespace {

/// Along each axis, the points of the source that the target holds too.
std::array<std::vector<int>, 3> shared_points(const MeshWindow& source, const MeshWindow& target) {
  std::array<std::vector<int>, 3> points;
  for (int axis = 0; axis < 3; ++axis) {
    for (int i = 0; i < source.extent[axis]; ++i) {
      if (target.local(axis, source.global(axis, i)) < target.extent[axis]) points[axis].push_back(i);
    }
  }
  return points;
}

/// Makes room for an overlap at the end of a message, and keeps that aligned for any kind of value.
Overlap append(int rank, const std::array<std::vector<int>, 3>& points, int value_bytes, std::int64_t& message_bytes) {
  const Int3 count = vec_cast<int>(Vec3<std::size_t>{points[0].size(), points[1].size(), points[2].size()});
  const Overlap overlap{rank, static_cast<std::int32_t>(message_bytes / value_bytes), count, {}};
  constexpr std::int64_t alignment = sizeof(std::int64_t);
  message_bytes += divide_up(product(count) * value_bytes, alignment) * alignment;
  return overlap;
}

}  // namespace

BoxRoutes route_boxes(std::span<const MeshWindow> sources, std::span<const MeshWindow> targets,
                      std::span<const int> partners, int rank, int value_bytes, MessageSizes& sizes) {
  BoxRoutes routes;
  for (const int partner : partners) {
    const auto points = shared_points(sources[rank], targets[partner]);
    Overlap overlap = append(partner, points, value_bytes, sizes.send[partner]);
    if (product(overlap.count) == 0) continue;
    for (int axis = 0; axis < 3; ++axis) {
      overlap.table[axis] = static_cast<int>(routes.tables.size());
      routes.tables.insert(routes.tables.end(), points[axis].begin(), points[axis].end());
    }
    routes.sent.push_back(overlap);
    routes.first_sent.push_back(routes.first_sent.back() + static_cast<int>(product(overlap.count)));
  }
  const MeshWindow& target = targets[rank];
  for (const int partner : partners) {
    const auto points = shared_points(sources[partner], target);
    Overlap overlap = append(partner, points, value_bytes, sizes.receive[partner]);
    if (product(overlap.count) == 0) continue;
    for (int axis = 0; axis < 3; ++axis) {
      overlap.table[axis] = static_cast<int>(routes.tables.size());
      std::vector<int> place_of(target.size[axis], -1);
      for (int place = 0; const int point : points[axis]) place_of[sources[partner].global(axis, point)] = place++;
      for (int i = 0; i < target.extent[axis]; ++i) routes.tables.push_back(place_of[target.global(axis, i)]);
    }
    routes.received.push_back(overlap);
  }
  return routes;
}

}  // namespace tessera::two_level
