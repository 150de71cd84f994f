#include "comm/background_gather.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cstring>
#include <vector>

#include "tests/support/test_world.hpp"

namespace tessera {
namespace {

/// Its size divides no power of two.
struct Record {
  std::int32_t gather, rank, index;
};

/// Rank 1 has none, and the later ranks need several messages.
int count_on(int rank) { return rank == 1 ? 0 : 100'000 * rank + 7; }

TEST(BackgroundGather, SeveralAreUnderWayWhileTheRanksGoOn) {
  const World& world = test_world();
  constexpr int gathers = 3;
  BackgroundGather gather(world);
  std::promise<void> gate;
  const std::shared_future<void> opened = gate.get_future();
  std::array<std::vector<Record>, gathers> own;
  std::array<std::vector<int>, gathers> arrived;  // in order and unharmed, by rank
  std::vector<std::shared_future<void>> done;
  for (int n = 0; n < gathers; ++n) {
    for (int index = 0; index < count_on(world.rank()); ++index) own.at(n).push_back({n, world.rank(), index});
    arrived.at(n).resize(world.size());
    const auto take = [&, n](std::span<const std::byte> bytes) {
      opened.wait();
      for (std::size_t at = 0; at < bytes.size(); at += sizeof(Record)) {
        Record record{};
        std::memcpy(&record, bytes.data() + at, sizeof record);
        if (int& next = arrived.at(n).at(record.rank); record.gather == n && record.index == next) ++next;
      }
    };
    done.push_back(gather.start(std::as_bytes(std::span(own.at(n))), sizeof(Record), take, false));
  }
  EXPECT_EQ(world.reduce(1, Reduction::sum), world.size());
  gate.set_value();
  for (int n = 0; n < gathers; ++n) {
    done[n].get();
    for (int rank = 0; rank < world.size(); ++rank)
      EXPECT_EQ(arrived.at(n)[rank], world.is_root() ? count_on(rank) : 0);
  }
}

}  // namespace
}  // namespace tessera
