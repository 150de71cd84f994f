// Seeds: data/gromacs/*.g96
#include "src/formats/gromacs/g96.hpp"

#include "tests/fuzz/target.hpp"

void tessera::fuzz(const Source& source) {
  if (gromacs::is_g96(source.bytes)) gromacs::read_g96(source);
}
