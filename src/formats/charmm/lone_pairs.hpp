// The place of lone pairs in a PSF's bond graph.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "src/formats/bond_graph.hpp"
#include "src/formats/charmm/psf.hpp"

namespace tessera::charmm {

/// Finds the massless atoms that the PSF does not list as lone pairs, and that are bonded to a water's oxygen: an atom
/// with two hydrogens and nothing else. Gives each one's bond, and its virtual site, whose rule is still to be set.
std::vector<std::pair<Psf::Tuple<2>, System::VirtualSite>> unlisted_water_sites(const Psf& psf);

/// For a lone pair its first parent, and for any other atom itself. Fails unless the lone pairs are exactly the
/// massless atoms, and have real parents.
std::vector<int> lone_pair_hosts(const System& system, const Place& file);

/// `pairs_within`, where a lone pair takes the place of its host and is zero bonds from it.
std::vector<NearPair> pairs_with_lone_pairs(int max_bonds, std::span<const Psf::Tuple<2>> bonds,
                                            const std::vector<int>& hosts, const Place& file);

}  // namespace tessera::charmm
