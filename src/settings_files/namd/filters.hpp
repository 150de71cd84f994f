// The uses of tr and sed by which configurations make one input file from another. No program is started for them.
#pragma once

#include <span>
#include <string>

#include "src/settings_files/namd/script.hpp"

namespace tessera::settings_files::namd {

/// Does what Tcl's exec would with these words, and returns the output unless that goes to a file. Throws InputError
/// with the cause alone for any other program.
std::string run_filters(std::span<const std::string> words, ScriptFiles& files);

}  // namespace tessera::settings_files::namd
