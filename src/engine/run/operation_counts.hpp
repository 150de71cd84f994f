// What one step, one pruning and one migration ask of each rank. The scaling model is built on these counts.
#pragma once

#include <vector>

#include "comm/operation_log.hpp"
#include "src/engine/dynamics/simulation.hpp"

namespace tessera {

struct OperationCounts {
  std::vector<PhaseCounts> step, pruning, migration;  // there is no pruning without outer lists
};

/// Collective over `world`, which holds the simulation's. The counts of every rank.
/// The back end must be profiling, so that it replays nothing. This takes a step
/// and rebuilds out of turn, so the simulation cannot go on afterwards.
std::vector<OperationCounts> count_operations(const World& world, Simulation& simulation);

}  // namespace tessera
