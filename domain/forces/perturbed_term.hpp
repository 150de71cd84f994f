// The force term for all that depends on lambda, apart from position restraints.
#pragma once

#include <functional>
#include <memory>

#include "domain/forces/force_term.hpp"
#include "domain/mesh/mesh_window.hpp"

namespace tessera {

/// `mesh` gives the electrostatic mesh as it is now, and is empty without Ewald sums. Each back end instantiates this
/// in a file of its own.
template <class Exec>
std::unique_ptr<ForceTerm> make_perturbed_term(const TermContext<Exec>& context, std::function<MeshView()> mesh);

}  // namespace tessera
