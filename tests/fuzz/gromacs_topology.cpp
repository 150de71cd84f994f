// Seeds: data/gromacs/*/topol.top*
#include "src/formats/gromacs/topology.hpp"
#include "tests/fuzz/target.hpp"

/// What follows a form feed in the input is the file "included.itp". The limits are scaled to the memory cap.
void tessera::fuzz(const Source& source) {
  const std::size_t split = std::min(source.bytes.find('\f'), source.bytes.size());
  const auto load = [&](const std::filesystem::path& path) -> std::optional<Source> {
    if (path != "included.itp") return std::nullopt;
    return Source{path.string(), source.bytes.substr(split)};
  };
  gromacs::parse_topology({source.name, source.bytes.substr(0, split)}, {.reads_state_b = source.bytes.size() % 2 == 0},
                          Includes(load, 1 << 16), 1 << 16);
}
