// Files that a library opens and appends to by itself, such as PLUMED's HILLS, and cutting them back on a resume.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace tessera {

using FileSet = std::set<std::filesystem::path>;

/// The regular files that this process has open for writing, relative to the working directory.
FileSet files_open_for_writing();

/// Syncs the files, and returns their names, sizes and a checksum of their ends.
std::string mark_files(const FileSet& files);

/// Cuts each file back to its mark. Returns those that no longer end there as they did, which it leaves alone.
std::vector<std::filesystem::path> cut_back_files(std::string_view marks);

}  // namespace tessera
