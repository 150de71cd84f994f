// The force term for all that depends on lambda, apart from position restraints.
#pragma once

#include <functional>
#include <memory>

#include "domain/forces/force_term.hpp"
#include "domain/mesh/mesh_window.hpp"

namespace tessera {

/// Those of other terms, on which perturbed atoms have their mixed sources.
struct PerturbedMeshes {
  std::function<MeshView()> electrostatic, dispersion;  // each as it is now; empty if there is none
  float* dispersion_roots = nullptr;                    // see `DispersionSources::perturbed_roots`
};

/// Each back end instantiates this in a file of its own.
template <class Exec>
std::unique_ptr<ForceTerm> make_perturbed_term(const TermContext<Exec>& context, PerturbedMeshes meshes);

}  // namespace tessera
