// Builds a chunk's stage and its clusters' lists. Lengths are in cutoffs.
#pragma once

#include <climits>

#include "gpu/pair_lists.cuh"
#include "gpu/warp.cuh"

namespace tessera::gpu {

class ListBuilder {
 public:
  static constexpr int max_threads = 1024, box_sides = 6;

  static std::size_t shared_bytes(int slot_capacity, int warps) {
    const std::size_t words = slot_capacity / warp_size;
    return slot_capacity * (sizeof(float4) + sizeof(std::int32_t) + warps) +
           words * (1 + box_sides + 2 * warps) * sizeof(unsigned);
  }

  /// The bounding directions: the axes, and the normals of the cell's two faces that may be skewed.
  static constexpr int directions = 5;

  struct Shared {
    int first_atom[shell_size], first_candidate[shell_size + 1];  // candidates are the atoms of the other 13 patches
    int first_slot[shell_size + 1];
    Long3 displacement[shell_size];
    int bounds[2 * directions];
    int kept[2][max_threads / warp_size];
    int next_cluster;
  };

  __device__ ListBuilder(const Scene& scene, const ListView& lists, float radius, Shared& shared, float4* dynamic)
      : scene_(scene),
        lists_(lists),
        shared_(shared),
        patch_(scene.patch[blockIdx.x / lists.chunks_per_patch]),
        cutoffs_(scene.frame->cutoffs),
        radius_(radius),
        staged_(lists.staged + std::size_t{blockIdx.x} * lists.slot_capacity),
        position_(dynamic) {
    const int words = lists.slot_capacity / warp_size, warps = blockDim.x / warp_size;
    atom_ = reinterpret_cast<std::int32_t*>(position_ + lists.slot_capacity);
    boxes_ = atom_ + lists.slot_capacity;
    has_lj_ = reinterpret_cast<unsigned*>(boxes_ + box_sides * words);
    near_ = has_lj_ + words * (1 + warp_index());
    masked_ = near_ + words * warps;
    masks_ = reinterpret_cast<std::uint8_t*>(has_lj_ + words * (1 + 2 * warps)) + warp_index() * lists.slot_capacity;
  }

  __device__ void run() {
    const int patch = blockIdx.x / lists_.chunks_per_patch, part = blockIdx.x % lists_.chunks_per_patch;
    const int first = scene_.first_atom[patch], atoms = scene_.first_atom[patch + 1] - first;
    const int all_clusters = divide_up(atoms, cluster_size);
    const int begin = all_clusters * part / lists_.chunks_per_patch;
    const int clusters = all_clusters * (part + 1) / lists_.chunks_per_patch - begin;
    Chunk chunk{patch_.centre, first_cluster_of(patch, first) + begin, 0, 0};
    skipped_ = begin * cluster_size;

    if (clusters > 0) {
      read_shell();
      const int home_slots = all_clusters * cluster_size - skipped_;
      stage_home(first + skipped_, atoms - skipped_, home_slots, clusters * cluster_size);
      real_slots_ = stage_shell(home_slots);
      const int slots = real_slots_ + warp_size;
      if (threadIdx.x == 0) atomicMax(&lists_.status->slots, slots);
      if (slots <= lists_.slot_capacity) {
        chunk.clusters = clusters;
        chunk.slots = slots;
        finish_stage();
      } else {
        report_overflow();
      }
    }
    if (threadIdx.x == 0) lists_.chunk[blockIdx.x] = chunk;
    for (int c = warp_index(); c < chunk.clusters; c = warp_take(&shared_.next_cluster)) {
      find_near(c);
      find_excluded(c);
      write_list(c, lists_.cluster[chunk.first_cluster + c]);
    }
  }

 private:
  static constexpr float bound_scale = 1024;  // bounds are integers, for the atomics
  static constexpr int has_lj_bit = 1 << 30;

  __device__ void report_overflow() const { lists_.status->overflowed = *lists_.host_overflowed = 1; }

