// The parts of dH/dlambda that come from perturbed masses and constraint lengths.
#pragma once

#include "domain/atoms/group_access.hpp"

namespace tessera::alchemy {

/// Takes a trial leapfrog step, as `dynamics::MeasureKinetics` does.
struct MeasureMotionSlopes {
  const float* mass_changes;    // B's less A's, by species
  const float* length_changes;  // likewise, by the model's constraints
  float dt;

  template <class G>
  TESSERA_INLINE void operator()(const AtomView& atoms, G& group, Tally<lambda::count>& tally) const {
    const auto species = [&](int k) { return atoms.identity[group.atom(k)].species; };
    const GroupType& type = atoms.tables.group_types[atoms.tables.species[species(0)].group_type];
    const std::span constraints(atoms.tables.group_constraints + type.first_constraint, type.constraints);
    const float* const changes = length_changes + type.first_constraint;
    bool is_perturbed = false;
    group.each([&](int k) { is_perturbed = is_perturbed || mass_changes[species(k)] != 0; });
    for (int k = 0; k < type.constraints; ++k) is_perturbed = is_perturbed || changes[k] != 0;
    if (!is_perturbed) return;

    typename G::Vectors force{}, free_step{}, step{}, shift{};
    group.read_forces(force);
    group.each([&](int k) { step[k] = free_step[k] = dt * mul_add(dt * group.w[k], force[k], group.v[k]); });
    // The constraints' part is the work of their forces over a shift that takes each length from A to B, to first
    // order.
    const auto lengthen = [&](const GroupConstraint& constraint, const Float3& bond, const Float3& change) {
      return constraint.length * changes[&constraint - constraints.data()] - dot(bond, change);
    };
    if (!group.constrain_steps(step) ||
        !relax_constraints(constraints, group.x, group.w, shift, 1e-6F, type.frozen, lengthen)) {
      return atoms.faults.report(Fault::Kind::constraint, group.id(0));
    }
    group.each([&](int k) {
      if (group.w[k] == 0) return;
      tally.add(lambda::mass, 0.25F * mass_changes[species(k)] * (norm2(group.v[k]) + norm2(step[k]) / (dt * dt)));
      tally.add(lambda::bonded, dot(step[k] - free_step[k], shift[k]) / (group.w[k] * dt * dt));
    });
  }
};

}  // namespace tessera::alchemy
