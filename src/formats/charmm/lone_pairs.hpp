// The place of lone pairs in a PSF's bond graph.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "src/formats/bond_graph.hpp"
#include "src/formats/charmm/psf.hpp"

namespace tessera::charmm {

/// Each massless atom that is no lone pair yet and is bonded to an atom with two hydrogens and nothing else: that
/// bond, and the site without its rule.
std::vector<std::pair<Psf::Tuple<2>, System::VirtualSite>> unlisted_water_sites(const Psf& psf);

/// For a lone pair its first parent, and for any other atom itself. Fails unless the lone pairs are exactly the
/// massless atoms, and have real parents.
std::vector<int> lone_pair_hosts(const System& system, const Place& file);

/// `pairs_within`, where a lone pair takes the place of its host and is zero bonds from it.
std::vector<NearPair> pairs_with_lone_pairs(int max_bonds, std::span<const Psf::Tuple<2>> bonds,
                                            const std::vector<int>& hosts, const Place& file);

}  // namespace tessera::charmm
