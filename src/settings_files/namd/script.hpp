// A NAMD configuration is a Tcl script, whose unknown commands are its settings.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "src/settings_files/translator.hpp"

namespace tessera::settings_files::namd {

/// The files beside a script, and those that it writes, which are only kept in memory here.
class ScriptFiles {
 public:
  explicit ScriptFiles(const Translator& file) : file_(file) {}

  /// Throws InputError with the cause alone.
  Source read(const std::string& name) const;
  bool exists(const std::string& name) const;
  /// The file must be in or below the script's folder.
  void write(const std::string& name, std::string bytes);
  const std::map<std::filesystem::path, std::string>& written() const { return written_; }

 private:
  const Translator& file_;
  std::map<std::filesystem::path, std::string> written_;
};

/// Runs the script, and returns its settings and NAMD's own commands in the order in which they were met. The
/// interpreter is a safe one: it can read files through `files`, and cannot write any, start programs or use the
/// network. Throws InputError.
std::vector<Statement> run_script(const Source& source, ScriptFiles& files);

}  // namespace tessera::settings_files::namd
