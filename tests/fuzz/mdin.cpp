// Seeds: data/settings/fuzz-seeds/*.mdin
#include "src/settings_files/mdin/mdin.hpp"

#include "tests/fuzz/settings_file.hpp"
#include "tests/fuzz/target.hpp"

void tessera::fuzz(const Source& source) { translate_for_fuzzing(settings_files::mdin::program, source); }
