// The PLUMED client.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "src/engine/server/client.hpp"

namespace tessera {

/// The seat's second word names PLUMED's input file.
std::unique_ptr<Client> make_plumed_client(Seat& seat, const std::optional<std::string>& state);

}  // namespace tessera
