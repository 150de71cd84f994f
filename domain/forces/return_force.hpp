// The halo payload that returns forces to their atoms' owners, and clears those of the copies.
#pragma once

#include <limits>

#include "domain/atoms/force_sums.hpp"

namespace tessera {

struct ReturnForce {
  using Value = Long3;
  Forces forces;

  TESSERA_INLINE Long3 read(int atom) const {
    const bool finite = forces.narrow[atom].is_finite();
    const Long3 quanta = forces.total(atom);
    forces.clear(atom);
    return finite ? quanta : Long3{not_finite, 0, 0};
  }
  TESSERA_INLINE void write(int atom, const Long3& quanta) const {
    if (quanta.x == not_finite) return forces.flag(atom, NarrowForce::not_finite);
    if (quanta.x == 0 && quanta.y == 0 && quanta.z == 0) return;
    if (is_narrow(vec_cast<float>(quanta), forces.limit))
      return forces.add_narrow(atom, vec_cast<std::int32_t>(quanta));
    forces.add_wide(atom, quanta);
  }

  static constexpr std::int64_t not_finite = std::numeric_limits<std::int64_t>::min();
};

}  // namespace tessera
