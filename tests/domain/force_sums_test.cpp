#include "domain/atoms/force_sums.hpp"

#include <gtest/gtest.h>

namespace tessera {
namespace {

struct OneAtom {
  NarrowForce narrow{};
  Long3 wide{};
  Forces forces{&narrow, &wide};

  OneAtom(int count, float quanta) {
    for (int k = 0; k < count; ++k) forces.add_one_of(static_cast<float>(count), 0, {quanta, 0, 0});
  }
};

TEST(ForceSums, ManySmallContributionsStayNarrow) {
  const OneAtom atom(1000, 0x1p17F);
  EXPECT_EQ(atom.narrow.irregularity(), 0U);
  EXPECT_EQ(atom.forces.total(0).x, 1000 << 17);
}

TEST(ForceSums, ManyContributionsNeverWrap) {
  for (int bits = 10; bits < 32; ++bits) {
    const OneAtom atom(4096, std::ldexp(1.0F, bits));
    EXPECT_TRUE(atom.narrow.is_finite()) << bits;
    EXPECT_EQ(atom.forces.total(0).x, std::int64_t{4096} << bits);
  }
}

}  // namespace
}  // namespace tessera
