// What is already there under an output's name: looking at it, and getting it out of the way.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>

#include "src/engine/runtime/log.hpp"

namespace tessera {

/// The absolute path with all links followed, even one to a file that does not exist yet.
std::filesystem::path place_of(const std::filesystem::path& path);

/// In bytes. Zero unless the path names a regular file.
std::int64_t size_on_disk(const std::filesystem::path& path);

/// Up to `most` bytes from the start of a regular file; empty for anything else.
std::string read_start(const std::filesystem::path& path, std::size_t most = std::string::npos);

/// The first free one of NAME.backup1.EXT, NAME.backup2.EXT and so on, for NAME.EXT.
std::filesystem::path backup_name(const std::filesystem::path& path);

/// Renames the file to its `backup_name`, unless it is missing or empty. `reason` follows the file's name in the log.
/// Throws OutputError.
void move_to_backup(const std::filesystem::path& path, const std::string& reason, Log& log);
/// The same for a file that must also stay where it is.
void copy_to_backup(const std::filesystem::path& path, const std::string& reason, Log& log);

}  // namespace tessera
