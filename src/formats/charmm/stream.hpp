// CHARMM's parameter, topology and stream files, with the part of its command language that streams use.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "src/formats/charmm/parameters.hpp"
#include "src/formats/charmm/statements.hpp"
#include "src/formats/includes.hpp"

namespace tessera::charmm {

class StreamReader {
 public:
  /// The arguments must outlive this object, and `includes` must outlive `parameters`.
  StreamReader(Parameters& parameters, Includes& includes, std::vector<std::string>& notes)
      : parameters_(&parameters), includes_(&includes), notes_(&notes) {}

  /// Adds the parameters of a file, or of the files in a folder, to those read so far.
  void read(const std::filesystem::path& path);

 private:
  using Words = std::vector<std::string_view>;

  void read_folder(const std::filesystem::path& folder);
  const Source& open(std::string_view name, const Place& from);
  void run(const Source& source);
  /// Returns false if the rest of the file is to be skipped.
  bool execute(Statements& statements);
  bool command(Statements& statements, std::span<const std::string_view> arguments, bool certain);
  void read_block(Statements& statements, bool topology);
  void read_command(Statements& statements, std::span<const std::string_view> arguments);
  /// Nothing where the value depends on the state of a CHARMM session.
  std::optional<std::string> substituted(std::string_view word, const Place& place) const;
  std::optional<bool> holds(std::span<const std::string_view> condition, const Place& place) const;

  Parameters* parameters_;
  Includes* includes_;
  std::vector<std::string>* notes_;
  std::map<std::string, std::optional<std::string>, std::less<>> variables_;
  std::map<std::string, std::string, std::less<>> units_;  // the names of opened files
  int depth_ = 0, blocks_ = 0;
  bool unordered_ = false;
};

}  // namespace tessera::charmm