  __device__ void read_shell() {
    if (const int n = threadIdx.x; n < warp_size) {
      int size = 0;
      if (n < shell_size) {
        shared_.first_atom[n] = scene_.first_atom[patch_.shell[n]];
        if (n > 0) size = scene_.first_atom[patch_.shell[n] + 1] - shared_.first_atom[n];
        shared_.displacement[n] = shell_displacement(scene_.grid, patch_, n);
      }
      const int before = warp_sum_before(size);
      if (n <= shell_size) shared_.first_candidate[n] = before;
      if (n <= shell_size) shared_.first_slot[n] = -1;
      if (n < 2 * directions) shared_.bounds[n] = INT_MIN;
      if (n == 0) shared_.next_cluster = blockDim.x / warp_size;
    }
    const Triangular<float> inverse = scene_.frame->counts;
    const Float3 a{inverse.ax, inverse.bx, inverse.cx}, b{0, inverse.by, inverse.cy};
    normal_a_ = inverse_sqrt(norm2(a)) * a;
    normal_b_ = inverse_sqrt(norm2(b)) * b;
    __syncthreads();
  }

  __device__ float along(int direction, const Float3& x) const {
    return direction < 3 ? x[direction] : dot(direction == 3 ? normal_a_ : normal_b_, x);
  }

  __device__ Float3 locate(int n, int atom, Image& image) const {
    const Fraction position = scene_.particle[atom].position;
    image = image_in_shell(patch_, shared_.displacement[n], position);
    return staged_position(cutoffs_, patch_.centre, image, position);
  }

  __device__ int lj_type(int atom) const { return scene_.species[scene_.identity[atom].species].lj_type; }

  __device__ void store(int slot, int atom, int type, Image image, const Float3& x) const {
    if (slot >= lists_.slot_capacity) return;
    staged_[slot] = {atom, static_cast<std::uint16_t>(type), image};
    position_[slot] = {x.x, x.y, x.z, atom < 0 ? 1e9F : norm2(x)};
    atom_[slot] = type != 0 ? atom | has_lj_bit : atom;
  }

  __device__ int atom_in(int slot) const { return atom_[slot] < 0 ? -1 : atom_[slot] & ~has_lj_bit; }

  /// Also finds the bounds of the chunk's own atoms, which are the first `own_slots`.
  __device__ void stage_home(int first, int atoms, int slots, int own_slots) {
    int bounds[2 * directions];
#pragma unroll
    for (int& bound : bounds) bound = INT_MIN;
    for (int slot = threadIdx.x; slot < slots; slot += blockDim.x) {
      if (slot >= atoms) {
        store(slot, -1, 0, {}, {});
        continue;
      }
      const int atom = lists_.atom_at[first + slot];
      Image image;
      const Float3 x = locate(0, atom, image);
      store(slot, atom, lj_type(atom), image, x);
      if (slot >= own_slots) continue;
#pragma unroll
      for (int d = 0; d < directions; ++d) {
        // Rounded well outwards, so that no atom is culled that the distance test would list.
        bounds[d] = max(bounds[d], __float2int_ru(bound_scale * along(d, x)) + 1);
        bounds[directions + d] = max(bounds[directions + d], __float2int_ru(-bound_scale * along(d, x)) + 1);
      }
    }
#pragma unroll
    for (int d = 0; d < 2 * directions; ++d) {
      const int bound = warp_max(bounds[d]);
      if (lane_index() == 0) atomicMax(shared_.bounds + d, bound);
    }
    __syncthreads();
  }

