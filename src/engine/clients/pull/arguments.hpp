// The pull client's arguments: "pull COORDINATE GROUP... KEY=VALUE...".
#pragma once

#include "src/engine/clients/pull/client.hpp"

namespace tessera {

bool asks_for_pull(const ClientRequest& client);

/// On the root. Throws InputError with the cause alone.
PullRequest read_pull_arguments(const Problem& problem, const ClientRequest& client);

}  // namespace tessera
