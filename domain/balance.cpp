#include "domain/balance.hpp"

#include <algorithm>
#include <limits>

#include "decomposition/records.hpp"

namespace tessera {

std::vector<std::int64_t> work_of_patches(std::span<const std::int32_t> list_entries,
                                          std::span<const std::int32_t> first) {
  // Costs relative to one pair-list entry, from rough instruction counts. An atom's is for spreading its charge,
  // gathering its force and integrating it.
  constexpr std::int64_t per_patch = 10, per_atom = 12, per_tuple = 1;
  const std::size_t patches = list_entries.size();
  std::vector<std::int64_t> work(patches);
  for (std::size_t patch = 0; patch < patches; ++patch) {
    work[patch] = per_patch + list_entries[patch];
    for (std::size_t kind = 0; (kind + 1) * patches < first.size(); ++kind) {
      const std::size_t segment = kind * patches + patch;
      work[patch] += (kind == 0 ? per_atom : per_tuple) * (first[segment + 1] - first[segment]);
    }
  }
  return work;
}

std::optional<std::vector<std::int32_t>> better_assignment(const World& world, int ranks_per_node,
                                                           const Partition& present,
                                                           std::span<const std::int64_t> work_of_owned) {
  constexpr double least_gain = 1.02;
  std::vector<std::int64_t> work(present.grid.count());
  for (int patch = 0; patch < present.owned; ++patch) work[present.local[patch]] = work_of_owned[patch];
  world.reduce(work, Reduction::sum);
  std::vector<std::int32_t> owner = assign_patches(present.grid, work, world.size(), ranks_per_node);
  const auto load = [&](std::span<const std::int32_t> owners) {
    return static_cast<double>(greatest_load(owners, work, world.size()));
  };
  if (load(present.owner) < least_gain * load(owner)) return std::nullopt;
  return owner;
}

PatchCounts count_patches(const World& world, std::span<const std::int32_t> first_atom) {
  std::int32_t least = std::numeric_limits<std::int32_t>::max(), most = 0;
  for (std::size_t patch = 1; patch < first_atom.size(); ++patch) {
    least = std::min(least, first_atom[patch] - first_atom[patch - 1]);
    most = std::max(most, first_atom[patch] - first_atom[patch - 1]);
  }
  return {world.reduce(first_atom.back(), Reduction::sum),
          static_cast<std::int32_t>(world.reduce(least, Reduction::min)),
          static_cast<std::int32_t>(world.reduce(most, Reduction::max))};
}

}  // namespace tessera
