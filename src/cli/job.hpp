// What every command starts from: the ranks, the log and the options, and the input once it is read.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "src/cli/options.hpp"
#include "src/engine/log.hpp"
#include "src/engine/output/file_registry.hpp"
#include "src/engine/problem.hpp"
#include "src/engine/run_settings.hpp"

namespace tessera {

struct Job {
  const World& world;
  Log& log;
  Options options;
  Clock::time_point start;
  FileRegistry& files;
};

struct LoadedInput {
  Problem problem;
  std::unique_ptr<Start> start;
  RunIdentity identity;
  /// Of one copy as the files list them, before constraints replace any. Kinds that it lacks are left out.
  std::vector<std::pair<std::string, std::int64_t>> terms;
  std::vector<std::string> notes;
  std::vector<int> trajectory_atoms;  // of one copy; empty for all
};

/// Collective. Every rank reads the files, settles the options that depend on them, and keeps only what it needs.
LoadedInput load_input(Job& job);

/// The system, its cell and layout, and each setting with the reason for it.
std::vector<std::string> summary_lines(const Options& options, const LoadedInput& input);

}  // namespace tessera
