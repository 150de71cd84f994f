// The PLUMED client.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "src/engine/server/client.hpp"

namespace tessera {

/// The context's second word names PLUMED's input file.
std::unique_ptr<Client> make_plumed_client(ClientContext& context, const std::optional<std::string>& state);

}  // namespace tessera
