#include "src/engine/settings/atom_names.hpp"

#include "src/engine/settings/in_memory_input.hpp"
#include "src/formats/atom_names.hpp"
#include "src/formats/elements.hpp"
#include "src/formats/input.hpp"
#include "src/formats/output/checkpoint.hpp"
#include "src/formats/read_once.hpp"

namespace tessera {
namespace {

void take_names_from_file(const Options& options, std::string_view option, System& system) {
  const std::string& path = options.text(option);
  if (is_checkpoint(path)) return;  // the stages before it have passed on any names that it has
  const Coordinates named = read_coordinates(path);
  require_equal_counts(path, std::ssize(named.positions), input_name(options, "topology"), std::ssize(system.atoms));
  if (system.element_mismatch.empty()) system.element_mismatch = compare_elements(system, named, path);
  take_names(system, named, path);
}

}  // namespace

std::string choose_atom_names(Options& options, const Coordinates& coordinates, System& system) {
  if (!system.unnamed) {
    options.ignore("atom-names", "the system has its residues already");
    return {};
  }
  if (options.has("atom-names")) {
    take_names_from_file(options, "atom-names", system);
    if (system.unnamed) options.fail("atom-names", "the file has no names and residues; give a PDB file");
  } else {
    take_names(system, coordinates, input_name(options, "coordinates"));
  }
  // Stages share their options, so the reference may be a file that no stage has written yet.
  if (system.unnamed && options.has("restraint-reference") &&
      input_file_type(options.text("restraint-reference")) == std::filesystem::file_type::regular) {
    take_names_from_file(options, "restraint-reference", system);
  }
  return system.unnamed ? "" : store_names(system);
}

}  // namespace tessera
