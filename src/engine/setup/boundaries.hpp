// Open boundaries. The back ends treat every axis as periodic, so an open axis is given an edge that is too long for
// any periodic image to be felt.
#pragma once

#include <span>

#include "core/geometry/cell.hpp"
#include "core/system/settings.hpp"

namespace tessera {

/// Positions have a resolution of 2^-32 of an edge, which is 1e-6 nm at this length.
inline constexpr double longest_edge = 4000;  // nm

struct Boundaries {
  Vec3<bool> periodic{true, true, true};

  bool all_periodic() const { return periodic.x && periodic.y && periodic.z; }
  bool any_periodic() const { return periodic.x || periodic.y || periodic.z; }

  /// `cell` with the vector of each open axis replaced by one of the given length along that axis. Throws InputError
  /// if a periodic vector is not perpendicular to an open axis.
  Cell with_open_edges(Cell cell, const Double3& lengths) const;
};

inline Double3 diagonal(const Cell& cell) { return {cell.ax, cell.by, cell.cz}; }

/// For a cell that no reader has checked. Throws InputError unless it is finite and its periodic edges are positive.
void require_sound_cell(const Cell& cell, const Boundaries& boundaries);

/// The size of the region that the positions occupy, along each axis. There must be some.
Double3 extent_of(std::span<const Double3> positions);

/// What decides how long an open edge must be.
struct Enclosure {
  bool every_pair;     // whether all pairs interact, and so must be nearest images
  double list_radius;  // nm
  double least_patch;  // nm
  double spread;       // nm by which the atoms' extent may grow before the next check

  /// `cell` with each open edge that is too short for atoms of this extent made longer, with room to spare.
  Cell enclosing(const Boundaries& boundaries, const Cell& cell, const Double3& extent) const;
};

}  // namespace tessera
