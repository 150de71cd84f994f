#include "comm/environment.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cstdlib>
#include <string>

#include "core/error.hpp"

namespace tessera::comm {

std::optional<int> integer_variable(const World& world, const char* name, int least) {
  const char* own = std::getenv(name);
  std::string text = own != nullptr ? own : "";
  world.broadcast(text);
  if (text.empty()) return std::nullopt;
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || *end != '\0' || value < least) {
    throw InputError(fmt::format("{} is '{}', but must be a whole number of at least {}", name, text, least));
  }
  return value;
}

}  // namespace tessera::comm
