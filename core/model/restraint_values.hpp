// The numbers of a model's restraints, apart from the atoms that they act on.
#pragma once

#include <vector>

#include "core/bonded/restraint.hpp"
#include "core/model/model.hpp"

namespace tessera {

struct RestraintValues {
  std::vector<Well> wells;                     // for each of `Model::restraints`
  std::vector<Float3> stiffness;               // for each of `Model::position_restraints`, in kJ/mol/nm^2
  std::vector<RestraintReference> references;  // as `Model::references`
  std::vector<RestraintTails> tails;           // for each of `wells`
  std::vector<float> radii;                    // for each of `stiffness`, in nm

  bool operator==(const RestraintValues&) const = default;
};

RestraintValues restraint_values(const Model& model);

}  // namespace tessera
