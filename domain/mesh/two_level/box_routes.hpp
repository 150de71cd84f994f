// Each rank has partial values on one box of a periodic mesh, and gets their sums on another.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "comm/transport.hpp"
#include "decomposition/records.hpp"
#include "domain/mesh/mesh_window.hpp"

namespace tessera::two_level {

/// The points that one rank sends to another: every combination of some along each axis, with z fastest.
struct Overlap {
  std::int32_t rank;
  std::int32_t offset;  // in the message, in values
  Int3 count;
  /// Where each axis's table starts. A sender's gives the points of its box. A receiver's has an entry for each point
  /// of its box, which is the place among those sent, or -1.
  Int3 table;
};

/// One rank's end of it. A target box may be larger than the mesh, and then holds some points twice.
struct BoxRoutes {
  std::vector<Overlap> sent, received;
  std::vector<std::int32_t> first_sent{0};  // value, by overlap, and one past the last
  std::vector<std::int32_t> tables;
};

/// The bytes of a round's messages by rank, to which each `route_boxes` appends.
struct MessageSizes {
  std::vector<std::int64_t> send, receive;
};

/// Boxes are by rank. `partners` are the ranks that exchange with this one, itself included.
BoxRoutes route_boxes(std::span<const MeshWindow> sources, std::span<const MeshWindow> targets,
                      std::span<const int> partners, int rank, int value_bytes, MessageSizes& sizes);

/// The same in back-end memory.
struct RouteView {
  const Overlap *sent, *received;
  int sent_count, received_count;
  const std::int32_t *first_sent, *tables;
  Int3 source, target;  // the extents of this rank's boxes
  int values_sent;
};

TESSERA_INLINE Int3 point_of(int index, const Int3& extent) {
  return {index / extent.z / extent.y, index / extent.z % extent.y, index % extent.z};
}

TESSERA_INLINE int index_of(const Int3& point, const Int3& extent) {
  return (point.x * extent.y + point.y) * extent.z + point.z;
}

template <class T>
TESSERA_INLINE void send_value(const RouteView& routes, const T* source, Outboxes outboxes, int value) {
  const int n = segment_containing(routes.first_sent, routes.sent_count, value), place = value - routes.first_sent[n];
  const Overlap overlap = routes.sent[n];
  const Int3 entry = overlap.table + point_of(place, overlap.count);
  const Int3 point{routes.tables[entry.x], routes.tables[entry.y], routes.tables[entry.z]};
  outbox<T>(outboxes, overlap.rank)[overlap.offset + place] = source[index_of(point, routes.source)];
}

template <class T>
TESSERA_INLINE std::int64_t received_sum(const RouteView& routes, const Inbox& inbox, int index) {
  const Int3 point = point_of(index, routes.target);
  std::int64_t sum = 0;
  for (int n = 0; n < routes.received_count; ++n) {
    const Overlap overlap = routes.received[n];
    const Int3 entry = overlap.table + point;
    const Int3 place{routes.tables[entry.x], routes.tables[entry.y], routes.tables[entry.z]};
    if ((place.x | place.y | place.z) >= 0)
      sum += inbox.from<T>(overlap.rank)[overlap.offset + index_of(place, overlap.count)];
  }
  return sum;
}

}  // namespace tessera::two_level
