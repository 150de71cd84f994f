#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "gpu/pairs/clusters.cuh"
#include "gpu/pairs/list_builder.cuh"
#include "gpu/pairs/list_pruner.cuh"
#include "gpu/pairs/pair_kernel.cuh"
#include "gpu/pairs/pairs.cuh"

namespace tessera::gpu {
namespace {

constexpr int spare_rows = RowReader::spare_rows;
constexpr std::size_t static_shared_bytes = 1024;

/// Of a multiprocessor. CUDA has no property for it.
int float_units(const cudaDeviceProp& device) { return 10 * device.major + device.minor <= 80 ? 64 : 128; }

struct CountRows {
  ForceInputs inputs;
  const ClusterList* cluster;
  std::int32_t* per_patch;

  __device__ void operator()(int patch) const {
    const int first = inputs.first_atom[patch],
              clusters = divide_up(inputs.first_atom[patch + 1] - first, cluster_size);
    int rows = 0;
    for (int c = 0; c < clusters; ++c) rows += cluster[first_cluster_of(patch, first) + c].rows;
    per_patch[patch] = rows * warp_size;
  }
};

__global__ void mark_listed(const ListView lists, int home_atoms, std::int32_t* used) {
  __shared__ bool listed[max_slots];
  const Chunk chunk = lists.chunk[blockIdx.x];
  for (int slot = threadIdx.x; slot < chunk.slots; slot += blockDim.x) listed[slot] = false;
  __syncthreads();
  for (int c = warp_index(); c < chunk.clusters; c += blockDim.x / warp_size) {
    const ClusterList list = lists.cluster[chunk.first_cluster + c];
    const std::uint16_t* entries = lists.entries(list) + lane_index();
#pragma unroll 8
    for (int row = 0; row < list.rows; ++row) listed[entries[row * warp_size]] = true;
  }
  __syncthreads();
  const StagedAtom* staged = lists.staged + std::size_t{blockIdx.x} * lists.slot_capacity;
  for (int slot = threadIdx.x; slot < chunk.slots; slot += blockDim.x) {
    if (const int atom = staged[slot].atom; atom >= home_atoms && listed[slot]) used[atom] = 1;
  }
}

}  // namespace

Pairs::Pairs(Device& device, const PairModel& model)
    : device_(device), model_(model), host_overflowed_(make_pinned(sizeof(std::int32_t))), built_(make_event()) {
  *static_cast<std::int32_t*>(host_overflowed_.get()) = 0;
  status_.reserve(1);
  device_.zero(status_.data(), 1);
}

ListView Pairs::view(const Level& level) const {
  return {chunks_per_patch_,
          level.slot_capacity,
          static_cast<std::uint32_t>(level.rows.capacity() / warp_size - spare_rows),
          atom_at_.data(),
          place_of_.data(),
          level.chunks.data(),
          level.staged.data(),
          level.clusters.data(),
          level.rows.data(),
          status_.data(),
          static_cast<std::int32_t*>(host_overflowed_.get())};
}

void Pairs::reserve(Level& level) {
  level.chunks.reserve(patches_ * chunks_per_patch_);
  level.staged.reserve(static_cast<std::size_t>(patches_ * chunks_per_patch_) * level.slot_capacity);
  level.clusters.reserve(first_cluster_of(patches_, home_atoms_));
  level.rows.reserve(std::max<std::size_t>(searched().rows.capacity(), spare_rows * warp_size));
}

void Pairs::build(const ForceInputs& inputs) {
  patches_ = inputs.patches;
  home_atoms_ = inputs.home_atoms;
  if (patches_ == 0) return;
  chunks_per_patch_ = std::max(least_chunks_, fastest_chunks());
  atom_at_.reserve(home_atoms_);
  place_of_.reserve(home_atoms_);
  reserve(searched());

  const ListView lists = view(searched());
  const int allowed = device_.resident_warps(build_lists);
  const int warps =
      warps_per_block(allowed, allowed, 4, [&](int w) { return list_shared_bytes(lists.slot_capacity, w); });
  const int atoms_per_patch = home_atoms_ / patches_, parts = 1 + atoms_per_patch / clusters::tile;
  const int sorting_threads = atoms_per_patch < 400 ? 256 : clusters::tile;
  device_.launch(form_clusters, patches_ * parts, sorting_threads, 0, inputs, lists, parts);
  device_.launch(build_lists, patches_ * chunks_per_patch_, warps * warp_size,
                 list_shared_bytes(lists.slot_capacity, warps), inputs, lists,
                 (prunes() ? model_.outer_radius : model_.list_radius) / model_.parameters.cutoff);
  if (prunes()) prune(inputs);
}

void Pairs::prune(const ForceInputs& inputs) {
  if (patches_ == 0) return;
  reserve(lists_);
  const std::size_t bytes = ListPruner::shared_bytes(outer_.slot_capacity);
  const int allowed = device_.resident_warps(prune_lists);
  const int warps = warps_per_block(allowed, allowed, 4, [&](int /*warps*/) { return bytes; });
  device_.launch(prune_lists, patches_ * chunks_per_patch_, warps * warp_size, bytes, inputs, view(outer_), view(),
                 model_.list_radius / model_.parameters.cutoff);
}

void Pairs::mark_built() { check(cudaEventRecord(built_.get(), device_.stream())); }

bool Pairs::complete(const ForceInputs& inputs) {
  auto* flag = static_cast<volatile std::int32_t*>(host_overflowed_.get());
  for (bool fitted = true;; fitted = false) {
    device_.wait_for(built_);
    if (*flag == 0) return fitted;
    const ListStatus status = device_.download(status_.data(), 1)[0];
    *flag = 0;
    device_.forget();
    device_.zero(status_.data(), 1);
    if (grow(status)) {
      build(inputs);
    } else {
      prune(inputs);
    }
    mark_built();
  }
}

/// Returns whether the search must be made again, and not only the pruning.
bool Pairs::grow(const ListStatus& status) {
  const auto hold = [&](Level& level, int slots) {
    if (slots <= level.slot_capacity) return;
    level.slot_capacity = std::min(divide_up(slots + slots / 16, warp_size) * warp_size, greatest_slot_capacity(level));
  };
  const ListView before = view(searched());
  const bool too_many =
      status.slots > greatest_slot_capacity(searched()) || status.pruned_slots > greatest_slot_capacity(lists_);
  if (too_many) {
    constexpr int most_chunks = 256;
    if (chunks_per_patch_ >= most_chunks) {
      throw std::runtime_error(
          "this GPU's shared memory cannot hold the atoms within a cutoff and the Lennard-Jones types; use a shorter "
          "cutoff or the CPU back end");
    }
    least_chunks_ = 2 * chunks_per_patch_;
  } else {
    hold(searched(), status.slots);
    hold(lists_, status.pruned_slots);
  }
  searched().rows.reserve((std::size_t{status.rows} + spare_rows) * warp_size);
  return too_many || status.slots > before.slot_capacity || status.rows > before.row_capacity;
}

std::size_t Pairs::pair_shared_bytes(int slots, int warps) const {
  return slots * pair_bytes_per_slot + sizeof(float4) * lj_stride * model_.lj_types * warps;
}

/// The most slots for which each kernel that stages this level fits in shared memory, with a block of one warp.
int Pairs::greatest_slot_capacity(const Level& level) const {
  const auto bytes = [&](int slots) {
    if (&level == &outer_) return std::max(list_shared_bytes(slots, 1), ListPruner::shared_bytes(slots));
    return std::max(list_shared_bytes(slots, 1), pair_shared_bytes(slots, 1));
  };
  int slots = max_slots;
  while (slots > 0 && bytes(slots) + static_shared_bytes > device_.properties().sharedMemPerBlockOptin)
    slots -= warp_size;
  return slots;
}

// Cuts patches so that the multiprocessors have equal work. No result depends on the cuts.
int Pairs::fastest_chunks() const {
  constexpr int least_atoms = 4 * cluster_size;  // of a chunk
  const int finest = std::max(16, home_atoms_ / (patches_ * least_atoms));
  constexpr double cost_of_a_cut = 0.15;  // of a patch's time, since each chunk stages most of the shell
  constexpr double liquid_pairs = 210;    // per atom and cubed list radius
  // A float unit does this many pairs in about the time of the mesh's chain of kernels, which latency bounds.
  const double few_pairs = 1250.0 * float_units(device_.properties());
  const int multiprocessors = device_.properties().multiProcessorCount;
  const int one_block_each = std::min(multiprocessors / patches_, finest);
  const double pairs = liquid_pairs * std::pow(model_.list_radius, 3) * home_atoms_;
  if (one_block_each > 0 && pairs < few_pairs * multiprocessors) return one_block_each;

  // Otherwise the pairs bound the step, and it takes two blocks to keep a multiprocessor busy.
  const auto time = [&](int chunks) {
    return std::max(2, divide_up(patches_ * chunks, multiprocessors)) * (1 + cost_of_a_cut * (chunks - 1)) / chunks;
  };
  int best = 1;
  for (int chunks = 2; chunks <= finest; ++chunks) {
    if (time(chunks) < time(best)) best = chunks;
  }
  return best;
}

// Shares the warps that registers allow on a multiprocessor among two or more blocks, whichever leaves the least of the
// last wave idle. Blocks overlap each other's staging and stragglers.
int Pairs::warps_per_block(int allowed, int alone, int most_blocks,
                           const std::function<std::size_t(int)>& shared_bytes) const {
  const cudaDeviceProp& device = device_.properties();
  const int most_warps = device.maxThreadsPerBlock / warp_size;
  const auto fits = [&](int blocks, int warps) {
    return blocks * (shared_bytes(warps) + static_shared_bytes + device.reservedSharedMemPerBlock) <=
           device.sharedMemPerMultiprocessor;
  };
  const int per_multiprocessor = divide_up(patches_ * chunks_per_patch_, device.multiProcessorCount);
  int best = 0;
  double best_time = 0;
  for (int blocks = 2; blocks <= std::min(per_multiprocessor, most_blocks) && fits(blocks, allowed / blocks);
       ++blocks) {
    const double time = static_cast<double>(divide_up(per_multiprocessor, blocks) * blocks) * (1 - 0.02 * blocks);
    if (best == 0 || time < best_time) best = allowed / blocks, best_time = time;
  }
  if (best > 0) return std::min(best, most_warps);
  int warps = std::min(per_multiprocessor > 1 ? allowed : alone, most_warps);
  while (warps > 1 && shared_bytes(warps) + static_shared_bytes > device.sharedMemPerBlockOptin) --warps;
  return warps;
}

void Pairs::add_forces(const ForceInputs& inputs, PatchRange range, Wanted wanted) {
  const PairArguments arguments{inputs, model_, view(), range.first * chunks_per_patch_, wanted != Wanted::forces};
  const auto shared_bytes = [&](int warps) { return pair_shared_bytes(lists_.slot_capacity, warps); };
  const PairKernel kernel = pair_kernel(model_.parameters, wanted == Wanted::energies || inputs.forces.is_exact());
  // In a small system, the only block on a multiprocessor leaves registers for the mesh kernels, or for a block of
  // another simulation.
  const int allowed = device_.resident_warps(kernel), alone = device_.is_shared() ? allowed / 2 : 3 * allowed / 5;
  // Beside a halo's many short kernels, four blocks would leave them no room.
  const int most_blocks = inputs.atoms > inputs.home_atoms ? 3 : 4;
  const int warps = std::min(warps_per_block(allowed, alone, most_blocks, shared_bytes), max_pair_threads / warp_size);
  const int blocks = range.count * chunks_per_patch_;
  // Starting early puts the pairs ahead of the mesh. That pays only if they take longer than the mesh's chain of
  // kernels.
  if (blocks > device_.properties().multiProcessorCount) {
    device_.launch_early(kernel, blocks, warps * warp_size, shared_bytes(warps), arguments);
  } else {
    device_.launch(kernel, blocks, warps * warp_size, shared_bytes(warps), arguments);
  }
}

void Pairs::count_work(const ForceInputs& inputs, std::int32_t* per_patch) {
  device_.for_each(inputs.patches, CountRows{inputs, lists_.clusters.data(), per_patch});
}

void Pairs::mark_used(const ForceInputs& inputs, std::int32_t* used) {
  device_.launch(mark_listed, inputs.patches * chunks_per_patch_, 256, 0, view(searched()), inputs.home_atoms, used);
}

}  // namespace tessera::gpu
