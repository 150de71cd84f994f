// The checkpoint of an ensemble. It has a part for each replica, which holds what that replica's own checkpoint would.
//
// The part's sections have names such as "r007/step", and its atoms follow those of the part before.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "domain/backend.hpp"
#include "src/formats/output/checkpoint.hpp"

namespace tessera {

/// "r007" for replica 7, as in the names of its files.
std::string replica_tag(int replica);

struct ReplicaPart {
  int replica;
  Sections sections;
  Gathering<AtomState> atoms;
};

/// Adds the parts, which are in the order of the replicas, to the ensemble's own sections, and returns the atoms of
/// all. A replica that could not start has no part. The ensemble counts as unfinished unless every replica has
/// finished, and as a failed start if all are.
std::vector<AtomState> join_parts(std::span<const ReplicaPart> parts, int replicas, Sections& ensemble);

bool is_of_ensemble(const CheckpointReader& checkpoint);
/// Null if the replica has no part.
std::unique_ptr<CheckpointReader> open_part(const CheckpointReader& ensemble, int replica);
/// Reads a whole part into memory.
ReplicaPart load_part(CheckpointReader& part, int replica);

/// What a new stage starts from: the checkpoint itself, or the replica's part if it is an ensemble's. Throws InputError
/// if there is no such part.
CheckpointReader part_to_start_from(const CheckpointReader& checkpoint, std::optional<int> replica);

}  // namespace tessera
