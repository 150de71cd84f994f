#include "src/formats/input.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string_view>

#include "src/formats/amber/prmtop.hpp"
#include "src/formats/amber/restart.hpp"
#include "src/formats/charmm/crd.hpp"
#include "src/formats/charmm/namd.hpp"
#include "src/formats/charmm/psf.hpp"
#include "src/formats/charmm/topology.hpp"
#include "src/formats/gromacs/gro.hpp"
#include "src/formats/gromacs/topology.hpp"
#include "src/formats/openmm/serialized.hpp"
#include "src/formats/pdb.hpp"
#include "src/formats/source.hpp"
#include "src/formats/text.hpp"

namespace tessera {
namespace {

template <class Reader>
struct Format {
  std::string_view name;
  bool (*recognises)(std::string_view bytes);
  Reader* read;
};

// The first format that recognises a file reads it, so those with a signature come before those without.

const std::initializer_list<Format<System(const Source&, const TopologyInput&)>> topology_formats = {
    {"Amber prmtop", is_prmtop, [](const Source& source, const TopologyInput&) { return parse_prmtop(source); }},

    {"OpenMM System XML", is_xml, [](const Source& source, const TopologyInput&) { return parse_system_xml(source); }},

    {"PSF", charmm::is_psf, charmm::read_topology},

    {"GROMACS top", gromacs::is_topology, gromacs::read_topology},
};

const std::initializer_list<Format<Coordinates(const Source&)>> coordinate_formats = {
    {"Amber NetCDF restart", is_netcdf, parse_netcdf_restart},
    {"OpenMM State XML", is_xml, parse_state_xml},

    {"NAMD binary", charmm::is_namd_binary, charmm::read_namd_positions},
    {"PDB", is_pdb, parse_pdb},
    {"CHARMM crd", charmm::is_crd, charmm::read_crd},

    {"GROMACS gro", gromacs::is_gro, gromacs::read_gro},

    {"Amber restart", is_amber_restart, parse_amber_restart},
};

template <class Reader>
Reader* reader_of(const Source& source, std::initializer_list<Format<Reader>> formats, std::string_view kind) {
  const Place file{source.name};
  if (trimmed(source.bytes).empty()) file.fail("the file is empty");
  std::vector<std::string_view> names;
  for (const Format<Reader>& format : formats) {
    if (format.recognises(source.bytes)) return format.read;
    names.push_back(format.name);
  }
  file.fail(fmt::format("not a {} file in a format that is read ({})", kind, fmt::join(names, ", ")));
}

/// Programs shorten long names, and move a hydrogen's last digit to the front.
bool same_name(std::string_view topology_name, std::string_view coordinate_name) {
  const std::string a = upper_case(topology_name.substr(0, 4));
  const std::string b = upper_case(coordinate_name.substr(0, 4));
  return a.empty() || b.empty() || a == b || a == b.substr(1) + b[0] || b == a.substr(1) + a[0];
}

void match_parameters(System& system, const Coordinates& coordinates, const std::string& file) {
  for (const auto& [name, value] : coordinates.parameters) {
    const auto used = system.parameters.find(name);
    if (used == system.parameters.end()) {
      system.notes.push_back(fmt::format("{}: the parameter {} = {} is not used", file, in_quotes(name), value));
    } else if (used->second != value) {
      Place{file}.fail(fmt::format("the parameter {} is {}, but its default in the System is {}; make them equal",
                                   in_quotes(name), value, used->second));
    }
  }
}

}  // namespace

System read_topology(const TopologyInput& input) {
  const Source source = load_file(input.topology);
  return reader_of(source, topology_formats, "topology")(source, input);
}

Coordinates read_coordinates(const std::filesystem::path& path) {
  const Source source = load_file(path);
  return reader_of(source, coordinate_formats, "coordinate")(source);
}

void read_velocities(const std::filesystem::path& path, Coordinates& coordinates) {
  const Source source = load_file(path);
  const Place file{source.name};
  const auto reader = reader_of(source, coordinate_formats, "velocity");
  if (reader == charmm::read_namd_positions) {
    coordinates.velocities = charmm::read_namd_velocities(source);
  } else if (reader == parse_pdb) {
    coordinates.velocities = parse_pdb(source).positions;  // NAMD writes them there in angstroms per ps
  } else {
    coordinates.velocities = reader(source).velocities;
  }
  if (coordinates.velocities.size() != coordinates.positions.size()) {
    file.fail(fmt::format("has {} velocities, but there are {} atoms", coordinates.velocities.size(),
                          coordinates.positions.size()));
  }
}

void read_extended_system(const std::filesystem::path& path, Coordinates& coordinates) {
  charmm::apply_extended_system(load_file(path), coordinates);
}

void match_coordinates(System& system, const Coordinates& coordinates, const TopologyInput& input,
                       const std::filesystem::path& coordinates_path) {
  const std::string file = coordinates_path.string();
  if (coordinates.positions.size() != system.atoms.size()) {
    Place{file}.fail(fmt::format("has {} atoms, but {} has {}", coordinates.positions.size(), input.topology.string(),
                                 system.atoms.size()));
  }
  match_parameters(system, coordinates, file);
  std::int64_t differing = 0, first = 0;
  for (std::int64_t atom = 0; atom < std::ssize(coordinates.names); ++atom) {
    if (system.atoms[atom].name.empty()) system.atoms[atom].name = coordinates.names[atom];
    if (!same_name(system.atoms[atom].name, coordinates.names[atom]) && differing++ == 0) first = atom;
  }
  if (differing == 0) return;
  system.notes.push_back(
      fmt::format("{} atom names in {} differ from the topology's, first {} for {}; atoms are matched by order",
                  differing, file, in_quotes(coordinates.names[first]), describe_atom(system, first)));
}

}  // namespace tessera
