// NAMD's configuration files.
#pragma once

#include "src/settings_files/translator.hpp"

namespace tessera::settings_files::namd {

/// Its table is in keys.cpp.
extern const Program program;

void read(const Source& source, Translator& file);

}  // namespace tessera::settings_files::namd
