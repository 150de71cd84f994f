// A client in a shared library, behind include/tessera/client.h.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "src/engine/server/client.hpp"

namespace tessera {

/// The seat's first word names the library.
std::unique_ptr<Client> load_library_client(Seat& seat, const std::optional<std::string>& state);

}  // namespace tessera
