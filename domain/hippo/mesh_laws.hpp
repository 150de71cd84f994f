// What HIPPO's two meshes carry, and what each atom's own share of them is.
#pragma once

#include "domain/backend.hpp"
#include "domain/mesh/influence.hpp"

namespace tessera::hippo {

/// It has no background, since it serves other sources than the charges too.
MeshLaw electrostatic_law(const BackendSetup& setup);
MeshLaw dispersion_law(const BackendSetup& setup);

/// What takes back each atom's interaction with itself on the mesh, for the whole system, in kJ/mol.
struct SelfEnergies {
  double electrostatic, dispersion;
  double background;  // the energy of the net charge in its uniform background, times the volume in nm^3
};

SelfEnergies self_energies(const BackendSetup& setup);

/// Minus the field that a unit dipole has at itself on the mesh, in 1/nm^3.
double self_field(double beta);

}  // namespace tessera::hippo
