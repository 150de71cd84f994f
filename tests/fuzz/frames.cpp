// Seeds: data/frames/*.dcd data/frames/*.xtc data/frames/*.trr
#include "src/formats/amber/restart.hpp"
#include "src/formats/frames/frame_reader.hpp"
#include "tests/fuzz/target.hpp"

void tessera::fuzz(const Source& source) {
  if (is_netcdf(source.bytes)) return;  // netCDF-C parses those
  constexpr int seed_atoms = 22;
  for (const auto reader = read_frames({source.name, source.bytes, seed_atoms}); reader->next();) {
  }
}
