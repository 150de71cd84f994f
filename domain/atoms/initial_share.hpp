// Builds one rank's share of a system, copy by copy, so that no rank ever holds them all.
#pragma once

#include <cstdint>
#include <vector>

#include "decomposition/ownership.hpp"
#include "decomposition/records.hpp"
#include "domain/backend.hpp"

namespace tessera {

struct ListAnchor {
  std::int32_t id;
  Fraction position;
};

struct InitialShare {
  /// The rank's records, laid out as the last migration would have delivered them.
  RecordLayout layout{};
  std::vector<std::int32_t> first;
  std::vector<Word> records;
  std::vector<ListAnchor> list_anchors;  // of the atoms that a pruning has anchored anew since
};

InitialShare make_initial_share(const Model& model, int copies, const Partition& partition, int rank,
                                const AtomSource& source);

}  // namespace tessera
