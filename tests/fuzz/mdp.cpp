// Seeds: data/settings/fuzz-seeds/*.mdp
#include "src/settings_files/mdp/mdp.hpp"

#include "tests/fuzz/settings_file.hpp"
#include "tests/fuzz/target.hpp"

void tessera::fuzz(const Source& source) { translate_for_fuzzing(settings_files::mdp::program, source); }
