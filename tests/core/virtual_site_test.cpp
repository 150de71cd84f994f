#include "core/constraints/virtual_site.hpp"

#include <gtest/gtest.h>

#include "tests/core/systems.hpp"

namespace tessera::core_test {
namespace {

TEST(VirtualSite, EachKindLiesWhereItsRuleSays) {
  const Double3 r1{3, 0, 0}, r2{0, 2, 0};
  EXPECT_EQ(site_offset({{}, SiteKind::linear, {0.5, 0.25, 2}}, r1, r2), (Double3{1.5, 0.5, 12}));
  EXPECT_LT(norm(site_offset({{}, SiteKind::fixed_distance, {1, 2, -10}}, r1, r2) - Double3{-6, -8, 0}), 1e-14);
  // The origin is r1, and ex, ey and ez lie along y, x and -z.
  const GroupSite local{{}, SiteKind::local_frame, {1, 0, 0, 1, 1, 1, 4, 5, 6}};
  EXPECT_LT(norm(site_offset(local, r1, r2) - Double3{8, 4, -6}), 1e-14);
}

TEST(VirtualSite, ParentsFeelTheGradientOfTheSitesWork) {
  Dice dice;
  for (const SiteKind kind : {SiteKind::linear, SiteKind::fixed_distance, SiteKind::local_frame}) {
    for (int trial = 0; trial < 50; ++trial) {
      GroupSite site{{}, kind, {}};
      for (float& p : site.p) p = static_cast<float>(dice.between(-1, 1));
      const Double3 r1 = 0.1 * dice.direction(), r2 = 0.15 * dice.direction(), force = dice.direction();
      Double3 f1, f2;
      site_forces(site, r1, r2, force, f1, f2);
      const Double3 d1 = 1e-8 * dice.direction(), d2 = 1e-8 * dice.direction();
      const double work = dot(force, site_offset(site, r1 + d1, r2 + d2) - site_offset(site, r1 - d1, r2 - d2)) / 2;
      ASSERT_NEAR(dot(f1, d1) + dot(f2, d2), work, 1e-14 * (1 + norm(f1) + norm(f2))) << static_cast<int>(kind);
    }
  }
}

}  // namespace
}  // namespace tessera::core_test
