#include "core/model/restraint_values.hpp"

namespace tessera {

RestraintValues restraint_values(const Model& model) {
  RestraintValues values{.references = model.references};
  for (const System::Restraint& restraint : model.restraints) {
    values.wells.push_back({restraint.k, restraint.lower, restraint.upper});
    values.tails.push_back(restraint.tails);
  }
  for (const System::PositionRestraint& spring : model.position_restraints) {
    values.stiffness.push_back(vec_cast<float>(spring.k));
    values.radii.push_back(static_cast<float>(spring.radius));
  }
  return values;
}

}  // namespace tessera
