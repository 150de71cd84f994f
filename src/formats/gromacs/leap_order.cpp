#include "src/formats/gromacs/leap_order.hpp"

#include <algorithm>
#include <string_view>

namespace tessera::gromacs {

std::array<int, 4> LeapOrder::operator()(std::array<int, 4> atoms, const TypeKey& types, int function,
                                         const TypeEntry& entry, const ForceField& force_field) {
  const auto allows = [](int wanted, int type) { return wanted == ForceField::wildcard || wanted == type; };
  if (!std::ranges::equal(entry.types, types, allows)) std::ranges::reverse(atoms);

  // Each atom is labelled by its place in the entry. Wildcards sort first.
  std::array<std::pair<std::string_view, int>, 4> labelled;
  for (std::size_t n = 0; n < atoms.size(); ++n) {
    if (entry.types[n] != ForceField::wildcard) labelled[n].first = force_field.bonded_name(entry.types[n]);
    labelled[n].second = atoms[n];
  }
  if (std::tie(labelled[0].first, labelled[1].first) > std::tie(labelled[3].first, labelled[2].first)) {
    std::ranges::reverse(labelled);
    std::ranges::reverse(atoms);
  }

  // The first improper of an entry stays so. Later ones have the atoms around the third sorted.
  if (!seen_entries_.contains(&entry) && first_atoms_.emplace(function, atoms).second) {
    seen_entries_.insert(&entry);
    return atoms;
  }
  std::array outer{labelled[0], labelled[1], labelled[3]};
  std::ranges::sort(outer);
  return {outer[0].second, outer[1].second, atoms[2], outer[2].second};
}

}  // namespace tessera::gromacs
