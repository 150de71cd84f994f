#include "src/engine/run/post_mortem.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "src/engine/dynamics/snapshot.hpp"
#include "src/engine/output/final_structure.hpp"
#include "src/engine/runtime/agreement.hpp"
#include "src/engine/runtime/existing_files.hpp"

namespace tessera {
namespace {

constexpr std::int64_t most_repeated_steps = 100'000;

}  // namespace

std::string examine_fault(const FaultError& error, Simulation& simulation, const Replay& replay,
                          const RunSettings& settings, StopPolicy& stop_policy, FileRegistry& files, Log& log) {
  const World& world = simulation.world();
  const Fault& fault = error.fault();
  replay.go_back();
  const std::int64_t good = std::max(fault.step - 1, simulation.step());
  if (good - simulation.step() > most_repeated_steps) return error.what();

  log.line(fmt::format("Step {} has failed. Repeating the steps from the checkpoint at step {} to see why", fault.step,
                       simulation.step()));
  while (simulation.step() < good) {
    if (stop_policy.poll(simulation.step(), false) != StopReason::none) return error.what();
    replay.advance_to(std::min(good, next_multiple(simulation.step(), schedule_period)));
  }
  const std::filesystem::path state = settings.file("last-good.chk"), structure = settings.file("last-good.pdb");
  on_root(world, [&] {
    files.confirm_locks();
    move_to_backup(state, "is from an earlier failure", log);
  });
  save_checkpoint(simulation, state, settings.identity, {});
  on_root(world, [&] {
    CheckpointReader saved_state(state);
    write_final_structures(std::span(&structure, 1), saved_state, settings, simulation.problem(), log);
  });

  const std::string saved = fmt::format(". Step {} is saved in {}", good, state.string());
  try {
    replay.advance_to(fault.step);
  } catch (const FaultError& again) {
    return again.what() + saved;
  }
  return simulation.explain(fault) + saved;
}

}  // namespace tessera
