// The files that one instance of PLUMED reads and writes, brought under the command's registry.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "src/engine/clients/plumed/file_calls.hpp"
#include "src/engine/clients/plumed/record.hpp"
#include "src/engine/runtime/file_registry.hpp"

namespace tessera {

class PlumedFiles final : public FileGate {
 public:
  /// In a rehearsal PLUMED reads as usual, but changes no file. `resumed` is the record that a real start goes on from.
  PlumedFiles(FileRegistry& registry, const std::string& client, bool rehearses, const PlumedRecord& resumed = {});

  /// Once PLUMED has read its input, whose main file is `script`. Throws InputError.
  void finish_start(const std::string& script);
  /// Throws InputError if a resumed PLUMED has read neither its hills nor a state that it saved with the checkpoint.
  void check_bias_was_read(const PlumedRecord& resumed) const;
  /// After a rehearsal. Moves the files that the real start would replace to backups. Throws OutputError.
  void back_up_replaced(Log& log) const;
  /// Throws InputError if PLUMED has been kept from a file.
  void check() const;
  /// Registers and locks a file that the run keeps. Throws InputError.
  void claim(const std::string& path) const;

  /// The files that PLUMED opened at its start and appends to, as they are now.
  std::map<std::string, ContentMark> mark_appended() const;
  /// Syncs the files and describes them for a checkpoint. The record of a rehearsal describes the files that the real
  /// start will add to. Throws OutputError.
  PlumedRecord record() const;

  void has_read(const std::string& path) override;
  bool may_write(const std::string& path, bool appends) override;
  bool may_rename(const std::string& path) override;

 private:
  bool may_replace(const std::string& path);
  bool may_touch(const std::string& path);

  FileRegistry& registry_;
  std::string role_;
  bool rehearses_, starting_ = true;
  std::set<std::string> read_, written_, appended_;  // at the start
  std::set<std::string> rewritten_, hills_;
  std::map<std::string, ContentMark> inputs_;
  std::optional<std::string> refusal_;
};

}  // namespace tessera
