// Seeds: data/charmm/*/*.crd.gz
#include "src/formats/charmm/crd.hpp"

#include "tests/fuzz/target.hpp"

void tessera::fuzz(const Source& source) {
  if (charmm::is_crd(source.bytes)) charmm::read_crd(source);
}
