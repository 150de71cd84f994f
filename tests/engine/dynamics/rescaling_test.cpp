#include "src/engine/dynamics/rescaling.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "src/engine/setup/geometry.hpp"

namespace tessera {
namespace {

constexpr PressureCoupling geometries[] = {PressureCoupling::isotropic, PressureCoupling::semi_isotropic,
                                           PressureCoupling::anisotropic};

/// Checks samples against a gamma distribution by their first two moments and the mean of their logarithm.
class GammaSamples {
 public:
  GammaSamples(double shape, double scale) : shape_(shape), scale_(scale) {}

  void add(double value) {
    const double x = value / scale_;
    count_ += 1;
    sum_ += x - shape_;
    squares_ += (x - shape_) * (x - shape_);
    logarithms_ += std::log(x);
  }

  /// To four standard errors, if one sample in `stride` is independent.
  void expect_to_fit(double stride) const {
    const double errors = 4 * std::sqrt(stride / count_), h = 1e-4;
    const double digamma = (std::lgamma(shape_ + h) - std::lgamma(shape_ - h)) / (2 * h);
    EXPECT_NEAR(sum_ / count_, 0, errors * std::sqrt(shape_));
    EXPECT_NEAR(squares_ / count_ / shape_, 1, errors * std::sqrt(2 + 6 / shape_));
    EXPECT_NEAR(logarithms_ / count_, digamma, errors * std::sqrt(1 / shape_ + 1 / (shape_ * shape_)));
  }

