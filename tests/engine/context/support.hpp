// What the tests of contexts share. They leave the back end to choose itself, and so use a GPU if there is one.
#pragma once

#include <fstream>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "src/engine/context/context.hpp"
#include "tests/formats/support.hpp"
#include "tests/support/test_world.hpp"

namespace tessera::test {

using Values = std::vector<std::pair<std::string, std::string>>;

/// The options of an INI file in the project, with one thread and a fixed seed unless `more` says otherwise.
inline Options options_of(const char* ini, const Values& more = {}) {
  Values values = {{"config", project_file(ini)}, {"threads", "1"}, {"seed", "1"}};
  values.insert(values.end(), more.begin(), more.end());
  return make_options(values);
}

inline constexpr const char* in_water = "tests/data/amber/dipeptide/case.ini";
inline constexpr const char* in_vacuum = "tests/data/amber/vacuum/case.ini";
inline constexpr const char* polarizable = "examples/hippo/run.ini";

inline Log& unheard() {
  static Log log(false);
  return log;
}

inline void expect_same_bits(const State& a, const State& b) {
  EXPECT_EQ(a.step, b.step);
  EXPECT_TRUE(a.cell == b.cell);
  EXPECT_TRUE(a.positions == b.positions);
  EXPECT_TRUE(a.velocities == b.velocities);
}

/// The state after `steps` steps of a context that has this process to itself.
inline State lone_run(Options options, int steps) {
  const World alone;
  Context context(alone, unheard(), std::move(options));
  context.step(steps);
  return context.state();
}

inline std::string content_of(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

/// Collective. A path in the root's `folder`.
inline std::string on_all_ranks(const ScratchFolder& folder, const char* name) {
  std::string path = folder.path() / name;
  test_world().broadcast(path);
  return path;
}

}  // namespace tessera::test
