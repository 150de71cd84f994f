#include "src/engine/runtime/agreement.hpp"

#include <fmt/core.h>

#include <optional>
#include <string>

#include "core/error.hpp"
#include "src/formats/output/file.hpp"

namespace tessera {

void agree(const World& world, const std::function<void()>& work) {
  std::optional<std::string> failure;
  bool bad_input = false;
  try {
    work();
  } catch (const InputError& error) {
    failure = error.what();
    bad_input = true;
  } catch (const SimulationError& error) {
    failure = error.what();
  } catch (const OutputError& error) {
    failure = error.what();
  }
  const auto first = static_cast<int>(world.reduce(failure ? world.rank() : world.size(), Reduction::min));
  if (first == world.size()) return;
  std::string message = failure.value_or("");
  world.broadcast(message, first);
  world.broadcast(std::span(&bad_input, 1), first);
  if (first != 0) message += fmt::format(" (on rank {})", first);
  if (bad_input) throw InputError(message);
  throw SimulationError(message);
}

void on_root(const World& world, const std::function<void()>& work) {
  agree(world, [&] {
    if (world.is_root()) work();
  });
}

}  // namespace tessera
