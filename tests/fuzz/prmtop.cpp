// Seeds: data/amber/*vacuum/*.prmtop*
#include "src/formats/amber/prmtop.hpp"

#include "tests/fuzz/target.hpp"

void tessera::fuzz(const Source& source) { parse_prmtop(source); }
