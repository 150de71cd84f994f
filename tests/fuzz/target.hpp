// The entry point of a fuzz target. Its source defines `fuzz`, and names its first inputs in a comment of the form
// "Seeds: GLOB...", relative to tests/.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/error.hpp"
#include "src/formats/source.hpp"

namespace tessera {

/// Parses `source`. It may throw InputError and nothing else.
void fuzz(const Source& source);

}  // namespace tessera

// NOLINTNEXTLINE(misc-definitions-in-headers,readability-identifier-naming): each target is one source.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    tessera::fuzz({"input", {data, data + size}});
  } catch (const tessera::InputError&) {
    return 0;
  }
  return 0;
}
