#include "domain/mesh/mesh_routes.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/model/list_buffer.hpp"
#include "core/numeric/complex.hpp"

namespace tessera {
namespace {

/// The shortest cyclic range that covers every index in use. Requires that there is one.
Slab cyclic_hull(const std::vector<bool>& used) {
  const int size = static_cast<int>(used.size());
  Slab hull{0, size};
  for (int i = 0, gap = 0; i < 2 * size; ++i) {
    gap = used[i % size] ? 0 : gap + 1;
    if (size - gap < hull.count) hull = {(i + 1) % size, size - gap};
  }
  return hull;
}

/// Calls visit(plane of the slab, plane of the window) for the planes that they share, in the order of messages.
template <class Visit>
void for_shared_planes(const MeshWindow& window, const Slab& slab, Visit visit) {
  for (int x = 0; x < slab.count; ++x) {
    if (const int plane = window.local(0, slab.first + x); plane < window.extent.x) visit(x, plane);
  }
}

/// How far outside its patch an atom may lie, in mesh points.
Double3 window_margin(const Cell& cell, const Int3& mesh, const PatchGrid& grid, double cutoff) {
  // A patch is thicker than the cutoff by twice the reach of a group, and groups move between migrations.
  constexpr double least_margin = 0.55;  // nm
  const Double3 height = heights(cell);
  const double thinnest = std::min({height.x / grid.size.x, height.y / grid.size.y, height.z / grid.size.z});
  const double margin = std::max(least_margin, (thinnest - cutoff) / 2 + greatest_travel);
  return {margin * mesh.x / height.x, margin * mesh.y / height.y, margin * mesh.z / height.z};
}

std::vector<MeshWindow> enclose_patches(const Int3& mesh, int width, const Double3& margin, const PatchGrid& grid,
                                        std::span<const std::int32_t> owner_of_patch, int ranks) {
  std::vector<std::array<std::vector<bool>, 3>> used(ranks);
  for (int patch = 0; patch < grid.count(); ++patch) {
    const Int3 at = grid.coordinates(patch);
    for (int axis = 0; axis < 3; ++axis) {
      std::vector<bool>& layers = used[owner_of_patch[patch]][axis];
      layers.resize(grid.size[axis]);
      layers[at[axis]] = true;
    }
  }
  std::vector<MeshWindow> windows(ranks, {mesh, {0, 0, 0}, {0, 0, 0}});
  for (int rank = 0; rank < ranks; ++rank) {
    for (int axis = 0; axis < 3 && !used[rank][axis].empty(); ++axis) {
      const Slab hull = cyclic_hull(used[rank][axis]);
      const double per_patch = static_cast<double>(mesh[axis]) / grid.size[axis];
      const int low = static_cast<int>(std::floor(hull.first * per_patch - margin[axis]));
      const int high = static_cast<int>(std::floor((hull.first + hull.count) * per_patch + margin[axis])) + width;
      const int spare = axis > 0 ? (high - low) % 2 : 0;  // even sides give a plane a multiple of four points
      windows[rank].extent[axis] = std::min(high - low + spare, mesh[axis]);
      windows[rank].origin[axis] = high - low < mesh[axis] ? PatchGrid::wrap(low, mesh[axis]) : 0;
    }
  }
  return windows;
}

}  // namespace

Slab slab_of(int size, int rank, int ranks) {
  const int first = size * rank / ranks;
  return {first, size * (rank + 1) / ranks - first};
}

Routing<Route> route_transposition(int axis, int length, int groups, int depth, int ranks) {
  Routing<Route> routing;
  for (int rank = 0; rank < ranks; ++rank) {
    const Slab slab = slab_of(length, rank, ranks);
    routing.bytes.push_back(std::int64_t{sizeof(Complex)} * groups * slab.count * depth);
    for (int row = 0; row < slab.count; ++row) {
      const int sent = row * (axis == 1 ? depth : groups * depth);
      routing.entries.push_back({rank, sent, axis == 1 ? slab.count * depth : depth});
    }
  }
  return routing;
}

std::optional<std::vector<MeshWindow>> FittedWindows::refit(const MeshView& mesh, const Cell& cell, double cutoff,
                                                            const PatchGrid& grid,
                                                            std::span<const std::int32_t> owner_of_patch, int ranks) {
  const Double3 margin = window_margin(cell, mesh.window.size, grid, cutoff);
  const bool fits = margin.x <= margin_.x && margin.y <= margin_.y && margin.z <= margin_.z;
  if (fits && grid.size == patches_ && std::ranges::equal(owner_of_patch, owners_)) return std::nullopt;
  margin_ = 1.1 * margin;
  patches_ = grid.size;
  owners_.assign(owner_of_patch.begin(), owner_of_patch.end());
  return enclose_patches(mesh.window.size, mesh.width(), margin_, grid, owners_, ranks);
}

Routing<Route> route_window(const MeshWindow& window, int ranks) {
  Routing<Route> routing;
  routing.entries.resize(window.extent.x);
  for (int rank = 0; rank < ranks; ++rank) {
    int sent = 0;
    for_shared_planes(window, slab_of(window.size.x, rank, ranks), [&](int /*x*/, int plane) {
      routing.entries[plane] = {rank, sent, 0};
      sent += window.extent.y * window.extent.z;
    });
    routing.bytes.push_back(std::int64_t{sizeof(float)} * sent);
  }
  return routing;
}

SlabRouting route_slab(std::span<const MeshWindow> windows, int rank) {
  const int ranks = static_cast<int>(windows.size());
  const Int3 size = windows[0].size;
  const Slab slab = slab_of(size.x, rank, ranks);
  std::vector<std::vector<Run>> runs_of_line(static_cast<std::size_t>(slab.count) * size.y);
  SlabRouting routing;
  for (int peer = 0; peer < ranks; ++peer) {
    const MeshWindow& window = windows[peer];
    int sent = 0;
    for_shared_planes(window, slab, [&](int x, int /*plane*/) {
      for (int y = 0; y < window.extent.y; ++y, sent += window.extent.z) {
        runs_of_line[x * size.y + PatchGrid::wrap(window.origin.y + y, size.y)].push_back(
            {peer, sent, static_cast<std::int16_t>(window.origin.z), static_cast<std::int16_t>(window.extent.z)});
      }
    });
    routing.bytes.push_back(std::int64_t{sizeof(float)} * sent);
  }
  routing.first_run.push_back(0);
  for (const std::vector<Run>& runs : runs_of_line) {
    routing.entries.insert(routing.entries.end(), runs.begin(), runs.end());
    routing.first_run.push_back(static_cast<std::int32_t>(routing.entries.size()));
  }
  return routing;
}

}  // namespace tessera
