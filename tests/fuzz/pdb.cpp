// Seeds: data/charmm/*/*.pdb.gz
#include "src/formats/pdb.hpp"

#include "tests/fuzz/target.hpp"

void tessera::fuzz(const Source& source) {
  if (is_pdb(source.bytes)) parse_pdb(source);
}
