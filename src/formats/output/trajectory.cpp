#include "src/formats/output/trajectory.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "src/formats/output/amber_netcdf.hpp"
#include "src/formats/output/dcd.hpp"
#include "src/formats/output/trr.hpp"
#include "src/formats/output/xtc.hpp"

namespace tessera {
namespace {

struct Format {
  std::string_view name;
  std::unique_ptr<TrajectoryWriter> (*open)(const std::filesystem::path&, const TrajectoryShape&);
  bool holds_vectors = false;
};

constexpr Format formats[] = {
    {"dcd", open_dcd},
    {"xtc", open_xtc},
    {"trr", open_trr, true},
    {"nc", open_amber_netcdf, true},
};

}  // namespace

std::vector<std::string_view> trajectory_formats() {
  std::vector<std::string_view> names;
  for (const Format& format : formats) names.push_back(format.name);
  return names;
}

bool hold_vectors(std::string_view format) {
  return std::ranges::any_of(formats, [&](const Format& known) { return known.name == format && known.holds_vectors; });
}

std::unique_ptr<TrajectoryWriter> open_trajectory(std::string_view format, const std::filesystem::path& path,
                                                  const TrajectoryShape& shape) {
  for (const Format& known : formats) {
    if (known.name == format) return known.open(path, shape);
  }
  throw std::logic_error("no trajectory format " + std::string(format));
}

}  // namespace tessera
