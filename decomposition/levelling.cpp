#include "decomposition/levelling.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <vector>

namespace tessera {
namespace {

// As fractions of the mean load. Smaller gains are not worth a more ragged border, and the limit ends the search.
constexpr double tolerated = 0.04, least_gain = 0.005;

class Leveller {
 public:
  Leveller(const PatchGrid& grid, std::span<const std::int64_t> work, int ranks, std::span<std::int32_t> owner)
      : grid_(grid), work_(work), owner_(owner), load_(ranks), patches_(ranks) {
    for (int patch = 0; patch < grid.count(); ++patch) {
      load_[owner[patch]] += work[patch];
      patches_[owner[patch]].push_back(patch);
    }
    mean_ = std::accumulate(load_.begin(), load_.end(), 0.0) / ranks;
  }

  void run() {
    const auto rank_at = [&](auto position) { return static_cast<int>(position - load_.begin()); };
    while (trade(rank_at(std::ranges::max_element(load_))) || trade(rank_at(std::ranges::min_element(load_)))) {
    }
  }

 private:
  static constexpr int nothing = -1;

  /// The patches on either side of a border between two ranks.
  struct Border {
    std::set<int> own{nothing}, other{nothing};
  };

  std::map<int, Border> borders_of(int rank) const {
    std::map<int, Border> borders;
    for (const int patch : patches_[rank]) {
      for (int n = 1 - shell_size; n < shell_size; ++n) {
        const int neighbour = grid_.index(grid_.coordinates(patch) + shell_offset(n));
        if (owner_[neighbour] == rank) continue;
        borders[owner_[neighbour]].own.insert(patch);
        borders[owner_[neighbour]].other.insert(neighbour);
      }
    }
    return borders;
  }

  /// Makes the trade that brings the rank's load nearest to a neighbour's. Returns whether there was one.
  bool trade(int rank) {
    if (std::abs(static_cast<double>(load_[rank]) - mean_) <= tolerated * mean_) return false;
    const auto work = [&](int patch) { return patch == nothing ? 0 : work_[patch]; };
    auto best_gain = static_cast<std::int64_t>(least_gain * mean_);
    int partner = nothing, given = nothing, taken = nothing;
    for (const auto& [neighbour, border] : borders_of(rank)) {
      const std::int64_t excess = load_[rank] - load_[neighbour];
      for (const int own : border.own) {
        for (const int other : border.other) {
          const std::int64_t gain = (std::abs(excess) - std::abs(excess - 2 * (work(own) - work(other)))) / 2;
          if (gain <= best_gain) continue;
          best_gain = gain;
          partner = neighbour;
          given = own;
          taken = other;
        }
      }
    }
    move(given, partner);
    move(taken, rank);
    return partner != nothing;
  }

  void move(int patch, int rank) {
    if (patch == nothing) return;
    load_[owner_[patch]] -= work_[patch];
    std::erase(patches_[owner_[patch]], patch);
    owner_[patch] = rank;
    load_[rank] += work_[patch];
    patches_[rank].push_back(patch);
  }

  PatchGrid grid_;
  std::span<const std::int64_t> work_;
  std::span<std::int32_t> owner_;
  std::vector<std::int64_t> load_;
  std::vector<std::vector<int>> patches_;
  double mean_ = 0;
};

}  // namespace

void level_loads(const PatchGrid& grid, std::span<const std::int64_t> work, int ranks, std::span<std::int32_t> owner) {
  Leveller(grid, work, ranks, owner).run();
}

}  // namespace tessera
