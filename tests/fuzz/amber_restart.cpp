// Seeds: data/amber/*vacuum/*.rst7*
#include "src/formats/amber/restart.hpp"
#include "tests/fuzz/target.hpp"

void tessera::fuzz(const Source& source) { parse_amber_restart(source); }
