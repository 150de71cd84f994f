// Lennard-Jones and screened Coulomb forces within the cutoff.
#pragma once

#include "domain/forces/force_term.hpp"

namespace tessera {

/// Borrows the back end's pair lists, which have the kernels.
template <class Exec, class Pairs>
class PairForces final : public ForceTerm {
 public:
  PairForces(const TermContext<Exec>& context, std::optional<Pairs>& pairs)
      : ForceTerm({Phase::interior, Phase::boundary}), context_(context), pairs_(pairs) {}

  void add_forces(Phase phase, Wanted wanted) override {
    const Partition& partition = context_.store.partition();
    const PatchRange range = phase == Phase::interior
                                 ? PatchRange{0, partition.interior}
                                 : PatchRange{partition.interior, partition.owned - partition.interior};
    if (range.count > 0) context_.timed("pairs", [&] { pairs_->add_forces(context_.inputs(), range, wanted); });
  }

 private:
  TermContext<Exec> context_;
  std::optional<Pairs>& pairs_;
};

}  // namespace tessera
