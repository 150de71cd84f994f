// Amber's NetCDF conventions, for restarts and for trajectories of one frame.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/numeric/units.hpp"
#include "src/formats/amber/restart.hpp"
#include "src/formats/netcdf/crash_report.hpp"
#include "src/formats/netcdf/variable.hpp"
#include "src/formats/text.hpp"

namespace tessera {
namespace {

/// NetCDF-4 can declare values that it does not store. Real coordinates take far more than half a bit each, even
/// packed.
constexpr double most_values_per_byte = 16;

/// Throws netcdf::Error unless the variable's shape is that of vectors which the file could hold.
void check_shape(const netcdf::Variable& variable, const Source& source) {
  if (variable.shape().size() < (variable.has_records() ? 2U : 1U) || variable.shape().back() != 3) {
    throw netcdf::Error("it does not hold vectors of three components");
  }
  double values = 1;  // a real number, so that a damaged shape cannot overflow
  for (const std::size_t length : variable.shape()) values *= static_cast<double>(length);
  if (values > most_values_per_byte * static_cast<double>(source.bytes.size())) {
    throw netcdf::Error(fmt::format("it declares {:.0f} values, more than the file can hold", values));
  }
  if (values * sizeof(double) > max_file_bytes) {
    throw netcdf::Error(fmt::format("it holds more than the limit of {} MiB", max_file_bytes >> 20));
  }
}

/// Requires the variable's stated unit to start with `unit`, and multiplies the values by `factor`.
std::vector<Double3> vectors_of(const netcdf::Variable& variable, std::string_view unit, double factor) {
  if (!variable.holds_reals()) throw netcdf::Error("it does not hold real numbers");
  if (const auto stated = variable.text_attribute("units");
      stated && !upper_case(*stated).starts_with(upper_case(unit))) {
    throw netcdf::Error(fmt::format("it is in {}, not {}", in_quotes(*stated), unit));
  }
  factor *= variable.real_attribute("scale_factor").value_or(1);
  const std::vector<double> values = variable.read();
  std::vector<Double3> vectors(values.size() / 3);
  for (std::size_t k = 0; k < vectors.size(); ++k) {
    vectors[k] = factor * Double3{values[3 * k], values[3 * k + 1], values[3 * k + 2]};
    // NetCDF fills what was never written with 1e37.
    if (!(norm(vectors[k]) < 1e30)) throw netcdf::Error(fmt::format("it has no finite value in row {}", k + 1));
  }
  return vectors;
}

/// Empty if there is no such variable.
std::vector<Double3> read_vectors(const netcdf::Dataset& dataset, const Source& source, const char* name,
                                  std::string_view unit, double factor) {
  const Place file{source.name};
  try {
    const std::optional<netcdf::Variable> variable = netcdf::Variable::find(dataset, name);
    if (!variable) return {};
    if (variable->has_records() && variable->shape().front() != 1) {
      file.fail(
          fmt::format("is a trajectory of {} frames; save the wanted one as a restart", variable->shape().front()));
    }
    check_shape(*variable, source);
    return vectors_of(*variable, unit, factor);
  } catch (const netcdf::Error& error) {
    file.fail(fmt::format("cannot read the variable {}: {}", name, error.what()));
  }
}

Coordinates read_restart(const netcdf::Dataset& dataset, const Source& source) {
  const Place file{source.name};
  Coordinates coordinates;
  coordinates.positions = read_vectors(dataset, source, "coordinates", "angstrom", units::angstrom);
  if (coordinates.positions.empty()) file.fail("has no variable 'coordinates', so it is not an Amber restart");
  coordinates.velocities = read_vectors(dataset, source, "velocities", "angstrom/picosecond", units::angstrom);
  if (!coordinates.velocities.empty() && coordinates.velocities.size() != coordinates.positions.size()) {
    file.fail("the numbers of velocities and of positions differ");
  }
  const std::vector<Double3> lengths = read_vectors(dataset, source, "cell_lengths", "angstrom", units::angstrom);
  const std::vector<Double3> angles = read_vectors(dataset, source, "cell_angles", "degree", 1);
  if (lengths.size() != angles.size() || lengths.size() > 1) file.fail("cell_lengths and cell_angles are not one box");
  if (!lengths.empty() && lengths[0] != Double3{}) coordinates.cell = file.cell(lengths[0], angles[0]);
  return coordinates;
}

}  // namespace

bool is_netcdf(std::string_view bytes) {
  constexpr std::array signatures = {"CDF\1", "CDF\2", "CDF\5", "\x89HDF"};
  return std::ranges::any_of(signatures, [&](const char* signature) { return bytes.starts_with(signature); });
}

Coordinates parse_netcdf_restart(const Source& source) {
  const Place file{source.name};
  if (!is_netcdf(source.bytes)) file.fail("not a NetCDF file");
  try {
    const netcdf::CrashReport report(source.name);
    return read_restart(netcdf::Dataset::view(source.bytes), source);
  } catch (const netcdf::Error& error) {
    file.fail(error.what());
  }
}

}  // namespace tessera
