// Seeds: data/charmm/*/toppar.str*
#include "src/formats/charmm/stream.hpp"
#include "tests/fuzz/target.hpp"

/// The input is the only file there is, so a stream can name only itself.
void tessera::fuzz(const Source& source) {
  const auto load = [&](const std::filesystem::path& path) {
    return path == "toppar.str" ? std::optional(source) : std::nullopt;
  };
  Includes includes(load, 1 << 16);
  charmm::Parameters parameters;
  std::vector<std::string> notes;
  charmm::StreamReader(parameters, includes, notes).read("toppar.str");
}
