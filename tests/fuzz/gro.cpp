// Seeds: data/cases/gromacs-*/*.gro*
#include "src/formats/gromacs/gro.hpp"

#include "tests/fuzz/target.hpp"

void tessera::fuzz(const Source& source) {
  if (gromacs::is_gro(source.bytes)) gromacs::read_gro(source);
}
