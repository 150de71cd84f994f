// Where tests find the project's files, in the build tree and in a bundle alike.
#pragma once

#include <filesystem>

namespace tessera::test {

/// A path under tests/ or examples/, written from the top of the checkout: project_file("tests/data/water.gro").
inline std::filesystem::path project_file(const std::filesystem::path& relative) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "share/tessera" / relative;
}

}  // namespace tessera::test
