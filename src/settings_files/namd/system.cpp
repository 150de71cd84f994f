// The rules for the input files, the forces and the restraints.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "src/settings_files/namd/atom_files.hpp"
#include "src/settings_files/namd/colvars.hpp"
#include "src/settings_files/namd/rules.hpp"

namespace tessera::settings_files::namd {
namespace {

constexpr double angstrom = 0.1;  // nm

/// The checkpoint that an earlier stage has written in place of NAMD's restart file, or nothing.
std::string checkpoint_for(Translator& file, std::string_view key) {
  if (!file.has(key)) return {};
  std::filesystem::path path = file.text(key);
  if (path.extension() != ".coor" && path.extension() != ".vel" && path.extension() != ".xsc") return {};
  if (path.replace_extension().extension() == ".restart") path.replace_extension();
  std::string checkpoint = path.string() + ".chk";
  if (!file.exists(checkpoint)) return {};
  if (file.exists(file.text(key)) && !file.is_taken("coordinates")) {
    file.fail(key, fmt::format("both it and {} exist; choose one with --coordinates", checkpoint));
  }
  return checkpoint;
}

void read_cell(Translator& file) {
  if (!file.has("cellBasisVector1") || file.has("extendedSystem")) return;
  std::array<Double3, 3> edges{};
  for (int axis = 0; axis < 3; ++axis) {
    const std::string key = fmt::format("cellBasisVector{}", axis + 1);
    const std::vector<double> v = file.reals(key, 3);
    if (v[axis] == 0 || std::any_of(v.begin() + axis + 1, v.end(), [](double x) { return x != 0; })) {
      return file.refuse(
          key, "the first edge must be along x and the second in the xy plane; extendedSystem takes any cell");
    }
    edges.at(axis) =
        std::copysign(angstrom, v[axis]) * Double3{v[0], v[1], v[2]};  // either sign gives the same lattice
  }
  const Cell cell{edges[0].x, edges[1].x, edges[1].y, edges[2].x, edges[2].y, edges[2].z};
  const Double3 lengths = edge_lengths(cell), degrees = edge_degrees(cell);
  file.set("box", fmt::format("{} {} {} {} {} {}", lengths.x, lengths.y, lengths.z, degrees.x, degrees.y, degrees.z),
           {"cellBasisVector1"});
}

void read_start(Translator& file) {
  const char* const key = file.has("binCoordinates") ? "binCoordinates"
                          : file.has("ambercoor")    ? "ambercoor"
                                                     : "coordinates";
  const std::string checkpoint = checkpoint_for(file, key);
  if (file.has(key)) file.set("coordinates", file.path_of(checkpoint.empty() ? file.text(key) : checkpoint), {key});
  if (!checkpoint.empty()) file.replace(key, "the checkpoint " + checkpoint);
  for (const auto& [other, option] : {std::pair{"binVelocities", "velocities"}, std::pair{"velocities", "velocities"},
                                      std::pair{"extendedSystem", "extended-system"}}) {
    if (!file.has(other)) continue;
    if (!checkpoint.empty() && checkpoint_for(file, other) == checkpoint) {
      file.replace(other, "the checkpoint " + checkpoint);
    } else if (file.is_taken("coordinates") && !file.exists(file.text(other))) {
      file.replace(other, "the option coordinates");
    } else {
      file.set(option, file.path_of(file.text(other)), {other});
    }
  }
}

void read_pair_scaling(Translator& file) {
  file.choice("exclude", {"scaled1-4"});
  const char* const key = file.has("oneFourScaling") ? "oneFourScaling" : "1-4scaling";
  if (const double usual = file.is_on("amber") ? 1 / 1.2 : 1; std::abs(file.real(key) - usual) > 1e-3) {
    file.refuse(key, fmt::format("1-4 pairs are scaled as the topology has it, so it must be {:g}", usual));
  }
}

void read_cutoff(Translator& file) {
  const bool has_cell = file.has("cellBasisVector1") || file.has("extendedSystem");
  if (!has_cell && !file.is_on("PME") && file.is_on("FullDirect")) {
    file.replace("cutoff", "all pairs, for Lennard-Jones terms too");
    return file.set("electrostatics", "direct", {"FullDirect"});
  }
  if (!file.is_on("PME")) file.refuse("PME", "NAMD's shifted Coulomb cutoff is not supported", "electrostatics");
  file.set("electrostatics", "ewald", {"PME"});
  file.set("cutoff", angstrom * file.real("cutoff"), {"cutoff"});
  const bool is_switched = file.is_on("switching");
  file.set("lj-modifier",
           !is_switched                      ? "none"
           : file.is_on("vdwForceSwitching") ? "force-switch"
                                             : "charmm-switch",
           {"vdwForceSwitching", "switching"});
  if (is_switched) file.set("switch-distance", angstrom * file.real("switchdist"), {"switchdist"});
  file.set_switch("dispersion-correction", file.is_on("LJcorrection"), {"LJcorrection"});
  if (file.is_on("LJcorrection")) file.replace("LJcorrection", "tessera's dispersion correction");
}

Source read_named(const ScriptFiles& files, const Statement& statement) {
  try {
    return files.read(statement.value);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}: {}", statement.place, statement.key, error.what()));
  }
}

std::map<double, std::vector<int>> read_column(Translator& file, const ScriptFiles& files, const char* key,
                                               const char* column) {
  const std::vector<Statement> names = file.all(file.has(key) ? key : "coordinates");
  if (names.empty()) file.fail(key, "it is needed");
  return marked_atoms(file, read_named(files, names.back()), file.choice(column, {"O", "B", "X", "Y", "Z"}));
}

/// NAMD's energy is k d^2.
void read_position_restraints(Translator& file, const ScriptFiles& files) {
  std::string axes;
  if (file.is_on("selectConstraints")) {
    for (const char axis : {'x', 'y', 'z'})
      axes += file.is_on(fmt::format("selectConstr{}", axis)) ? std::string(1, axis) : "";
    if (axes.empty()) file.fail("selectConstraints", "no axis is selected");
  }
  for (const auto& [k, atoms] : read_column(file, files, "conskfile", "conskcol")) {
    if (k < 0) continue;  // as in NAMD
    file.set("restrain-positions",
             fmt::format("{}, {} kcal/mol/A^2{}", selection_of(atoms), spelled(2 * k * file.real("constraintScaling")),
                         axes.empty() ? "" : ", " + axes),
             {"conskfile", "constraints"});
  }
  const char* const reference = file.has("consref") ? "consref" : "coordinates";
  if (file.has(reference)) file.set("restraint-reference", file.path_of(file.text(reference)), {reference});
}

void read_fixed_atoms(Translator& file, const ScriptFiles& files) {
  std::vector<int> fixed;
  for (const auto& [value, atoms] : read_column(file, files, "fixedAtomsFile", "fixedAtomsCol")) {
    fixed.insert(fixed.end(), atoms.begin(), atoms.end());
  }
  std::ranges::sort(fixed);
  if (!fixed.empty()) file.set("fix-atoms", selection_of(fixed), {"fixedAtomsFile", "fixedAtoms"});
}

}  // namespace

