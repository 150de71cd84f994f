// The command `check`, which tells whether the ranks of a job can simulate together, and how fast their links are.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "comm/probe/links.hpp"
#include "src/engine/context/job.hpp"

namespace tessera {

struct TransportCheck {
  enum class Status : std::uint8_t {
    passed,
    skipped,      // it is not meant for this back end or these nodes
    unavailable,  // it refuses to start, so no run would use it
    failed        // it starts, but damages data
  };
  std::string name;
  Status status = Status::passed;
  std::string reason{};             // unless it passed
  std::vector<std::string> uses{};  // by rank, once it has started; see `Machine::ranks`
  LinkReport links{};

  std::string_view status_name() const;
};

struct CheckResult {
  std::string backend;
  int nodes = 1;
  std::int64_t atoms = 0, steps = 0;  // of the built-in system
  std::vector<TransportCheck> transports;
  std::filesystem::path report_file;  // written as the check goes, so it shows how far a job came that was killed
  std::filesystem::path json_file;    // on the root, a name that is free for the caller

  /// Some transport has passed, and none has failed.
  bool passed() const;
};

/// Collective. Tests every transport, or the one that the options name. Throws InputError if that one cannot be had.
CheckResult check_command(Job& job);

/// A table of the transports, and the verdict.
std::vector<std::string> summary_lines(const CheckResult& result);

}  // namespace tessera
