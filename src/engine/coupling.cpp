#include "src/engine/coupling.hpp"

#include "src/engine/simulation.hpp"

namespace tessera {
namespace {

class ComMotionRemoval final : public Coupling {
 public:
  void apply(Simulation& simulation) override {
    if (simulation.step() % schedule_period == 0) simulation.remove_momentum();
  }
};

}  // namespace

std::unique_ptr<Coupling> make_com_motion_removal() { return std::make_unique<ComMotionRemoval>(); }

}  // namespace tessera
