// Seeds: data/charmm/fuzz-seed.gz data/charmm/*/*.psf.gz
#include "src/formats/charmm/topology.hpp"
#include "tests/fuzz/target.hpp"

/// The input is a PSF, a form feed, and the file "toppar.str".
void tessera::fuzz(const Source& source) {
  const std::size_t split = std::min(source.bytes.find('\f'), source.bytes.size());
  const auto load = [&](const std::filesystem::path& path) -> std::optional<Source> {
    if (path != "toppar.str") return std::nullopt;
    return Source{path.string(), source.bytes.substr(split)};
  };
  charmm::parse_topology({source.name, source.bytes.substr(0, split)}, {.parameters = {"toppar.str"}},
                         Includes(load, 1 << 16));
}
