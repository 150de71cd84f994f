#include "core/model/restraint_values.hpp"

namespace tessera {

RestraintValues restraint_values(const Model& model) {
  RestraintValues values{.references = model.references};
  for (const System::Restraint& restraint : model.restraints) {
    values.wells.push_back({restraint.k, restraint.lower, restraint.upper});
  }
  for (const System::PositionRestraint& spring : model.position_restraints) {
    values.stiffness.push_back(vec_cast<float>(spring.k));
  }
  return values;
}

}  // namespace tessera
