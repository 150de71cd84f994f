// The PLUMED client.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "src/engine/clients/client.hpp"

namespace tessera {

/// Whether the request's first word is "plumed".
bool asks_for_plumed(const ClientRequest& request);

/// The request's second word names PLUMED's input file.
std::unique_ptr<Client> make_plumed_client(ClientContext& context, const std::optional<std::string>& state);

/// On the root. Cuts PLUMED's files back to the checkpoint, as the client itself does when it resumes.
void rewind_plumed_files(const Problem& problem, const Sections& saved);

}  // namespace tessera
