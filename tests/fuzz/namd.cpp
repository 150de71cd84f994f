// Seeds: data/settings/fuzz-seeds/*.namd
#include "src/settings_files/namd/namd.hpp"

#include "tests/fuzz/settings_file.hpp"
#include "tests/fuzz/target.hpp"

void tessera::fuzz(const Source& source) { translate_for_fuzzing(settings_files::namd::program, source); }
