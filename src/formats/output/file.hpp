// An output file whose every write is checked.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace tessera {

/// A file could not be written. The message names it and the cause.
class OutputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Writes are not buffered. Every member throws OutputError on failure.
class OutputFile {
 public:
  /// Creates the file if it is missing, and keeps what it holds.
  explicit OutputFile(std::filesystem::path path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  const std::filesystem::path& path() const { return path_; }
  /// A name by which a library can open this very file, even if `path` has odd characters or has been renamed.
  std::filesystem::path descriptor_path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }
  std::int64_t size() const;
  /// The bytes must be there.
  void read(std::int64_t offset, std::span<char> bytes) const;

  void append(std::span<const std::byte> bytes);
  void append(std::string_view text) { append(std::as_bytes(std::span(text))); }
  void overwrite(std::int64_t offset, std::span<const std::byte> bytes);
  void cut_back(std::int64_t size);
  /// Returns once the contents would survive a power cut.
  void sync();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  int descriptor_;
};

/// The name under which a file is written before it is renamed to `path`.
inline std::filesystem::path draft_of(const std::filesystem::path& path) { return path.string() + ".new"; }

/// Renames, replacing `to`, and makes the change survive a power cut.
void rename_durably(const std::filesystem::path& from, const std::filesystem::path& to);

/// The bytes of one value, in the machine's order.
template <class T>
std::span<const std::byte> bytes_of(const T& value) {
  return std::as_bytes(std::span(&value, 1));
}

}  // namespace tessera
