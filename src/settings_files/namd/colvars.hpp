// The part of the Colvars module that the pull client can do: harmonic biases on simple variables.
#pragma once

#include "src/settings_files/namd/script.hpp"

namespace tessera::settings_files::namd {

/// Sets a pull client for each bias on each variable. Throws InputError for anything else that the file asks for.
void read_colvars(Translator& file, const Source& source, const ScriptFiles& files);

}  // namespace tessera::settings_files::namd
