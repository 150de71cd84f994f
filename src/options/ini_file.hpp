// Reading and writing options as a file of lines NAME = VALUE.
#pragma once

#include <filesystem>

#include "src/options/options.hpp"

namespace tessera {

/// Sets each option of the file, whose relative paths start in the file's folder. See `Options::set` for `layer`.
/// If it is another program's settings file, that becomes the value of the option for it. Throws InputError, naming
/// the line.
void read_ini(const std::filesystem::path& path, int layer, Options& options);

/// The lines that set what the user and a settings file have chosen. `folder` leads from where they will be kept to the
/// working folder. Throws InputError.
std::string ini_text(const Options& options, const std::filesystem::path& folder);

}  // namespace tessera
