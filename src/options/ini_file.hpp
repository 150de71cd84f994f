// Reading options from a file of lines NAME = VALUE.
#pragma once

#include <filesystem>

#include "src/options/options.hpp"

namespace tessera {

/// Sets each option of the file, whose relative paths start in the file's folder. See `Options::set` for `layer`.
/// Throws InputError, naming the line.
void read_ini(const std::filesystem::path& path, int layer, Options& options);

}  // namespace tessera
