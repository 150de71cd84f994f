// HIPPO on the CPU.
#pragma once

#include <any>

namespace tessera::cpu {

/// Its `TermFactory` for this back end.
std::any hippo_term_factory();

}  // namespace tessera::cpu
