// Seeds: data/gromacs/*/conf.gro.gz
#include "src/formats/gromacs/gro.hpp"

#include "tests/fuzz/target.hpp"

void tessera::fuzz(const Source& source) {
  if (gromacs::is_gro(source.bytes)) gromacs::read_gro(source);
}
