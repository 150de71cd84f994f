#include "decomposition/ownership.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "decomposition/levelling.hpp"

namespace tessera {
namespace {

class Bisection {
 public:
  Bisection(const PatchGrid& grid, std::span<const std::int64_t> work, int ranks_per_slab)
      : grid_(grid), work_(work), ranks_per_slab_(ranks_per_slab), owner_(work.size()) {}

  void split(std::span<std::int32_t> patches, int first_rank, int ranks) {
    if (ranks == 1 || patches.empty()) {
      for (const int patch : patches) owner_[patch] = first_rank;
      return;
    }
    const int slabs = ranks / ranks_per_slab_;
    const int axis = slabs > 1 ? 0 : longest_axis(patches);
    const int lower_ranks = slabs > 1 ? slabs / 2 * ranks_per_slab_ : ranks / 2;
    std::ranges::sort(patches, {}, [&](int patch) {
      const Int3 at = grid_.coordinates(patch);
      return std::tuple(at[axis], at[(axis + 1) % 3], at[(axis + 2) % 3]);
    });
    double wanted = 0;
    for (const int patch : patches) wanted += static_cast<double>(work_[patch]) * lower_ranks / ranks;
    std::size_t cut = 0;
    for (; cut < patches.size() && 2 * wanted > static_cast<double>(work_[patches[cut]]); ++cut) {
      wanted -= static_cast<double>(work_[patches[cut]]);
    }
    split(patches.first(cut), first_rank, lower_ranks);
    split(patches.subspan(cut), first_rank + lower_ranks, ranks - lower_ranks);
  }

  std::vector<std::int32_t> take_owners() { return std::move(owner_); }

 private:
  /// By the spread of the work, so that vacuum does not count as length.
  int longest_axis(std::span<const std::int32_t> patches) const {
    double total = 0;
    Double3 sum{}, squares{};
    for (const int patch : patches) {
      const Double3 at = vec_cast<double>(grid_.coordinates(patch));
      const auto weight = static_cast<double>(work_[patch]);
      total += weight;
      sum += weight * at;
      squares += weight * Double3{at.x * at.x, at.y * at.y, at.z * at.z};
    }
    const auto spread = [&](int axis) { return squares[axis] * total - sum[axis] * sum[axis]; };
    // Near ties go to the earlier axis, so that noise in the work does not swap whole regions.
    int longest = 0;
    for (int axis = 1; axis < 3; ++axis) {
      if (spread(axis) > 1.1 * spread(longest)) longest = axis;
    }
    return longest;
  }

  PatchGrid grid_;
  std::span<const std::int64_t> work_;
  int ranks_per_slab_;
  std::vector<std::int32_t> owner_;
};

}  // namespace

std::vector<std::int32_t> assign_patches(const PatchGrid& grid, std::span<const std::int64_t> work, int ranks,
                                         int ranks_per_node) {
  constexpr int least_layers = 3;  // of patches in a slab
  const bool in_slabs = ranks_per_node > 0 && ranks / ranks_per_node * least_layers <= grid.size.x;
  std::vector<std::int32_t> patches(work.size());
  std::iota(patches.begin(), patches.end(), 0);
  Bisection bisection(grid, work, in_slabs ? ranks_per_node : ranks);
  bisection.split(patches, 0, ranks);
  std::vector<std::int32_t> owner = bisection.take_owners();
  level_loads(grid, work, ranks, owner);
  return owner;
}

std::int64_t greatest_load(std::span<const std::int32_t> owner, std::span<const std::int64_t> work, int ranks) {
  std::vector<std::int64_t> load(ranks);
  for (std::size_t patch = 0; patch < owner.size(); ++patch) load[owner[patch]] += work[patch];
  return std::ranges::max(load);
}

Partition::Partition(const PatchGrid& patch_grid, std::vector<std::int32_t> owners, int rank, int ranks)
    : grid(patch_grid), owner(std::move(owners)), address(owner.size()), patches_of_rank(ranks) {
  std::vector<bool> on_boundary(owner.size());
  std::vector<std::pair<std::int32_t, std::int32_t>> imported, exported;  // peer, global patch
  for (int patch = 0; patch < grid.count(); ++patch) {
    for (int n = 1; n < shell_size; ++n) {
      const int neighbour = grid.index(grid.coordinates(patch) + shell_offset(n));
      if (owner[neighbour] == owner[patch]) continue;
      on_boundary[patch] = true;
      if (owner[patch] == rank) imported.emplace_back(owner[neighbour], neighbour);
      if (owner[neighbour] == rank) exported.emplace_back(owner[patch], neighbour);
    }
  }
  for (const bool boundary : {false, true}) {
    for (int patch = 0; patch < grid.count(); ++patch) {
      if (on_boundary[patch] != boundary) continue;
      address[patch] = {owner[patch], patches_of_rank[owner[patch]]++};
      if (owner[patch] == rank) local.push_back(patch);
    }
    (boundary ? owned : interior) = patches_of_rank[rank];
  }
  for (auto* links : {&imported, &exported}) {
    std::ranges::sort(*links);
    links->erase(std::unique(links->begin(), links->end()), links->end());
  }
  for (const auto& [peer, patch] : imported) local.push_back(patch);
  for (const auto& [peer, patch] : exported) exports.push_back({peer, address[patch].slot});
}

}  // namespace tessera