 private:
  double shape_, scale_, count_ = 0, sum_ = 0, squares_ = 0, logarithms_ = 0;
};

TEST(VelocityRescaling, IsCanonicalForAnyFreedomAndStep) {
  constexpr double thermal = 2.5;
  for (const int freedom : {1, 2, 3, 10, 5000}) {
    for (const double elapsed : {0.3, 30.0}) {
      SCOPED_TRACE(testing::Message() << freedom << " degrees, " << elapsed << " time constants");
      double kinetic = freedom * thermal / 2;
      GammaSamples samples(freedom / 2.0, thermal);
      for (int step = 0; step < 50'000; ++step) {
        StepNoise noise(1, Purpose::thermostat, step);
        kinetic = rescaled_kinetic_energy(kinetic, freedom, thermal, elapsed, noise);
        samples.add(kinetic);
      }
      samples.expect_to_fit(1 / std::tanh(elapsed / 2));
    }
  }
}

TEST(VelocityRescaling, RelaxesWithItsTimeConstant) {
  StepNoise noise(1, Purpose::thermostat, 0);
  EXPECT_NEAR(rescaled_kinetic_energy(3e9, 2'000'000'000, 1, 0.5, noise) / 1e9, 1 + 2 * std::exp(-0.5), 3e-4);
  EXPECT_DOUBLE_EQ(rescaled_kinetic_energy(8, 6, 0, std::log(2), noise), 4);
}

// An ideal gas's volume has the density V^N exp(-PV / kT). These gases are small enough to tell N from N + 1.
constexpr Bath bath{.thermal_energy = 2.5, .pressure = 20};
constexpr double volume_per_body = bath.thermal_energy / bath.pressure;

double growth(const Double3& strain) { return std::exp(strain.x + strain.y + strain.z); }

void expect_geometry(PressureCoupling coupling, const Double3& strain) {
  EXPECT_EQ(strain.x == strain.y, coupling != PressureCoupling::anisotropic);
  EXPECT_EQ(strain.x == strain.z, coupling == PressureCoupling::isotropic);
}

TEST(CellRescaling, SamplesAnIdealGas) {
  constexpr int bodies = 20;
  constexpr double elapsed = 0.01;
  for (const PressureCoupling coupling : geometries) {
    GammaSamples samples(bodies + 1, volume_per_body);
    double volume = bodies * volume_per_body;
    Double3 total{};
    for (int step = 0; step < 500'000; ++step) {
      StepNoise noise(2, Purpose::barostat, step);
      const auto pressure = [&](const Double3& trial) {
        return bodies * bath.thermal_energy / (volume * growth(trial)) * Double3{1, 1, 1};
      };
      const Double3 strain = rescaling_strain(coupling, bath, pressure, volume, elapsed / bath.pressure, noise);
      total += strain;
      samples.add(volume *= growth(strain));
    }
    samples.expect_to_fit(2 / elapsed);
    expect_geometry(coupling, total);
  }
}

// A spring in series with a softer one, whose joint finds a new place between steps, as a liquid's atoms do. Taking the
// pressure before the noise would make the variance 15% too large.
TEST(CellRescaling, LongStepsKeepTheVarianceOfALiquidThatRelaxesBetweenThem) {
  constexpr double volume = 30, instant = 6000, relaxed = 1200, mobility = 0.3 / instant;
  constexpr int steps = 400'000;
  for (const PressureCoupling coupling : geometries) {
    Double3 strain{};
    double squares = 0;
    for (int step = 0; step < steps; ++step) {
      StepNoise noise(5, Purpose::barostat, step), atoms(5, Purpose::thermostat, step);
      std::normal_distribution<double> stress(0, std::sqrt(3 * bath.thermal_energy * (instant - relaxed) / volume));
      const Double3 before = bath.pressure * Double3{1, 1, 1} - 3 * relaxed * strain +
                             Double3{stress(atoms), stress(atoms), stress(atoms)};
      const auto pressure = [&](const Double3& trial) { return before - 3 * instant * trial; };
      strain += rescaling_strain(coupling, bath, pressure, volume, mobility, noise);
      squares += std::pow(strain.x + strain.y + strain.z, 2);
    }
    EXPECT_NEAR(squares / steps * relaxed * volume / bath.thermal_energy, 1, 0.04);  // four standard errors
  }
}

TEST(CellRescaling, EachSetOfAxesFollowsItsOwnPressureWithinBounds) {
  const auto strain = [](PressureCoupling coupling, const Double3& pressure) {
    StepNoise noise(1, Purpose::barostat, 0);
    const auto constant = [&](const Double3& /*trial*/) { return pressure; };
    return rescaling_strain(coupling, {.thermal_energy = 0, .pressure = 1}, constant, 1, 3e-4, noise);
  };
  const auto expect = [&](PressureCoupling coupling, const Double3& wanted) {
    EXPECT_LT(norm(strain(coupling, {2, 4, -6}) - 1e-4 * wanted), 1e-15);
  };
  expect(PressureCoupling::isotropic, {-1, -1, -1});
  expect(PressureCoupling::semi_isotropic, {2, 2, -7});
  expect(PressureCoupling::anisotropic, {1, 3, -7});
  EXPECT_EQ(strain(PressureCoupling::anisotropic, {1e9, 1, -1e9}), (Double3{greatest_strain, 0, -greatest_strain}));
}

TEST(VolumeMoves, SampleAnIdealGas) {
  constexpr int bodies = 5;
  for (const PressureCoupling coupling : geometries) {
    GammaSamples samples(bodies + 1, volume_per_body);
    double volume = bodies * volume_per_body;
    VolumeMoves moves(bath.thermal_energy, volume);
    Double3 total{};
    for (int step = 0; step < 100'000; ++step) {
      StepNoise noise(3, Purpose::barostat, step);
      VolumeMoves::Move move = moves.propose(coupling, noise);
      move.strain = 200.0 * move.strain;  // a gas has no pair lists to spare
      if (moves.judge(move, bath, volume, 0, bodies, noise)) {
        total += move.strain;
        volume *= growth(move.strain);
      }
      samples.add(volume);
    }
    samples.expect_to_fit(6);
    expect_geometry(coupling, total);
  }
}

TEST(VolumeMoves, AdaptToAStiffSystem) {
  constexpr double stiffness = 1e9;
  VolumeMoves moves(bath.thermal_energy, 1);
  double strain = 0, accepted = 0;
  for (int step = 0; step < 4000; ++step) {
    StepNoise noise(4, Purpose::barostat, step);
    const VolumeMoves::Move move = moves.propose(PressureCoupling::isotropic, noise);
    const double trial = strain + move.strain.x;
    if (!moves.judge(move, bath, 1, stiffness * (trial * trial - strain * strain), 0, noise)) continue;
    strain = trial;
    accepted += 1;
  }
  EXPECT_NEAR(accepted / 4000, 0.4, 0.05);
}

TEST(Strain, ScalesCartesianComponentsAndKeepsACellReduced) {
  const Cell cell = strained({4, 2, 4, -2, 2, 3}, {std::log(2), std::log(0.5), 0});
  EXPECT_LT(norm(cell({1, 10, 100}) - Double3{8 + 40 - 400, 20 + 100, 300}), 1e-12);
  EXPECT_EQ(reduced(cell), cell);
}

TEST(CouplingInterval, DividesThePeriodAndIsAMultipleOfTheRebuildInterval) {
  EXPECT_EQ(coupling_interval(50, 10), 50);
  EXPECT_EQ(coupling_interval(49, 10), 20);
  EXPECT_EQ(coupling_interval(49, 5), 25);
  EXPECT_EQ(coupling_interval(50, 20), 20);
  EXPECT_EQ(coupling_interval(1, 4), 4);
}

TEST(FollowingTheCell, ChangesTheLayoutOnlyWhenNeededAndNeverBackAndForth) {
  const Interactions interactions;
  constexpr std::int64_t atoms = 100'000;
  Geometry geometry{.cell = {6, 1, 7, -2, 3, 8}, .layout = {.list_radius = 0.95}, .group_reach = 0.1};
  geometry.divide(interactions, atoms);
  const Layout first = geometry.layout;
  const auto scale = [&](double factor) {
    geometry.cell = geometry.cell.scaled<double>(factor);
    geometry.follow_cell(interactions, atoms);
    return geometry.layout;
  };
  EXPECT_EQ(scale(1), first);
  for (const double factor : {0.995, 1.005}) {
    for (int step = 0; step < 80; ++step) {
      scale(factor);
      scale(1 / (factor * factor));
      const Layout layout = scale(factor * factor);
      EXPECT_EQ(scale(1 / (factor * factor)), layout);
      EXPECT_EQ(scale(factor * factor), layout);
      Geometry fresh = geometry;
      fresh.divide(interactions, atoms);
      for (int axis = 0; axis < 3; ++axis) {
        EXPECT_GE(heights(geometry.cell)[axis] / layout.patches[axis], geometry.least_patch_height());
        EXPECT_GE(layout.patches[axis], fresh.layout.patches[axis] - 1);
        EXPECT_NEAR(layout.meshes[electrostatic_mesh][axis], fresh.layout.meshes[electrostatic_mesh][axis],
                    0.2 * layout.meshes[electrostatic_mesh][axis]);
      }
    }
  }
}

}  // namespace
}  // namespace tessera