void read_inputs(Translator& file) {
  const bool is_amber = file.is_on("amber");
  const char* const topology = is_amber ? "parmfile" : "structure";
  if (file.has(topology)) file.set("topology", file.path_of(file.text(topology)), {topology});
  if (!is_amber && file.has("parameters")) {
    if (!file.is_on("paraTypeCharmm"))
      file.refuse("paraTypeCharmm", "X-PLOR's parameter files are not read", "parameters");
    for (const Statement& statement : file.all("parameters")) {
      file.set_at("parameters", file.path_of(statement.value), statement.place);
    }
  }
  read_start(file);
  read_cell(file);
}

void read_forces(Translator& file) {
  read_pair_scaling(file);
  read_cutoff(file);
  const std::string_view rigid = file.choice("rigidBonds", {"all", "water", "none"});
  file.set("constraints", rigid == "all" ? "h-bonds" : "none", {"rigidBonds"});
  if (!file.is_taken("constraints")) file.set_switch("rigid-water", rigid != "none", {"rigidBonds"});
  if (file.is_on("eFieldOn")) {
    const std::vector<double> field = file.reals("eField", 3);
    file.set("electric-field", field_in_volts({field[0], field[1], field[2]}), {"eField"});
  }
}

void read_restraints(Translator& file, const ScriptFiles& files) {
  if (file.is_on("constraints")) read_position_restraints(file, files);
  if (file.is_on("fixedAtoms")) read_fixed_atoms(file, files);
  if (file.is_on("extraBonds")) {
    for (const Statement& name : file.all("extraBondsFile")) read_extra_bonds(file, read_named(files, name));
  }
  if (file.is_on("colvars")) {
    for (const Statement& name : file.all("colvarsConfig")) read_colvars(file, read_named(files, name), files);
  }
}

}  // namespace tessera::settings_files::namd