  /// Stages the candidates within reach of the bounds, in order. Returns the number of slots now used.
  __device__ int stage_shell(int slots) {
    float high[directions], low[directions];
#pragma unroll
    for (int d = 0; d < directions; ++d) {
      high[d] = shared_.bounds[d] / bound_scale;
      low[d] = -shared_.bounds[directions + d] / bound_scale;
    }
    const int candidates = shared_.first_candidate[shell_size];
    int n = 1;
    for (int start = 0, round = 0; start < candidates; start += blockDim.x, round ^= 1) {
      const int candidate = start + threadIdx.x;
      bool keep = false;
      int atom = 0, type = 0;
      Image image;
      Float3 x{};
      if (candidate < candidates) {
        while (candidate >= shared_.first_candidate[n + 1]) ++n;
        atom = shared_.first_atom[n] + candidate - shared_.first_candidate[n];
        type = lj_type(atom);
        x = locate(n, atom, image);
        const auto gap = [&](int d) { return fmaxf(fmaxf(along(d, x) - high[d], low[d] - along(d, x)), 0); };
        keep = norm2(Float3{gap(0), gap(1), gap(2)}) < radius_ * radius_ && fmaxf(gap(3), gap(4)) < radius_;
      }
      const unsigned kept = __ballot_sync(all_lanes, keep);
      if (lane_index() == 0) shared_.kept[round][warp_index()] = __popc(kept);
      __syncthreads();
      const int of_warp = lane_index() < blockDim.x / warp_size ? shared_.kept[round][lane_index()] : 0;
      const int slot = slots + warp_sum(lane_index() < warp_index() ? of_warp : 0) + lanes_before(kept);
      slots += warp_sum(of_warp);
      if (candidate < candidates && candidate == shared_.first_candidate[n]) shared_.first_slot[n] = slot;
      if (keep) store(slot, atom, type, image, x);
    }
    return slots;
  }

  /// The greatest coordinates and the negated least, rounded well outwards.
  struct Box {
    int side[box_sides];
  };

  /// Around the atoms that the warp's lanes name.
  __device__ Box enclose(int slot) const {
    const float4 x = position_[slot];
    const auto side = [real = atom_[slot] >= 0](float value) {
      return warp_max(real ? __float2int_ru(bound_scale * value) + 1 : -(1 << 14));
    };
    return {{side(x.x), side(x.y), side(x.z), side(-x.x), side(-x.y), side(-x.z)}};
  }

  __device__ bool within_reach(const Box& box, int word) const {
    float gap2 = 0;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      const int overlap =
          min(box.side[axis] + boxes_[(3 + axis) * words() + word], box.side[3 + axis] + boxes_[axis * words() + word]);
      const auto gap = static_cast<float>(min(overlap, 0));
      gap2 = fmaf(gap, gap, gap2);
    }
    return gap2 < (bound_scale * radius_) * (bound_scale * radius_);
  }

  __device__ void finish_stage() {
    if (threadIdx.x < warp_size) store(real_slots_ + threadIdx.x, -1, 0, {}, {});
    __syncthreads();
    if (threadIdx.x == 0) {
      shared_.first_slot[shell_size] = real_slots_;
      for (int n = shell_size - 1; n > 0; --n) {
        if (shared_.first_slot[n] < 0) shared_.first_slot[n] = shared_.first_slot[n + 1];
      }
    }
    for (int word = warp_index(); word < words(); word += blockDim.x / warp_size) {
      const unsigned bits = __ballot_sync(all_lanes, atom_[word * warp_size + lane_index()] >= has_lj_bit);
      const Box box = enclose(word * warp_size + lane_index());
      if (lane_index() != 0) continue;
      has_lj_[word] = bits;
#pragma unroll
      for (int side = 0; side < box_sides; ++side) boxes_[side * words() + word] = box.side[side];
    }
    for (int k = lane_index(); k < words() * (warp_size / 4); k += warp_size)
      reinterpret_cast<unsigned*>(masks_)[k] = 0;
    __syncthreads();
  }

  __device__ int words() const { return divide_up(real_slots_, warp_size); }

  /// Sets a bit for each slot, from the cluster's own on, that is within the radius of one of its atoms.
  __device__ void find_near(int cluster) const {
    float4 own[cluster_size];
#pragma unroll
    for (int i = 0; i < cluster_size; ++i) {
      const float4 x = position_[cluster * cluster_size + i];
      own[i] = {-2 * x.x, -2 * x.y, -2 * x.z, x.w - radius_ * radius_};
    }
    const int first_slot = cluster * cluster_size, first_word = first_slot / warp_size;
    const Box box = enclose(first_slot + lane_index() % cluster_size);
    for (int base = 0; base < words(); base += warp_size) {
      const int word = base + lane_index();
      const float4* row = position_ + base * warp_size + lane_index();
      unsigned near = 0;
      for_each_bit(__ballot_sync(all_lanes, word >= first_word && word < words() && within_reach(box, word)),
                   [&](int k) {
                     const float4 x = row[k * warp_size];
                     const auto excess = [&](int i) {
                       return fmaf(own[i].x, x.x, fmaf(own[i].y, x.y, fmaf(own[i].z, x.z, own[i].w)));
                     };
                     const auto least = [&](int i) {
                       return fminf(fminf(excess(i), excess(i + 1)), fminf(excess(i + 2), excess(i + 3)));
                     };
                     const unsigned bits = __ballot_sync(all_lanes, fminf(least(0), least(4)) < -x.w);
                     if (lane_index() == k) near = bits;
                   });
      if (word >= words()) continue;
      near_[word] = word == first_word ? near & ~0U << (first_slot % warp_size) : near;
      masked_[word] = 0;
    }
    __syncwarp();
  }

