// The atoms of a pull: their weights, their images and their reference positions.
#pragma once

#include "src/engine/clients/pull/client.hpp"

namespace tessera {

/// On the root. Throws InputError if the reference cannot be used.
PullModel make_pull_model(const Problem& problem, const PullRequest& request);

}  // namespace tessera
