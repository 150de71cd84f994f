#include <vector>

#include "cpu/hippo/tiles.hpp"

namespace tessera::cpu {
namespace {

using hippo::TileEntry, hippo::tile_height;
static_assert(cluster_size == tile_height);

/// A cluster's atoms, in cutoffs.
class ClusterPositions {
 public:
  ClusterPositions(const Float3* position, int atoms) {
    for (int i = 0; i < tile_height; ++i) {
      const Float3 r = i < atoms ? position[i] : Float3{-far_away, 0, 0};
      x_[i] = r.x, y_[i] = r.y, z_[i] = r.z;
    }
  }

  unsigned within_cutoff(const Float3& r) const {
    constexpr unsigned bit[] = {1, 2, 4, 8, 16, 32, 64, 128};
    unsigned bits = 0;
#pragma omp simd reduction(| : bits)
    for (int i = 0; i < tile_height; ++i) {
      const float x = x_[i] - r.x, y = y_[i] - r.y, z = z_[i] - r.z;
      bits |= bit[i] & (x * x + y * y + z * z < 1 ? ~0U : 0U);
    }
    return bits;
  }

 private:
  float x_[tile_height], y_[tile_height], z_[tile_height];
};

/// Writes the list's clusters from `header` on, and their entries from `first` on.
void find_in_list(const PairList& list, int width, const std::vector<Float3>& position, hippo::TileCluster* header,
                  TileEntry* entries, std::int64_t first) {
  const std::uint16_t* row = list.rows.data();
  for (const Cluster& cluster : list.clusters) {
    const ClusterPositions own(&position[cluster.first_slot], cluster.atoms);
    int count = 0;
    for (int n = 0; n < cluster.masked_rows + cluster.lj_rows + cluster.plain_rows; ++n) {
      const bool masked = n < cluster.masked_rows;
      for (int lane = 0; lane < width; ++lane) {
        const int slot = row[lane] / slot_stride;
        const unsigned mask = masked ? row[width + lane] : 0;
        const unsigned partners = own.within_cutoff(position[slot]) & ~(mask >> absent_bit | mask >> excluded_bit);
        entries[first + count] = TileEntry::of(list.slots[slot].atom, partners);
        count += partners != 0 ? 1 : 0;
      }
      row += masked ? 2 * width : width;
    }
    for (int i = 0; i < tile_height; ++i) {
      header->atom[i] = i < cluster.atoms ? list.slots[cluster.first_slot + i].atom : -1;
    }
    header->first = first;
    header->entries = count;
    first += count;
    ++header;
  }
}

}  // namespace

void TileLoops::find_tiles(Host& host, const Pairs& pairs, const ForceInputs& inputs, hippo::Tiles<Host>& tiles) {
  const std::vector<Pairs::Job>& jobs = pairs.jobs();
  std::vector<std::int64_t> first_cluster{0}, first_entry{0};
  for (const Pairs::Job& job : jobs) {
    first_cluster.push_back(first_cluster.back() + std::ssize(job.list->clusters));
    first_entry.push_back(first_entry.back() + std::ssize(job.list->rows));
  }
  const hippo::TileView view = tiles.reserve(static_cast<int>(first_cluster.back()), first_entry.back());
#pragma omp parallel
  {
    std::vector<Float3> position;
#pragma omp for schedule(dynamic) nowait
    for (std::size_t k = 0; k < jobs.size(); ++k) {
      const PairList& list = *jobs[k].list;
      position.assign(list.slots.size(), {far_away, 0, 0});  // the last slot is no atom
      for (std::size_t slot = 0; slot + 1 < list.slots.size(); ++slot) {
        position[slot] = staged_position(inputs.matrices->cutoffs, inputs.patch[jobs[k].patch].centre,
                                         list.slots[slot].image, inputs.particle[list.slots[slot].atom].position);
      }
      find_in_list(list, host.instructions.pairs->width, position, view.cluster + first_cluster[k], view.entry,
                   first_entry[k]);
    }
  }
}

}  // namespace tessera::cpu
