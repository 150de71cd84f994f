// Amber's NetCDF conventions, for restarts and for trajectories of one frame.
#include <fmt/format.h>

#include <cmath>

#include "core/numeric/units.hpp"
#include "src/formats/amber/restart.hpp"
#include "src/formats/netcdf/dataset.hpp"
#include "src/formats/text.hpp"

namespace tessera {
namespace {

constexpr std::string_view hdf5_signature = "\x89HDF";

/// The variable's vectors in `unit`, which its own unit must start with. Empty if there is no such variable.
std::vector<Double3> read_vectors(const netcdf::Dataset& dataset, const Place& file, std::string_view name,
                                  std::string_view unit, double factor) {
  const auto found = dataset.variables.find(name);
  if (found == dataset.variables.end()) return {};
  const netcdf::Variable& variable = found->second;
  const auto fail = [&](std::string_view cause) { file.fail(fmt::format("the variable {} {}", name, cause)); };
  if (variable.per_record && dataset.records != 1) {
    file.fail(fmt::format("is a trajectory of {} frames; save the wanted one as a restart", dataset.records));
  }
  if (variable.shape.empty() || variable.shape.back() != 3) fail("does not hold vectors of three components");
  if (!variable.first_record) fail("is cut off");
  if (const auto stated = variable.attributes.find("units");
      stated != variable.attributes.end() && !upper_case(stated->second.bytes).starts_with(upper_case(unit))) {
    fail(fmt::format("is in {}, not {}", in_quotes(stated->second.bytes), unit));
  }
  if (const auto scale = variable.attributes.find("scale_factor"); scale != variable.attributes.end()) {
    if (!scale->second.is_real() || scale->second.size() != 1) fail("has a scale_factor that is not one real number");
    factor *= scale->second.real(0);
  }
  const netcdf::Values& values = *variable.first_record;
  if (!values.is_real()) fail("does not hold real numbers");
  std::vector<Double3> vectors(values.size() / 3);
  for (std::size_t k = 0; k < vectors.size(); ++k) {
    vectors[k] = factor * Double3{values.real(3 * k), values.real(3 * k + 1), values.real(3 * k + 2)};
    // NetCDF fills what was never written with 1e37.
    if (!(norm(vectors[k]) < 1e30)) fail(fmt::format("has no finite value in row {}", k + 1));
  }
  return vectors;
}

}  // namespace

bool is_netcdf(std::string_view bytes) { return netcdf::is_classic(bytes) || bytes.starts_with(hdf5_signature); }

Coordinates parse_netcdf_restart(const Source& source) {
  const Place file{source.name};
  if (source.bytes.starts_with(hdf5_signature)) {
    file.fail("HDF5-based NetCDF-4 is not supported; convert it with: nccopy -k 64-bit-offset IN OUT");
  }
  const netcdf::Dataset dataset = netcdf::parse_dataset(source);
  Coordinates coordinates;
  coordinates.positions = read_vectors(dataset, file, "coordinates", "angstrom", units::angstrom);
  if (coordinates.positions.empty()) file.fail("has no variable 'coordinates', so it is not an Amber restart");
  coordinates.velocities = read_vectors(dataset, file, "velocities", "angstrom/picosecond", units::angstrom);
  if (!coordinates.velocities.empty() && coordinates.velocities.size() != coordinates.positions.size()) {
    file.fail("the numbers of velocities and of positions differ");
  }
  const std::vector<Double3> lengths = read_vectors(dataset, file, "cell_lengths", "angstrom", units::angstrom);
  const std::vector<Double3> angles = read_vectors(dataset, file, "cell_angles", "degree", 1);
  if (lengths.size() != angles.size() || lengths.size() > 1) file.fail("cell_lengths and cell_angles are not one box");
  if (!lengths.empty() && lengths[0] != Double3{}) coordinates.cell = file.cell(lengths[0], angles[0]);
  return coordinates;
}

}  // namespace tessera
