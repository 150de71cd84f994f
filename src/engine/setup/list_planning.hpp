// Sizing the pair lists at the start, and again when a run gets hotter or denser than they were sized for.
#pragma once

#include <optional>
#include <span>

#include "src/engine/setup/problem.hpp"

namespace tessera {

/// Sets the lists' radii and intervals, and the conditions that they are sized for.
/// `lattice` is what `start.arrange` returned.
void plan_first_lists(const Problem& problem, const Start& start, const Cell& lattice, Geometry& geometry, Log& log);

/// The steps between checks of the temperature and volume against the lists; zero if the lists cannot change.
int list_review_interval(const Problem& problem);

/// The conditions that new lists should be sized for, if the lists of `geometry` are too narrow or needlessly wide at
/// this temperature in K. Returns nothing if they may stay.
std::optional<ListConditions> conditions_to_serve(const Problem& problem, const Geometry& geometry, double temperature);

/// `present` with lists for these conditions, and patches that hold them. `atoms` are those of the first copy.
Geometry replan_lists(const Problem& problem, const Geometry& present, const ListConditions& conditions,
                      std::span<const AtomState> atoms);

}  // namespace tessera
