// What the targets for other programs' settings files share.
#pragma once

#include <algorithm>

#include "src/settings_files/programs.hpp"

namespace tessera {

/// What follows a form feed in the input is every other file that it names.
inline void translate_for_fuzzing(const settings_files::Program& program, const Source& source) {
  const std::size_t split = std::min(source.bytes.find('\f'), source.bytes.size());
  const auto load = [&](const std::filesystem::path& path) {
    return std::optional(Source{path.string(), source.bytes.substr(split)});
  };
  const auto exists = [](const std::filesystem::path& path) { return path.extension() == ".chk"; };
  settings_files::program_of(source);
  settings_files::translate(program, {source.name, source.bytes.substr(0, split)}, {.load = load, .exists = exists});
}

}  // namespace tessera
