#include "cpu/executor/shares.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace tessera::shares_test {
namespace {

TEST(Shares, EveryItemIsTakenOnceHoweverManyThreadsCome) {
  const int usual_threads = omp_get_max_threads();
  omp_set_num_threads(5);
  for (const int count : {0, 1, 4, 1003}) {
    for (const int chunk : {1, 64}) {
      for (const int threads : {1, 3, 5}) {
        std::vector<int> taken(count);
        cpu::Shares shares(count, chunk);
#pragma omp parallel num_threads(threads)
        shares.take([&](int item) { ++taken.at(item); });
        EXPECT_EQ(taken, std::vector<int>(count, 1)) << count << " items by " << chunk << " on " << threads;
      }
    }
  }
  omp_set_num_threads(usual_threads);
}

}  // namespace
}  // namespace tessera::shares_test
