#include "domain/atoms/store.hpp"

#include <unordered_map>

namespace tessera {

std::vector<Patch> make_patches(const Partition& partition) {
  std::unordered_map<std::int32_t, std::int32_t> local_number;
  for (int patch = 0; patch < std::ssize(partition.local); ++patch) local_number[partition.local[patch]] = patch;
  const PatchGrid& grid = partition.grid;
  std::vector<Patch> patches(partition.owned);
  for (int number = 0; number < partition.owned; ++number) {
    Patch& patch = patches[number];
    patch.at = grid.coordinates(partition.local[number]);
    patch.centre = wrapped(grid.centre(patch.at));
    for (int n = 0; n < shell_size; ++n) patch.shell[n] = local_number.at(grid.index(patch.at + shell_offset(n)));
  }
  return patches;
}

}  // namespace tessera
