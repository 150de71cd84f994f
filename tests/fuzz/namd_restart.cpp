// Seeds: data/charmm/*/*.coor data/charmm/*.xsc
#include "src/formats/charmm/namd.hpp"
#include "tests/fuzz/target.hpp"

void tessera::fuzz(const Source& source) {
  Coordinates coordinates{{{1, 2, 3}}};
  if (charmm::is_namd_binary(source.bytes)) {
    charmm::read_namd_positions(source);
  } else {
    charmm::apply_extended_system(source, coordinates);
  }
}
