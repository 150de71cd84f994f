#include "cpu/pairs/cluster_order.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "cpu/pairs/box.hpp"

namespace tessera::cpu {
namespace {

/// What is sorted: a rank in the upper half, and in the lower the atom's place in its patch, which breaks ties.
using Key = std::uint64_t;

std::uint32_t place_of(Key key) { return static_cast<std::uint32_t>(key); }
Key with_rank(Key key, std::uint32_t rank) { return Key{rank} << 32 | place_of(key); }

/// Halves the atoms along their longest extent until clusters remain.
void bisect(std::span<Key> keys, std::span<const Float3> positions) {
  const int clusters = divide_up(static_cast<int>(keys.size()), cluster_size);
  if (clusters <= 1) return;
  Box<float> box = box_at(positions[place_of(keys[0])]);
  for (const Key key : keys) box.include(positions[place_of(key)]);
  const Float3 size = box.high - box.low;
  const int axis = size.x >= greater(size.y, size.z) ? 0 : size.y >= size.z ? 1 : 2;
  // The bits of floats that are not negative rise with their values.
  for (Key& key : keys) {
    key = with_rank(key, std::bit_cast<std::uint32_t>(positions[place_of(key)][axis] - box.low[axis]));
  }
  const int lower = clusters / 2 * cluster_size;
  std::ranges::nth_element(keys, keys.begin() + lower);
  bisect(keys.first(lower), positions);
  bisect(keys.subspan(lower), positions);
}

void order_patch(const ForceInputs& inputs, int first_atom, const Fraction& centre, std::span<Slot> slots) {
  std::vector<Float3> positions(slots.size());
  std::vector<Key> keys(slots.size());
  for (std::size_t place = 0; place < slots.size(); ++place) {
    positions[place] = inputs.matrices->separation(inputs.particle[first_atom + place].position, centre);
    keys[place] = place;
  }
  bisect(keys, positions);

  const auto lj_type = [&](Key key) {
    return static_cast<std::uint16_t>(inputs.species[inputs.identity[first_atom + place_of(key)].species].lj_type);
  };
  for (Key& key : keys) key = with_rank(key, ~std::uint32_t{lj_type(key)});
  for (std::size_t first = 0; first < keys.size(); first += cluster_size) {
    std::ranges::sort(std::span(keys).subspan(first, std::min<std::size_t>(cluster_size, keys.size() - first)));
  }
  std::ranges::transform(keys, slots.begin(), [&](Key key) {
    return Slot{first_atom + static_cast<int>(place_of(key)), {}, lj_type(key)};
  });
}

}  // namespace

ClusterOrder::ClusterOrder(const ForceInputs& inputs) : first_atom_(inputs.first_atom), slots_(inputs.atoms) {
  std::vector<std::optional<Int3>> coordinates;
  for (const Patch& patch : std::span(inputs.patch, inputs.patches)) {
    coordinates.resize(std::max<std::size_t>(coordinates.size(), std::ranges::max(patch.shell) + 1));
    for (int n = 0; n < shell_size; ++n) coordinates[patch.shell[n]] = patch.at + shell_offset(n);
  }
#pragma omp parallel for schedule(guided)
  for (int patch = 0; patch < static_cast<int>(coordinates.size()); ++patch) {
    if (!coordinates[patch]) continue;
    order_patch(inputs, first_atom_[patch], wrapped(inputs.grid.centre(*coordinates[patch])),
                std::span(slots_).subspan(first_atom_[patch], of(patch).size()));
  }
}

}  // namespace tessera::cpu
