#include "core/geometry/cell.hpp"

#include <gtest/gtest.h>

#include <numbers>

#include "core/error.hpp"
#include "tests/core/systems.hpp"

namespace tessera::core_test {
namespace {

const Cell skewed{4, 1.5, 3.5, -1.2, 1.1, 3};

TEST(Cell, ADodecahedronHasItsKnownVectors) {
  const Cell cell = cell_from_lengths({2, 2, 2}, {60, 60, 90});
  EXPECT_EQ(cell.bx, 0);
  EXPECT_LT(norm(cell({0, 0, 1}) - Double3{1, 1, std::numbers::sqrt2}), 1e-14);
  EXPECT_NEAR(cell.volume(), 4 * std::numbers::sqrt2, 1e-14);
  EXPECT_LT(norm(heights(cell) - Double3{std::sqrt(8.0 / 3), std::sqrt(8.0 / 3), std::numbers::sqrt2}), 1e-14);
}

TEST(Cell, LengthsAndAnglesSurviveARoundTrip) {
  const Cell cell = cell_from_lengths({3, 4, 5}, {70, 100, 115});
  EXPECT_LT(norm(edge_lengths(cell) - Double3{3, 4, 5}), 1e-13);
  EXPECT_LT(norm(edge_degrees(cell) - Double3{70, 100, 115}), 1e-12);
}

TEST(Cell, OneWithNoVolumeIsRefused) {
  EXPECT_THROW(cell_from_lengths({3, 0, 3}, {90, 90, 90}), InputError);
  EXPECT_THROW(cell_from_lengths({3, 3, 3}, {30, 30, 90}), InputError);
  EXPECT_THROW(cell_from_lengths({3, 3, NAN}, {90, 90, 90}), InputError);
}

TEST(Cell, InverseAndTransposeAgreeWithTheirDefinitions) {
  const Double3 u{0.3, -1.7, 2.2}, v{-0.9, 0.4, 1.3};
  EXPECT_LT(norm(skewed.inverse()(skewed(u)) - u), 1e-14);
  EXPECT_NEAR(dot(skewed(u), v), dot(u, skewed.transposed(v)), 1e-13);
}

TEST(Cell, ReductionUndoesAChangeOfBasis) {
  const Double3 b = skewed({3, 1, 0}), c = skewed({-2, 5, 1});
  const Cell cell = reduced({skewed.ax, b.x, b.y, c.x, c.y, c.z});
  EXPECT_LT(norm(cell({1, 2, 3}) - skewed({1, 2, 3})), 1e-13);
}

TEST(Cell, AnOctahedronOnTheLimitIsLeftAlone) {
  const Cell cell = cell_from_lengths({5, 5, 5}, {109.4712190, 109.4712190, 109.4712190});
  EXPECT_EQ(reduced(cell), cell);
}

TEST(Cell, CountsKeepTheImageAndWrapByOverflow) {
  Dice dice;
  const CellMatrices frame = make_cell_matrices(skewed, 0.9);
  for (int trial = 0; trial < 200; ++trial) {
    const Double3 position = dice.in_cube(500), step = dice.in_cube(0.5);
    const Unwrapped from = to_counts(skewed, position), to = to_counts(skewed, position + step);
    EXPECT_LT(norm(to_nm(skewed, from) - position), 2e-9);
    EXPECT_EQ(unwrapped(wrapped(to), from), to);
    EXPECT_LT(norm(vec_cast<double>(frame.separation(wrapped(to), wrapped(from))) - step), 2e-7);
    EXPECT_LT(norm(frame.separation(frame.moved(wrapped(from), vec_cast<float>(step)), wrapped(to))), 2e-7);
  }
}

}  // namespace
}  // namespace tessera::core_test
