// Sending reports and checkpoints between the ranks of an ensemble.
#pragma once

#include <vector>

#include "comm/world.hpp"
#include "src/engine/checkpoint/replica_parts.hpp"
#include "src/engine/ensemble/placement.hpp"
#include "src/engine/output/run_files.hpp"

namespace tessera {

/// What a walker has gathered for the files of the state that it holds.
struct StateOutput {
  int state;
  StepOutput output;
};

/// Collective. Sends each output to the home of its state, and returns those for this rank. The outputs of one sender
/// keep their order.
std::vector<StateOutput> send_home(const World& world, const Placement& placement, std::vector<StateOutput> outputs);

/// Collective. The parts of all ranks on the root, by rank, and none elsewhere.
std::vector<ReplicaPart> gather_parts(const World& world, std::vector<ReplicaPart> parts);

}  // namespace tessera
