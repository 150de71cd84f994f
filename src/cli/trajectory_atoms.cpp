#include "src/cli/trajectory_atoms.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include "src/cli/groups/groups.hpp"
#include "src/formats/selection/selection.hpp"

namespace tessera {

std::vector<int> choose_trajectory_atoms(Options& options, const System& system, RunIdentity& identity) {
  constexpr const char* option = "trajectory-atoms";
  if (options.integer("trajectory-every") == 0) options.ignore(option, "there is no trajectory");
  if (!options.has(option)) return {};
  std::vector<int> atoms;
  try {
    atoms = make_selector(options, system).select(options.text(option));
  } catch (const InputError& error) {
    options.fail(option, error.what());
  }
  if (atoms.size() == system.atoms.size()) return {};
  const auto digest = crc32_z(0, reinterpret_cast<const Bytef*>(atoms.data()), atoms.size() * sizeof(int));
  identity.settings[option] = {fmt::format("{} atoms (digest {:08x})", atoms.size(), digest), false};
  return atoms;
}

}  // namespace tessera
