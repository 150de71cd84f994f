// Turning a failure on some ranks into the same failure on all.
#pragma once

#include <functional>

#include "comm/world.hpp"

namespace tessera {

/// Collective. Runs `work`, which must not communicate. If it throws an InputError, a SimulationError or an OutputError
/// on any rank, every rank throws that of the lowest such rank; an OutputError becomes a SimulationError.
void agree(const World& world, const std::function<void()>& work);

/// The same for work that only the root does.
void on_root(const World& world, const std::function<void()>& work);

}  // namespace tessera
