// Lennard-Jones and screened Coulomb forces of the owned patches, on OpenMP's threads.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "cpu/host.hpp"
#include "cpu/pair_kernels.hpp"
#include "cpu/pair_list.hpp"
#include "cpu/part_locks.hpp"
#include "domain/scene.hpp"

namespace tessera::cpu {

class Pairs {
 public:
  /// The model's table must outlive this object.
  Pairs(Host& host, const PairModel& model);

  /// Makes the lists of all owned patches.
  void build(const Scene& scene);
  /// Makes them anew from the outer lists of the last `build`, which the model must ask for.
  void prune(const Scene& scene);
  /// The GPU's lists may outgrow their buffers. These always have room.
  static void mark_built() {}
  static const std::int32_t* overflowed() { return nullptr; }
  static bool complete(const Scene& /*scene*/) { return true; }

  /// Nothing else may add to the scene's forces meanwhile.
  void add_forces(const Scene& scene, PatchRange range, Wanted wanted);

  /// Writes each owned patch's number of list entries: single atoms against a cluster.
  void count_work(const Scene& scene, std::int32_t* per_patch) const;
  /// Sets used[atom] to 1 for each local atom that `add_forces` may read before the next `build`.
  void mark_used(const Scene& scene, std::int32_t* used) const;

  struct Job {
    const PairList* list;
    int patch;
  };
  /// The present lists, for kernels of other force fields.
  const std::vector<Job>& jobs() const { return jobs_; }

 private:
  void list_jobs();
  /// `stage` is the thread's scratch space.
  void run(const Scene& scene, const Job& job, Wanted wanted, std::vector<StagedAtom>& stage, EvaluationTally& tally);

  PairModel model_;
  const PairKernels* kernels_;
  std::vector<std::vector<PairList>> lists_, outer_;                        // for owned patches
  std::vector<Job> jobs_;                                                   // by patch
  std::vector<int> first_job_;                                              // for owned patches, and one past the last
  std::unique_ptr<PartLocks> force_locks_ = std::make_unique<PartLocks>();  // by local patch
};

}  // namespace tessera::cpu
