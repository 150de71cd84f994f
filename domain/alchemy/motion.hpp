// The parts of dH/dlambda that come from perturbed masses and constraint lengths.
#pragma once

#include "domain/atoms/group_access.hpp"

namespace tessera::alchemy {

/// During a run it takes a trial leapfrog step, as `dynamics::MeasureKinetics` does. Otherwise the atoms may be off
/// their constraints, so it takes the velocities as they are, and the constraints' forces at rest.
struct MeasureMotionSlopes {
  const float* mass_changes;    // B's less A's, by species
  const float* length_changes;  // likewise, by the model's constraints
  float dt;
  bool is_moving;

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

    // The next two are displacements, or at rest velocities.
    typename G::Vectors force{}, free{}, constrained{}, shift{};
    const float time = is_moving ? dt : 1;
    group.read_forces(force);
    group.each([&](int k) {
      constrained[k] = free[k] = time * mul_add(dt * group.w[k], force[k], is_moving ? group.v[k] : Float3{});
    });
    // The constraints' part is the work of their forces over a shift that takes each length from A to B, to first
    // order.
    const auto lengthen = [&](const GroupConstraint& constraint, const Float3& bond, const Float3& change) {
      return constraint.length * changes[&constraint - constraints.data()] - dot(bond, change);
    };
    if (!(is_moving ? group.constrain_steps(constrained) : group.constrain_velocities(constrained)) ||
        !relax_constraints(constraints, group.x, group.w, shift, 1e-6F, type.frozen, lengthen)) {
      return atoms.faults.report(Fault::Kind::constraint, group.id(0));
    }
    group.each([&](int k) {
      if (group.w[k] == 0) return;
      const Float3 after = is_moving ? (1 / dt) * constrained[k] : group.v[k];
      tally.add(lambda::mass, 0.25F * mass_changes[species(k)] * (norm2(group.v[k]) + norm2(after)));
      tally.add(lambda::bonded, dot(constrained[k] - free[k], shift[k]) / (group.w[k] * dt * time));
    });
  }
};

}  // namespace tessera::alchemy
