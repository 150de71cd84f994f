#include "src/engine/dynamics/coupling.hpp"

#include "src/engine/dynamics/baths.hpp"
#include "src/engine/dynamics/simulation.hpp"

namespace tessera {
namespace {

class ComMotionRemoval final : public Coupling {
 public:
  void apply(Simulation& simulation) override {
    if (simulation.step() % schedule_period == 0) simulation.remove_momentum();
  }
};

}  // namespace

Couplings make_couplings(const Problem& problem) {
  Couplings couplings;
  if (problem.physics.removes_com_motion) couplings.push_back(std::make_unique<ComMotionRemoval>());
  add_baths(problem, couplings);
  return couplings;
}

}  // namespace tessera
