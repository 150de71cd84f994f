#include "src/engine/settings/groups.hpp"

#include "src/options/ini_file.hpp"

namespace tessera {

std::vector<OptionGroup> option_groups() {
  return {input_options(),        force_options(),    restraint_options(), client_options(),
          minimization_options(), dynamics_options(), ensemble_options(),  replica_options(),
          tempering_options(),    output_options(),   mistake_options(),   machine_options()};
}

Options make_options(const std::vector<std::pair<std::string, std::string>>& values) {
  Options options(option_groups());
  int layer = 0;
  for (const auto& [name, value] : values) {
    if (name == "config") read_ini(value, layer++, options);
  }
  for (const auto& [name, value] : values) {
    if (name != "config") options.set(folded(name), value, layer, "");
  }
  return options;
}

}  // namespace tessera
