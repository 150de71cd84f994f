// From the options of a job with replicas to the options of each replica.
#pragma once

#include <optional>
#include <vector>

#include "src/options/options.hpp"

namespace tessera {

/// Whether the options ask for replicas, and do not single one out.
bool is_ensemble(const Options& options);

struct EnsembleOptions {
  /// Those of replica 0, but with the prefix of the ensemble's own files.
  Options shared;
  /// By replica. Each describes one simulation, and has the option `replica`.
  std::vector<Options> replicas;
  bool uses_table = false;  // whether any value has taken a word from it
};

/// Requires `is_ensemble`. Throws InputError.
EnsembleOptions expand_ensemble(const Options& options);

/// For whatever runs one simulation. Turns options with `replica = K` into those of that replica, and takes others as
/// they are. A second call does nothing. Throws InputError, also for the options of a whole ensemble.
void select_replica(Options& options);

/// The number of the replica that the options describe, if they describe one.
std::optional<int> replica_number(const Options& options);

/// Whether the coordinates are the checkpoint of an ensemble, and so differ between replicas under one name.
bool starts_from_ensemble(const Options& options);

/// The options whose values differ between the replicas, apart from the number and the names that follow from it.
std::vector<std::string_view> differing_options(const std::vector<Options>& replicas);

}  // namespace tessera
