// An executor, a `Migration` and a `Halo` behind one interface, which takes and returns host memory.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "comm/transport.hpp"
#include "decomposition/ownership.hpp"
#include "decomposition/records.hpp"

namespace tessera::test {

/// Atoms, and tuples of each arity.
inline constexpr int item_kinds = max_arity + 1;

using Ints = std::vector<std::int32_t>;

/// A record's first word is its item's number among all items.
struct Records {
  RecordLayout layout{};
  Ints first, words;
};

class Bench {
 public:
  virtual ~Bench() = default;

  virtual Ints scan(const Ints& counts) = 0;
  /// For each item, the sum of its segment's number plus one over all visits.
  virtual Ints visit(const Ints& first) = 0;
  /// For each item its number among the kept, or -1; and then each segment's count.
  virtual Ints select(const Ints& first, const Ints& keep) = 0;
  /// The item at each position.
  virtual Ints sort(const Ints& first, const std::vector<std::uint64_t>& keys) = 0;

  virtual void set_partition(const Partition& partition) = 0;
  virtual void load(const Records& records) = 0;
  virtual Records migrate(const Ints& patch_of_item) = 0;
  virtual std::vector<std::int64_t> changed_rank() = 0;

  // Values are by local atom.
  virtual Ints link_patches(const Partition& partition, const Ints& first_atom) = 0;
  virtual Ints send_whole(const Ints& values) = 0;
  virtual void narrow(const Ints& used) = 0;
  virtual Ints send_out(const Ints& values) = 0;
  virtual Ints add_back(const Ints& values) = 0;
};

std::unique_ptr<Bench> make_device_bench(const World& world, Transport& transport);

}  // namespace tessera::test
