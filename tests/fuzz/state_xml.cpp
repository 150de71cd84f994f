// Seeds: data/openmm/*vacuum/state.xml.gz
#include "src/formats/openmm/serialized.hpp"
#include "tests/fuzz/target.hpp"

void tessera::fuzz(const Source& source) { parse_state_xml(source); }
