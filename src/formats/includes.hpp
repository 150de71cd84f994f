// Files that other files name, and the limits that keep them from multiplying without end.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>

#include "src/formats/source.hpp"
#include "src/formats/text.hpp"

namespace tessera {

/// Returns nothing if there is no such file.
using FileLoader = std::function<std::optional<Source>(const std::filesystem::path&)>;

/// The regular file at `path`, or else at `path` with ".gz" added.
std::optional<Source> load_if_present(const std::filesystem::path& path);

class Includes {
 public:
  static constexpr int max_depth = 64, max_count = 100'000;
  /// Repeated files and macros may produce this much text, plus `max_growth` times the size of the distinct files.
  static constexpr std::int64_t default_spare_bytes = 64 << 20;
  static constexpr int max_growth = 16;

  explicit Includes(FileLoader loader = load_if_present, std::int64_t spare_bytes = default_spare_bytes)
      : loader_(std::move(loader)), bytes_left_(spare_bytes) {}

  /// The file, which lives as long as this object, or null. `depth` counts the files that are open around `from`.
  const Source* open(const std::filesystem::path& path, const Place& from, int depth);
  /// Counts a file that was loaded elsewhere among the distinct files, which raises the limit on text.
  void admit(const Source& source) { bytes_left_ += max_growth * std::ssize(source.bytes); }
  /// Counts text that an include or a macro produces at `place`, and fails there if it passes the limit.
  void spend(std::size_t bytes, const Place& place);

 private:
  FileLoader loader_;
  std::map<std::filesystem::path, Source> files_;
  std::int64_t bytes_left_;
  int count_ = 0;
};

}  // namespace tessera
