// How this program was built.
#pragma once

#include <string>

namespace tessera {

std::string program_version();
/// The compiler, and CUDA's version or its absence.
std::string build_description();

}  // namespace tessera
