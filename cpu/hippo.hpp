// HIPPO on the CPU.
#pragma once

#include <memory>
#include <optional>

#include "cpu/host.hpp"
#include "cpu/pairs.hpp"
#include "domain/hippo/terms.hpp"
#include "domain/profiler.hpp"
#include "domain/store.hpp"

namespace tessera::cpu {

/// Borrows its arguments. `pairs` is empty without a cutoff.
std::unique_ptr<hippo::Terms> make_hippo(Host& host, const BackendSetup& setup, Store<Host>& store,
                                         Profiler<Host>& timed, const std::optional<Pairs>& pairs);

}  // namespace tessera::cpu
