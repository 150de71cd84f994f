// The pull client's arguments: "pull COORDINATE GROUP... KEY=VALUE...".
#pragma once

#include "src/engine/clients/pull/client.hpp"

namespace tessera {

/// From the context's words. Throws InputError with the cause alone.
PullRequest read_pull_arguments(const ClientContext& context);

}  // namespace tessera
