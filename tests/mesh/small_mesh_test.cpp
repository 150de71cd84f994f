#include "gpu/mesh/small_mesh.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "cpu/mesh/fft.hpp"

namespace tessera::gpu::small_mesh {
namespace {

struct OneThread {
  static int thread() { return 0; }
  static int threads() { return 1; }
  static void barrier() {}
  static float reciprocal(int count) { return 1 / static_cast<float>(count); }
  static void copy_later(float* target, const float* source) { *target = *source; }
  static void await_input() {}
};

template <class Stage>
void run_stage(const Mesh& mesh, int blocks, int entries) {
  for (int block = 0; block < blocks; ++block) {
    std::vector<Complex> shared(entries, {NAN, NAN});
    Stage::run(OneThread{}, mesh, block, shared.data());
  }
}

/// The same for opposite waves, and zero for the Nyquist ones.
std::vector<float> uneven_influence(const Int3& size) {
  std::vector<float> factor;
  for (int x = 0; x < size.x; ++x) {
    for (int y = 0; y < size.y; ++y) {
      for (int z = 0; z <= size.z / 2; ++z) {
        const Int3 k{2 * x < size.x ? x : x - size.x, 2 * y < size.y ? y : y - size.y, z};
        const bool nyquist = 2 * x == size.x || 2 * y == size.y || 2 * z == size.z;
        factor.push_back(
            nyquist ? 0 : 1 / static_cast<float>(200 + k.x * k.x + k.y * k.y + k.z * k.z + k.x * k.y + k.y * k.z));
      }
    }
  }
  return factor;
}

TEST(SmallMesh, AgreesWithTheLibraryForEveryRadix) {
  std::mt19937 random(3);
  for (const Int3& size : {Int3{36, 16, 18}, {20, 56, 90}, {18, 84, 30}, {108, 50, 28}, {70, 18, 96}}) {
    SCOPED_TRACE(testing::Message() << size.x << " x " << size.y << " x " << size.z);
    const std::vector<float> factor = uneven_influence(size);
    std::vector<std::int32_t> charge(product(size));
    std::ranges::generate(charge, [&] { return static_cast<std::int32_t>(random() % 2001) - 1000; });
    std::vector<float> expected(charge.size()), potential(charge.size());
    std::ranges::transform(charge, expected.begin(),
                           [](std::int32_t quanta) { return 0.25F * static_cast<float>(quanta); });

    std::vector<Complex> waves(factor.size()), spectrum(factor.size()), kept(factor.size());
    Mesh mesh{{}, {}, {}, charge.data(), 0.25F, factor.data(), spectrum.data(), kept.data(), potential.data()};
    const std::array twiddles{make_twiddles(size.x), make_twiddles(size.y), make_twiddles(size.z)};
    for (int axis = 0; Axis * plan : {&mesh.x, &mesh.y, &mesh.z}) {
      *plan = plan_axis(size[axis]);
      plan->twiddle = twiddles.at(axis++).data();
    }
    run_stage<FromCharges>(mesh, size.x, Plane::entries(mesh));
    run_stage<ThereAndBack>(mesh, divide_up(mesh.columns(), bundle_width), ThereAndBack::entries(mesh));
    run_stage<ToPotential>(mesh, size.x, Plane::entries(mesh));

    const cpu::Fft library(size);
    library.forward(expected.data(), waves.data(), nullptr);
    const float typical_wave = 150 * std::sqrt(static_cast<float>(charge.size()));
    for (std::size_t k = 0; k < waves.size(); ++k) {
      const Complex error = factor[k] == 0 ? Complex{} : kept[k] - waves[k];
      ASSERT_LT(std::hypot(error.re, error.im), 3e-6 * typical_wave) << "wave " << k;
      waves[k] = factor[k] * waves[k];
    }
    library.backward(waves.data(), expected.data(), nullptr);
    const float greatest = std::ranges::max(expected);
    for (std::size_t k = 0; k < expected.size(); ++k) ASSERT_NEAR(potential[k], expected[k], 2e-6 * greatest);
    EXPECT_EQ(std::ranges::count(charge, 0), product(size));
  }
}

}  // namespace
}  // namespace tessera::gpu::small_mesh
