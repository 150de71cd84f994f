// The first half of list building: a block finds the atoms that its chunk may touch, and gives them slots.
// Lengths are in cutoffs, and a word is the 32 slots that one bit mask covers.
#pragma once

#include <climits>

#include "gpu/executor/warp.cuh"
#include "gpu/pairs/near_cluster.cuh"

namespace tessera::gpu {

class ChunkStage {
 public:
  static constexpr int box_sides = 6;
  /// The bounding directions: the axes, and the normals of the cell's two faces that may be skewed.
  static constexpr int directions = 5;

  struct Shared {
    int first_atom[shell_size], first_candidate[shell_size + 1];  // candidates are all but the chunk's own
    int first_slot[shell_size + 1];
    Long3 displacement[shell_size];
    int bounds[2 * directions];
    int kept[2][max_list_threads / warp_size];
  };

  /// The greatest coordinates and the negated least, rounded well outwards.
  struct Box {
    int side[box_sides];
  };

  TESSERA_INLINE static std::size_t shared_bytes(int slot_capacity) {
    return slot_capacity * (sizeof(float4) + sizeof(std::int32_t)) +
           slot_capacity / warp_size * (1 + box_sides) * sizeof(unsigned);
  }

  __device__ ChunkStage(const ForceInputs& inputs, const ListView& lists, float radius, Shared& shared, float4* dynamic)
      : inputs_(inputs),
        lists_(lists),
        shared_(shared),
        patch_(inputs.patch[blockIdx.x / lists.chunks_per_patch]),
        cutoffs_(inputs.matrices->cutoffs),
        radius_(radius),
        staged_(lists.staged + std::size_t{blockIdx.x} * lists.slot_capacity),
        position_(dynamic) {
    atom_ = reinterpret_cast<std::int32_t*>(position_ + lists.slot_capacity);
    boxes_ = atom_ + lists.slot_capacity;
    has_lj_ = reinterpret_cast<unsigned*>(boxes_ + box_sides * (lists.slot_capacity / warp_size));
  }

  /// For the whole block. The chunk has no clusters if its slots did not fit.
  __device__ Chunk fill() {
    const int patch = blockIdx.x / lists_.chunks_per_patch, part = blockIdx.x % lists_.chunks_per_patch;
    const int first = inputs_.first_atom[patch], atoms = inputs_.first_atom[patch + 1] - first;
    const int all_clusters = divide_up(atoms, cluster_size);
    const int begin = all_clusters * part / lists_.chunks_per_patch;
    const int clusters = all_clusters * (part + 1) / lists_.chunks_per_patch - begin;
    Chunk chunk{patch_.centre, first_cluster_of(patch, first) + begin, 0, 0};
    skipped_ = begin * cluster_size;

    own_slots_ = clusters * cluster_size;
    if (clusters == 0) return chunk;
    later_home_ = first + skipped_ + own_slots_;
    read_shell(max(first + atoms - later_home_, 0));
    stage_own(first + skipped_, atoms - skipped_);
    real_slots_ = stage_shell(own_slots_);
    const int slots = real_slots_ + warp_size;
    if (threadIdx.x == 0) atomicMax(&lists_.status->slots, slots);
    if (slots > lists_.slot_capacity) {
      lists_.report_overflow();
      return chunk;
    }
    finish();
    return {chunk.centre, chunk.first_cluster, clusters, slots};
  }

  /// Without the last padding.
  __device__ int slots() const { return real_slots_; }
  __device__ int words() const { return divide_up(real_slots_, warp_size); }
  __device__ float radius() const { return radius_; }
  /// A search point.
  __device__ const float4& position(int slot) const { return position_[slot]; }
  __device__ unsigned has_lj(int word) const { return has_lj_[word]; }
  __device__ int atom_in(int slot) const { return atom_[slot] < 0 ? -1 : atom_[slot] & ~has_lj_bit; }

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

  /// Calls visit(slot) for each image of a local atom that has a slot, and perhaps for negative slots.
  template <class Visit>
  __device__ __forceinline__ void for_each_slot(int atom, Visit visit) const {
    if (atom >= shared_.first_atom[0] && atom < inputs_.first_atom[patch_.shell[0] + 1]) {
      const int place = lists_.place_of[atom];
      visit(place - skipped_ < own_slots_ ? place - skipped_
                                          : search(0, place, [&](int other) { return lists_.place_of[other]; }));
      if (min(min(inputs_.grid.size.x, inputs_.grid.size.y), inputs_.grid.size.z) > 1) return;
    }
    unsigned holders = 0;
#pragma unroll
    for (int n = 1; n < shell_size; ++n) {
      const unsigned size = shared_.first_candidate[n + 1] - shared_.first_candidate[n];
      holders |= (static_cast<unsigned>(atom - shared_.first_atom[n]) < size) << n;
    }
    for_each_bit(holders, [&](int n) { visit(search(n, atom, [](int other) { return other; })); });
  }