  __device__ void mask(int slot, int i) const {
    atomicOr(reinterpret_cast<unsigned*>(masks_) + slot / 4, 1U << (slot % 4 * 8 + i));
    atomicOr(masked_ + slot / warp_size, 1U << (slot % warp_size));
  }

  /// The slot of an atom of the shell's nth patch, or -1.
  __device__ int slot_of(int n, int atom) const {
    int low = shared_.first_slot[n], count = shared_.first_slot[n + 1] - low;
    if (count == 0) return -1;
    while (count > 1) {
      const int half = count / 2;
      if (atom_in(low + half) <= atom) low += half;
      count -= half;
    }
    return atom_in(low) == atom ? low : -1;
  }

  /// Four lanes share the exclusions of each of the cluster's atoms.
  __device__ void find_excluded(int cluster) const {
    constexpr int lanes_per_atom = warp_size / cluster_size;
    const int i = lane_index() / lanes_per_atom, own_slot = cluster * cluster_size + i, own = atom_in(own_slot);
    if (own >= 0) {
      const Identity identity = scene_.identity[own];
      const Species& species = scene_.species[identity.species];
      const float4 x = position_[own_slot];
      const auto mask_if_near = [&](int slot, int atom) {
        if (slot < cluster * cluster_size) return;
        const float4 y = position_[slot];
        const float r2 = norm2(Float3{x.x - y.x, x.y - y.y, x.z - y.z});
        // Only borderline pairs need the exact test. Other images of the atom lie beyond the cutoff.
        constexpr float surely = 0.95F * near_exclusion * near_exclusion;
        if (r2 < surely || (r2 < 1 && is_near_exclusion(*scene_.frame, scene_.particle[own].position,
                                                        scene_.particle[atom].position))) {
          mask(slot, i);
        }
      };
      if (lane_index() % lanes_per_atom == 0) mask(own_slot, i);
      const int first_home = shared_.first_atom[0], home_end = scene_.first_atom[patch_.shell[0] + 1];
      const bool has_images = min(min(scene_.grid.size.x, scene_.grid.size.y), scene_.grid.size.z) < 2;
      for (int k = lane_index() % lanes_per_atom; k < species.exclusions; k += lanes_per_atom) {
        const int id = identity.id + scene_.exclusion_offsets[species.first_exclusion + k];
        const int atom = scene_.index.find(id, scene_.identity);
        if (atom >= first_home && atom < home_end) {
          mask_if_near(lists_.place_of[atom] - skipped_, atom);
          if (!has_images) continue;
        }
        unsigned holders = 0;
#pragma unroll
        for (int n = 1; n < shell_size; ++n) {
          const unsigned size = shared_.first_candidate[n + 1] - shared_.first_candidate[n];
          holders |= (static_cast<unsigned>(atom - shared_.first_atom[n]) < size) << n;
        }
        for (; holders != 0; holders &= holders - 1) mask_if_near(slot_of(__ffs(holders) - 1, atom), atom);
      }
    }
    __syncwarp();
  }

