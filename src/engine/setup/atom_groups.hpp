// Temperature groups and centre-of-mass groups: their masses and degrees of freedom.
#pragma once

#include <cstdint>
#include <vector>

#include "src/engine/setup/problem.hpp"

namespace tessera {

/// `of_atom` numbers the groups from zero, or is empty. Throws InputError if constraints tie two groups together;
/// `option` names them there.
AtomGroups make_atom_groups(const System& system, const Model& model, std::vector<std::uint8_t> of_atom,
                            std::string_view option);

/// The degrees of freedom of each temperature group, in all copies. The three that a centre-of-mass group loses are
/// shared by the temperature groups in it, in proportion to what they have there.
std::vector<double> temperature_group_freedom(const Problem& problem);

}  // namespace tessera
