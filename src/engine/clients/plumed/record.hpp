// What a checkpoint holds about PLUMED's files, and putting them back as they were then.
#pragma once

#include <map>
#include <string>

#include "src/engine/runtime/content_mark.hpp"
#include "src/engine/runtime/log.hpp"

namespace tessera {

/// Files are named as in PLUMED's input.
struct PlumedRecord {
  bool has_stepped = false;
  std::map<std::string, ContentMark> inputs;
  std::map<std::string, ContentMark> growing;    // such as HILLS
  std::map<std::string, std::string> rewritten;  // the content of those that PLUMED replaces, such as OPES's state

  std::string text() const;
  /// It also takes the shorter record of older checkpoints. Throws InputError.
  static PlumedRecord parse(const std::string& text);

  /// Whether the file holds what one of the rewritten files did.
  bool is_saved_state(const std::string& path) const;
  /// Throws InputError if an input has changed, except into a copy of such a state.
  void check_inputs() const;
  /// Cuts back the growing files and restores the rewritten ones. Throws InputError, and changes none, if a growing
  /// file no longer starts as it did. If the run had `finished`, rows that have been added since are a later stage's,
  /// and the file is backed up first.
  void restore_outputs(bool finished, Log& log) const;
};

/// Whether PLUMED has ever replaced this file. It leaves a copy named bck.last.NAME when it does.
bool was_rewritten(const std::filesystem::path& path);

}  // namespace tessera