  __device__ void write_list(int cluster, ClusterList& header) const {
    int masked = 0, with_lj = 0, total = 0;
    for (int word = lane_index(); word < words(); word += warp_size) {
      masked += __popc(masked_[word]);
      with_lj += __popc(masked_[word] | (near_[word] & has_lj_[word]));
      total += __popc(masked_[word] | near_[word]);
    }
    masked = warp_sum(masked);
    with_lj = warp_sum(with_lj);
    total = warp_sum(total);
    const auto rows_for = [](int entries) { return static_cast<std::uint8_t>(divide_up(entries, warp_size)); };
    const int own = cluster * cluster_size;
    ClusterList list{0, rows_for(masked), rows_for(with_lj), rows_for(total),
                     static_cast<std::uint8_t>(__popc(has_lj_[own / warp_size] >> (own % warp_size) & 0xFF))};
    const unsigned size = list.rows + list.masked_rows;
    list.first_row = __shfl_sync(all_lanes, lane_index() == 0 ? atomicAdd(&lists_.status->rows, size) : 0, 0);
    const bool fits = list.first_row + size <= lists_.row_capacity;
    if (lane_index() == 0) header = fits ? list : ClusterList{};
    if (!fits) return report_overflow();

    std::uint16_t* entries = lists_.rows + std::size_t{list.first_row} * warp_size;
    std::uint16_t* entry_masks = entries + list.rows * warp_size;
    if (const int pad = (list.masked_rows - 1) * warp_size + lane_index(); pad >= masked) entry_masks[pad] = 0;
    if (const int pad = (list.rows - 1) * warp_size + lane_index(); pad >= total)
      entries[pad] = real_slots_ + lane_index();

    // Each lane takes a word and learns where its three kinds of entry go. The warp then writes a word at a time.
    int next_masked = 0, next_others = masked | with_lj << 16;
    const unsigned bit = 1U << lane_index();
    for (int base = 0; base < words(); base += warp_size) {
      const int word = min(base + lane_index(), words() - 1), first_slot = base * warp_size + lane_index();
      const unsigned valid = word == base + lane_index() ? ~0U : 0U, needs_mask = masked_[word] & valid;
      const unsigned others = near_[word] & ~needs_mask & valid, lj = others & has_lj_[word];
      const int counts = __popc(lj) | __popc(others ^ lj) << 16, starts = next_others + warp_sum_before(counts);
      next_others += warp_sum(counts);
      for_each_bit(__ballot_sync(all_lanes, others != 0), [&](int k) {
        const unsigned listed = __shfl_sync(all_lanes, others, k), listed_lj = __shfl_sync(all_lanes, lj, k);
        const unsigned start = __shfl_sync(all_lanes, starts, k);
        const bool has_lj = (listed_lj & bit) != 0;
        const unsigned entry =
            (has_lj ? start & 0xFFFF : start >> 16) + lanes_before(has_lj ? listed_lj : listed ^ listed_lj);
        if ((listed & bit) != 0) entries[entry] = first_slot + k * warp_size;
      });
      // In ascending order, which does not depend on where words begin.
      for_each_bit(__brev(__ballot_sync(all_lanes, needs_mask != 0)), [&](int reversed) {
        const int k = warp_size - 1 - reversed;
        const unsigned listed = __shfl_sync(all_lanes, needs_mask, k);
        if (const int entry = next_masked + lanes_before(listed), slot = first_slot + k * warp_size;
            (listed & bit) != 0) {
          entries[entry] = slot;
          entry_masks[entry] = masks_[slot];
          masks_[slot] = 0;
        }
        next_masked += __popc(listed);
      });
    }
    __syncwarp();
  }

  const Scene& scene_;
  const ListView& lists_;
  Shared& shared_;
  const Patch& patch_;
  Triangular<float> cutoffs_;
  float radius_;
  Float3 normal_a_{}, normal_b_{};
  int skipped_ = 0;     // home atoms before the chunk's first cluster
  int real_slots_ = 0;  // without the last padding
  StagedAtom* staged_;
  // In shared memory: by slot, or one bit per slot. The last three are this warp's own.
  float4* position_;  // w is the squared length
  std::int32_t* atom_;
  int* boxes_;  // by side and word
  unsigned *has_lj_, *near_, *masked_;
  std::uint8_t* masks_;
};

__global__ void __launch_bounds__(ListBuilder::max_threads)
    build_lists(const __grid_constant__ Scene scene, const __grid_constant__ ListView lists, float radius) {
  extern __shared__ float4 dynamic[];
  __shared__ ListBuilder::Shared shared;
  ListBuilder(scene, lists, radius, shared, dynamic).run();
}

}  // namespace tessera::gpu
