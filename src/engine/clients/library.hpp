// A client in a shared library, behind include/tessera/client.h.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "src/engine/clients/client.hpp"

namespace tessera {

/// The context's first word names the library.
std::unique_ptr<Client> load_library_client(ClientContext& context, const std::optional<std::string>& state);

}  // namespace tessera
