#include "src/formats/charmm/lone_pairs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

namespace tessera::charmm {

std::vector<std::pair<Psf::Tuple<2>, System::VirtualSite>> unlisted_water_sites(const Psf& psf) {
  const std::vector<System::Atom>& atoms = psf.system.atoms;
  std::vector<bool> listed(atoms.size());
  for (const System::VirtualSite& site : psf.system.sites) listed[site.atom] = true;
  struct Centre {
    Psf::Tuple<2> bond;
    int site;
    std::vector<int> others;
  };
  std::map<int, Centre> centres;
  for (const Psf::Tuple<2>& bond : psf.bonds) {
    for (const int end : {0, 1}) {
      const int atom = bond.atoms[end];
      if (atoms[atom].mass == 0 && !listed[atom]) centres.try_emplace(bond.atoms[1 - end], Centre{bond, atom, {}});
    }
  }
  for (const Psf::Tuple<2>& bond : psf.bonds) {
    for (const int end : {0, 1}) {
      const auto centre = centres.find(bond.atoms[end]);
      const int other = bond.atoms[1 - end];
      if (centre != centres.end() && other != centre->second.site) centre->second.others.push_back(other);
    }
  }
  std::vector<std::pair<Psf::Tuple<2>, System::VirtualSite>> sites;
  for (const auto& [oxygen, centre] : centres) {
    const std::vector<int>& others = centre.others;
    if (others.size() != 2 || !atoms[others[0]].hydrogen || !atoms[others[1]].hydrogen) continue;
    sites.push_back({centre.bond, {centre.site, {oxygen, others[0], others[1]}, {}}});
  }
  return sites;
}

std::vector<int> lone_pair_hosts(const System& system, const Place& file) {
  const auto refuse = [&](int atom, std::string_view cause) {
    file.fail(fmt::format("{} {}", describe_atom(system, atom), cause));
  };
  std::vector<int> hosts(system.atoms.size());
  std::iota(hosts.begin(), hosts.end(), 0);
  for (const System::VirtualSite& site : system.sites) {
    if (std::exchange(hosts[site.atom], site.parents[0]) != site.atom) refuse(site.atom, "is a lone pair twice");
    if (system.atoms[site.atom].mass != 0) refuse(site.atom, "is a lone pair but has a mass");
    if (std::ranges::any_of(site.parents, [&](int atom) { return atom >= 0 && system.atoms[atom].mass == 0; })) {
      refuse(site.atom, "is built on another lone pair, which is not supported");
    }
  }
  for (int atom = 0; atom < std::ssize(hosts); ++atom) {
    if (system.atoms[atom].mass == 0 && hosts[atom] == atom) refuse(atom, "has no mass and no record under !NUMLP");
  }
  return hosts;
}

std::vector<NearPair> pairs_with_lone_pairs(int max_bonds, std::span<const Psf::Tuple<2>> bonds,
                                            const std::vector<int>& hosts, const Place& file) {
  std::vector<std::array<int, 2>> real_bonds;
  for (const Psf::Tuple<2>& bond : bonds) {
    const auto [a, b] = bond.atoms;
    if (hosts[a] == a && hosts[b] == b) real_bonds.push_back(bond.atoms);
  }
  std::vector<NearPair> pairs = pairs_within(max_bonds, static_cast<int>(hosts.size()), real_bonds, file);
  const std::size_t real_pairs = pairs.size();
  const auto add = [&](int a, int b, int distance) { pairs.push_back({{std::min(a, b), std::max(a, b)}, distance}); };

  std::vector<std::vector<int>> groups(hosts.size());  // an atom and its lone pairs
  for (int atom = 0; atom < std::ssize(hosts); ++atom) {
    std::vector<int>& group = groups[hosts[atom]];
    if (group.size() == max_group_atoms) {
      file.fail(fmt::format("atom {} has {} or more lone pairs", hosts[atom] + 1, max_group_atoms));
    }
    for (const int other : group) add(atom, other, 0);
    group.push_back(atom);
  }
  for (std::size_t n = 0; n < real_pairs; ++n) {
    const NearPair pair = pairs[n];
    for (const int a : groups[pair.atoms[0]]) {
      for (const int b : groups[pair.atoms[1]]) {
        if (hosts[a] != a || hosts[b] != b) add(a, b, pair.bonds);
      }
    }
  }
  return pairs;
}

}  // namespace tessera::charmm
