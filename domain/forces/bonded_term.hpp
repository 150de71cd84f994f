// The forces of the tuples that migrate with their patches.
#pragma once

#include "domain/forces/force_term.hpp"

namespace tessera {

/// `Tuples` is the back end's loop over them.
template <class Exec, class Tuples>
class BondedForces final : public ForceTerm {
 public:
  explicit BondedForces(const TermContext<Exec>& context)
      : ForceTerm({Phase::bonded}), context_(context), loop_(context.exec) {}

  void add_forces(Phase /*phase*/, Wanted wanted) override {
    context_.timed("bonded", [&] { loop_.add_forces(context_.tuple_inputs(), wanted); });
  }

 private:
  TermContext<Exec> context_;
  Tuples loop_;
};

}  // namespace tessera
