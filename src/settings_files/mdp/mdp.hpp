// GROMACS's mdp files.
#pragma once

#include "src/settings_files/translator.hpp"

namespace tessera::settings_files::mdp {

/// Its table is in keys.cpp.
extern const Program program;

void read(const Source& source, Translator& file);

}  // namespace tessera::settings_files::mdp
