// Runs a suite on every rank. The root prints as usual, and the others print only their failures.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdio>
#include <exception>

#include "comm/process.hpp"
#include "tests/support/test_world.hpp"

namespace tessera {
namespace {

const World* the_world = nullptr;

class FailurePrinter : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& test) override {
    test_ = fmt::format("{}.{}", test.test_suite_name(), test.name());
  }
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (!result.failed()) return;
    fmt::print(stderr, "[ rank {} ] {} failed at {}:{}\n{}\n", test_world().rank(), test_,
               result.file_name() != nullptr ? result.file_name() : "?", result.line_number(), result.message());
  }

  std::string test_;
};

/// A rank that has left a test by an exception or an ASSERT is out of step with the others, who would wait for it.
class AbortWhenOutOfStep : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (result.fatally_failed() && test_world().size() > 1) test_world().abort(1);
  }
};

int run_suite(int argc, char** argv) {
  const Process process(&argc, &argv);
  const World& world = process.world();
  the_world = &world;
  testing::InitGoogleMock(&argc, argv);
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  if (!world.is_root()) {
    delete listeners.Release(listeners.default_result_printer());
    delete listeners.Release(listeners.default_xml_generator());
    listeners.Append(new FailurePrinter);
  }
  listeners.Append(new AbortWhenOutOfStep);
  const std::int64_t failed = world.reduce(RUN_ALL_TESTS() != 0 ? 1 : 0, Reduction::sum);
  if (failed > 0 && world.is_root()) fmt::print("Tests failed on {} of {} ranks\n", failed, world.size());
  the_world = nullptr;
  return failed > 0 ? 1 : 0;
}

}  // namespace

const World& test_world() { return *the_world; }

}  // namespace tessera

int main(int argc, char** argv) {
  try {
    return tessera::run_suite(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
