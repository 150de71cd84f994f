// The checkpoint file: named sections, then the atoms in global order, then a checksum.
//
// Little-endian: 8 bytes of signature, the version (32 bits), the number of sections, each section's name and content,
// the atoms' bytes, and the CRC-32 of all that. Counts have 64 bits, and one precedes each name, content and the atoms.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <type_traits>

#include "core/error.hpp"

struct gzFile_s;

namespace tessera {

/// Each part of the program keeps its state under names of its own, such as "layout.mesh". Readers pass over names
/// that they do not know, so a new section needs no new version.
struct Sections {
  std::map<std::string, std::string> content;

  bool has(const std::string& name) const { return content.contains(name); }
  /// Throws InputError if it is missing.
  const std::string& text(const std::string& name) const;

  /// T must have no padding, or equal states would give different files.
  template <class T>
  void put(const std::string& name, const T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    content[name] = std::string(reinterpret_cast<const char*>(&value), sizeof value);
  }

  template <class T>
  T get(const std::string& name) const {
    static_assert(std::is_trivially_copyable_v<T>);
    T value;
    const std::string& bytes = text(name);
    if (bytes.size() != sizeof value) throw InputError("the checkpoint's section " + name + " has the wrong size");
    std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }
};

/// Where `write_checkpoint` keeps the checkpoint before the one at `path`.
std::filesystem::path previous_checkpoint(const std::filesystem::path& path);

/// Writes and syncs a new file, and only then moves the old one aside and the new one into place. After a failure,
/// which is an OutputError, or a kill, the last good checkpoint is at `path` or at `previous_checkpoint(path)`.
void write_checkpoint(const std::filesystem::path& path, const Sections& sections, std::span<const std::byte> atoms);
/// The same, but the old one is dropped, and the one before it stays. It is for another version of the same step.
void replace_checkpoint(const std::filesystem::path& path, const Sections& sections, std::span<const std::byte> atoms);
/// Replaces the checkpoint by one with or without an empty section of this name. It leaves one of format 1 alone.
void set_checkpoint_flag(const std::filesystem::path& path, const std::string& name, bool present);

/// Whether the file starts as a checkpoint does.
bool is_checkpoint(const std::filesystem::path& path);

/// A checkpoint that fails its checks, as opposed to one that this version cannot read.
class DamagedCheckpoint : public InputError {
 public:
  using InputError::InputError;
};

class CheckpointReader {
 public:
  /// Verifies the whole file, a block at a time. Throws DamagedCheckpoint or InputError, naming it.
  explicit CheckpointReader(const std::filesystem::path& path);
  /// A part of `whole`: the sections whose names start with `prefix`, without it, and a range of the atoms' bytes.
  CheckpointReader(const CheckpointReader& whole, const std::string& prefix, std::int64_t offset, std::int64_t bytes);

  const std::filesystem::path& path() const { return path_; }
  std::uint32_t version() const { return version_; }
  const Sections& sections() const { return sections_; }
  std::int64_t atom_bytes() const { return atom_bytes_; }
  /// Reads part of the atoms' bytes. A failure here is one of the machine, not an InputError.
  void read_atoms(std::int64_t offset, std::span<std::byte> bytes);

 private:
  void verify_checksum();
  void read(std::span<std::byte> bytes);
  std::int64_t read_count();
  std::string read_text();
  [[noreturn]] void fail(const char* cause) const;

  std::filesystem::path path_;
  std::shared_ptr<gzFile_s> file_;  // copies and parts share it, so they must be read on one thread
  Sections sections_;
  std::uint32_t version_ = 0;
  std::int64_t length_ = 0, atoms_at_ = 0, atom_bytes_ = 0;
};

}  // namespace tessera