 private:
  static constexpr float bound_scale = 1024;  // bounds are integers, for the atomics
  static constexpr int has_lj_bit = 1 << 30;

  __device__ void read_shell(int later_home_atoms) {
    if (const int n = threadIdx.x; n < warp_size) {
      int size = 0;
      if (n < shell_size) {
        shared_.first_atom[n] = inputs_.first_atom[patch_.shell[n]];
        size = n == 0 ? later_home_atoms : inputs_.first_atom[patch_.shell[n] + 1] - shared_.first_atom[n];
        shared_.displacement[n] = shell_displacement(inputs_.grid, patch_, n);
      }
      const int before = warp_sum_before(size);
      if (n <= shell_size) shared_.first_candidate[n] = before;
      if (n <= shell_size) shared_.first_slot[n] = -1;
      if (n < 2 * directions) shared_.bounds[n] = INT_MIN;
    }
    const Triangular<float> inverse = inputs_.matrices->counts;
    const Float3 a{inverse.ax, inverse.bx, inverse.cx}, b{0, inverse.by, inverse.cy};
    normal_a_ = inverse_sqrt(norm2(a)) * a;
    normal_b_ = inverse_sqrt(norm2(b)) * b;
    __syncthreads();
  }

  __device__ float along(int direction, const Float3& x) const {
    return direction < 3 ? x[direction] : dot(direction == 3 ? normal_a_ : normal_b_, x);
  }

  __device__ Float3 locate(int n, int atom, Image& image) const {
    const Fraction position = inputs_.particle[atom].position;
    image = image_in_shell(patch_, shared_.displacement[n], position);
    return staged_position(cutoffs_, patch_.centre, image, position);
  }

  __device__ int lj_type(int atom) const { return inputs_.species[inputs_.identity[atom].species].lj_type; }

  __device__ void store(int slot, int atom, int type, Image image, const Float3& x) const {
    if (slot >= lists_.slot_capacity) return;
    staged_[slot] = {atom, static_cast<std::uint16_t>(type), image};
    position_[slot] = search_point(x, atom >= 0);
    atom_[slot] = type != 0 ? atom | has_lj_bit : atom;
  }

  /// Also finds their bounds.
  __device__ void stage_own(int first, int atoms) {
    int bounds[2 * directions];
#pragma unroll
    for (int& bound : bounds) bound = INT_MIN;
    for (int slot = threadIdx.x; slot < own_slots_; slot += blockDim.x) {
      if (slot >= atoms) {
        store(slot, -1, 0, {}, {});
        continue;
      }
      const int atom = lists_.atom_at[first + slot];
      Image image;
      const Float3 x = locate(0, atom, image);
      store(slot, atom, lj_type(atom), image, x);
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
    int n = 0;
    for (int start = 0, round = 0; start < candidates; start += blockDim.x, round ^= 1) {
      const int candidate = start + threadIdx.x;
      bool keep = false;
      int atom = 0, type = 0;
      Image image;
      Float3 x{};
      if (candidate < candidates) {
        while (candidate >= shared_.first_candidate[n + 1]) ++n;
        atom = n == 0 ? lists_.atom_at[later_home_ + candidate]
                      : shared_.first_atom[n] + candidate - shared_.first_candidate[n];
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

  __device__ void finish() {
    if (threadIdx.x < warp_size) store(real_slots_ + threadIdx.x, -1, 0, {}, {});
    __syncthreads();
    if (threadIdx.x == 0) {
      shared_.first_slot[shell_size] = real_slots_;
      for (int n = shell_size - 1; n >= 0; --n) {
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
    __syncthreads();
  }

  /// The slot of the atom with this key among those of the shell's nth patch, which ascend by key; or -1.
  template <class Key>
  __device__ int search(int n, int wanted, Key key) const {
    int low = shared_.first_slot[n], count = shared_.first_slot[n + 1] - low;
    if (count == 0) return -1;
    while (count > 1) {
      const int half = count / 2;
      if (key(atom_in(low + half)) <= wanted) low += half;
      count -= half;
    }
    return key(atom_in(low)) == wanted ? low : -1;
  }

  const ForceInputs& inputs_;
  const ListView& lists_;
  Shared& shared_;
  const Patch& patch_;
  Triangular<float> cutoffs_;
  float radius_;
  Float3 normal_a_{}, normal_b_{};
  int skipped_ = 0;  // home atoms before the chunk's first cluster
  int own_slots_ = 0;
  int later_home_ = 0;  // where the home atoms after the chunk's own start in the cluster order
  int real_slots_ = 0;
  StagedAtom* staged_;
  // In shared memory.
  float4* position_;
  std::int32_t* atom_;
  int* boxes_;  // by side and word
  unsigned* has_lj_;
};

}  // namespace tessera::gpu
