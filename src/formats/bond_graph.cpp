#include "src/formats/bond_graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace tessera {

std::vector<NearPair> pairs_within(int max_bonds, int atoms, std::span<const std::array<int, 2>> bonds,
                                   const Place& place) {
  std::vector<std::vector<int>> neighbours(atoms);
  for (const auto [a, b] : bonds) {
    neighbours[a].push_back(b);
    neighbours[b].push_back(a);
  }
  for (std::vector<int>& list : neighbours) {
    std::ranges::sort(list);
    list.erase(std::ranges::unique(list).begin(), list.end());
  }

  struct Reached {
    int atom, bonds;
  };
  std::vector<NearPair> pairs;
  std::vector<Reached> queue;
  std::vector<int> last_reached_from(atoms, -1);
  for (int origin = 0; origin < atoms; ++origin) {
    queue.assign(1, {origin, 0});
    last_reached_from[origin] = origin;
    for (std::size_t next = 0; next < queue.size() && queue[next].bonds < max_bonds; ++next) {
      const Reached from = queue[next];
      for (const int atom : neighbours[from.atom]) {
        if (std::exchange(last_reached_from[atom], origin) == origin) continue;
        if (queue.size() > max_excluded_per_atom) {
          place.fail(fmt::format("atom {} has more than {} atoms within {} bonds", origin + 1, max_excluded_per_atom,
                                 max_bonds));
        }
        queue.push_back({atom, from.bonds + 1});
        if (origin < atom) pairs.push_back({{origin, atom}, from.bonds + 1});
      }
    }
  }
  return pairs;
}

}  // namespace tessera
