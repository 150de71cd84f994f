// Options from another program's settings file.
#pragma once

#include "src/options/options.hpp"

namespace tessera {

/// Reads the file that the option mdp, mdin or namd names, if any does, and adopts its values for the options that
/// nobody has chosen yet. `names_output` lets it choose the prefix of the output. Throws InputError.
void adopt_settings_file(Options& options, bool names_output = true);

}  // namespace tessera
