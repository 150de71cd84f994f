// Builds one rank's share of a system, replica by replica, so that no rank ever holds them all.
#pragma once

#include <cstdint>
#include <vector>

#include "decomposition/ownership.hpp"
#include "decomposition/records.hpp"
#include "domain/backend.hpp"

namespace tessera {

struct InitialShare {
  /// As a migration would deliver them at the last rebuild.
  RecordLayout layout{};
  std::vector<std::int32_t> first;
  std::vector<Word> records;
};

InitialShare make_initial_share(const Model& model, int copies, const Partition& partition, int rank,
                                const AtomSource& source);

}  // namespace tessera
