// A sample loaded into a back end, and the fixture that chooses the back end and the transport.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <vector>

#include "domain/backend.hpp"
#include "tests/comm/rig/rig.hpp"
#include "tests/domain/sample.hpp"
#include "tests/support/test_world.hpp"

namespace tessera::test {

using transport_test::Variant;
using State = std::vector<AtomState>;

/// Every member is collective.
class Trial {
 public:
  Trial(const Sample& sample, const Variant& variant, const World& ranks = test_world());

  Backend* operator->() const { return backend_.get(); }

  void load(const State& atoms);
  /// On every rank, unlike the back end's.
  State state() const;
  std::vector<Double3> forces() const;
  std::vector<Double3> positions() const;

  /// Draws and constrains velocities.
  void warm(double temperature);
  /// Takes steps, and rebuilds at each multiple of the interval.
  void run(int steps);

  const World& world;
  Model model;
  Cell cell;
  Layout layout;
  std::int64_t step = 0;

 private:
  std::unique_ptr<Transport> transport_;
  std::unique_ptr<Backend> backend_;
};

State state_of(const Sample& sample);

/// A world of this process alone.
const World& alone();

/// Compares the bits of positions and velocities.
::testing::AssertionResult same_state(const State& a, const State& b);
/// Evaluates both, and compares the bits of energies, virials and forces.
::testing::AssertionResult same_forces(const Trial& a, const Trial& b);

class BackendTest : public ::testing::TestWithParam<Variant> {
 protected:
  void SetUp() override {
    if (!is_available(GetParam().memory)) GTEST_SKIP();
  }
  /// The same back end, for a lone rank.
  static Variant lone_variant() { return {"", TransportKind::automatic, GetParam().memory}; }
};

inline auto both_back_ends() {
  return ::testing::Values(Variant{"host", TransportKind::automatic, Memory::host},
                           Variant{"device", TransportKind::automatic, Memory::device});
}

}  // namespace tessera::test
