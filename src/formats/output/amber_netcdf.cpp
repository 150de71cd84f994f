// netCDF-C defines the file and appends its frames. It cannot remove frames, so cutting back is done here.
#include "src/formats/output/amber_netcdf.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/numeric/units.hpp"
#include "src/formats/netcdf/dataset.hpp"
#include "src/formats/netcdf/library.hpp"
#include "src/formats/output/big_endian.hpp"

namespace tessera {
namespace {

/// Amber stores velocities in its own unit, which is this many angstroms per picosecond.
constexpr double velocity_unit = 20.455;

/// The bytes of a trajectory without frames. Runs resume at a byte offset, so its length must never change:
/// programVersion is the version of this layout, not of the program.
std::string empty_trajectory(const TrajectoryShape& shape) {
  const netcdf::Library nc;
  netcdf::Dataset dataset = netcdf::Dataset::create();
  const auto dimension = [&](const char* name, std::size_t length) {
    int id = 0;
    nc.check(nc->def_dim(dataset.id(), name, length, &id));
    return id;
  };
  const auto attribute = [&](int owner, const char* name, std::string_view text) {
    nc.check(nc->put_att_text(dataset.id(), owner, name, text.size(), text.data()));
  };
  const auto variable = [&](const char* name, nc_type type, const std::vector<int>& axes, std::string_view units = {}) {
    int id = 0;
    nc.check(nc->def_var(dataset.id(), name, type, static_cast<int>(axes.size()), axes.data(), &id));
    if (!units.empty()) attribute(id, "units", units);
    return id;
  };
  attribute(NC_GLOBAL, "title", "Written by tessera");
  attribute(NC_GLOBAL, "program", "tessera");
  attribute(NC_GLOBAL, "programVersion", "1");
  attribute(NC_GLOBAL, "Conventions", "AMBER");
  attribute(NC_GLOBAL, "ConventionVersion", "1.0");

  const int frame = dimension("frame", NC_UNLIMITED), spatial = dimension("spatial", 3);
  const int atom = dimension("atom", shape.atoms);
  std::vector<std::pair<int, const char*>> labels = {{variable("spatial", NC_CHAR, {spatial}), "xyz"}};
  int edge = 0, angle = 0;
  if (shape.has_cell) {
    edge = dimension("cell_spatial", 3);
    angle = dimension("cell_angular", 3);
    labels.emplace_back(variable("cell_spatial", NC_CHAR, {edge}), "abc");
    labels.emplace_back(variable("cell_angular", NC_CHAR, {angle, dimension("label", 5)}), "alphabeta gamma");
  }
  variable("time", NC_FLOAT, {frame}, "picosecond");
  variable("coordinates", NC_FLOAT, {frame, atom, spatial}, "angstrom");
  if (shape.has_cell) {
    variable("cell_lengths", NC_DOUBLE, {frame, edge}, "angstrom");
    variable("cell_angles", NC_DOUBLE, {frame, angle}, "degree");
  }
  if (shape.has_velocities) {
    const int id = variable("velocities", NC_FLOAT, {frame, atom, spatial}, "angstrom/picosecond");
    nc.check(nc->put_att_double(dataset.id(), id, "scale_factor", NC_DOUBLE, 1, &velocity_unit));
  }
  if (shape.has_forces) variable("forces", NC_FLOAT, {frame, atom, spatial}, "kilocalorie/mole/angstrom");
  nc.check(nc->enddef(dataset.id()));
  for (const auto& [id, text] : labels) nc.check(nc->put_var_text(dataset.id(), id, text));
  return dataset.take_bytes();
}

std::vector<float> in_units(std::span<const Float3> vectors, double unit) {
  std::vector<float> values;
  values.reserve(3 * vectors.size());
  for (const Float3& vector : vectors) {
    for (int axis = 0; axis < 3; ++axis) values.push_back(static_cast<float>(vector[axis] / unit));
  }
  return values;
}

[[noreturn]] void fail_to_write(const std::filesystem::path& path, std::string_view cause) {
  throw OutputError(fmt::format("cannot write {}: {}", path.string(), cause));
}

class AmberNetcdfWriter final : public TrajectoryWriter {
 public:
  AmberNetcdfWriter(const std::filesystem::path& path, const TrajectoryShape& shape)
      : shape_(shape), header_(empty_trajectory(shape)), file_(path) {}

  void cut_back(std::int64_t size) override {
    frames_ = std::max<std::int64_t>(size - std::ssize(header_), 0) / frame_bytes();
    drop_later_frames();
  }

  void write(const TrajectoryFrame& frame) override {
    if (frames_ == std::numeric_limits<std::int32_t>::max())
      fail_to_write(file_.path(), "NetCDF counts no more frames");
    try {
      append(frame);
    } catch (const netcdf::Error& error) {
      drop_later_frames();  // the library counts a frame even if it could write only a part of it
      fail_to_write(file_.path(), error.what());
    }
    ++frames_;
  }

  void sync() override { file_.sync(); }
  const OutputFile& file() const override { return file_; }
  std::int64_t changing_bytes() const override { return std::ssize(header_); }

 private:
  std::int64_t frame_bytes() const {
    constexpr std::int64_t single = sizeof(float), cell = 6 * sizeof(double);
    const std::int64_t vectors = 1 + (shape_.has_velocities ? 1 : 0) + (shape_.has_forces ? 1 : 0);
    return (1 + 3 * vectors * shape_.atoms) * single + (shape_.has_cell ? cell : 0);
  }

  /// Leaves the header and the first `frames_` frames. The count of frames is the header's second word.
  void drop_later_frames() {
    dataset_.reset();
    std::string header = header_.substr(0, 4);
    big_endian::put(header, static_cast<std::int32_t>(frames_));
    header.append(header_, header.size());
    file_.overwrite(0, std::as_bytes(std::span(header)));
    file_.cut_back(std::ssize(header_) + frames_ * frame_bytes());
  }

  void append(const TrajectoryFrame& frame) {
    const std::vector<float> coordinates = in_units(frame.positions, units::angstrom);
    const std::vector<float> velocities = in_units(frame.velocities, velocity_unit * units::angstrom);
    const std::vector<float> forces = in_units(frame.forces, units::kcal / units::angstrom);
    const netcdf::Library nc;
    if (!dataset_) {
      dataset_.emplace(netcdf::Dataset::extend(file_.descriptor_path()));
      nc.check(nc->set_fill(dataset_->id(), NC_NOFILL, nullptr));  // or each frame would be written twice
    }
    // Writes this frame's values of a variable: one value, one row of three, or several such rows.
    const auto put = [&](const char* name, const void* values, std::array<std::size_t, 3> counts) {
      const std::array<std::size_t, 3> start = {static_cast<std::size_t>(frames_), 0, 0};
      int id = 0;
      nc.check(nc->inq_varid(dataset_->id(), name, &id));
      nc.check(nc->put_vara(dataset_->id(), id, start.data(), counts.data(), values));
    };
    const auto time = static_cast<float>(static_cast<double>(frame.step) * shape_.dt);
    put("time", &time, {1});
    put("coordinates", coordinates.data(), {1, frame.positions.size(), 3});
    if (shape_.has_cell) {
      const Double3 lengths = (1 / units::angstrom) * edge_lengths(frame.cell), angles = edge_degrees(frame.cell);
      put("cell_lengths", std::array{lengths.x, lengths.y, lengths.z}.data(), {1, 3});
      put("cell_angles", std::array{angles.x, angles.y, angles.z}.data(), {1, 3});
    }
    if (shape_.has_velocities) put("velocities", velocities.data(), {1, frame.positions.size(), 3});
    if (shape_.has_forces) put("forces", forces.data(), {1, frame.positions.size(), 3});
    // This writes out the frame, and only then counts it in the header, so a kill leaves a readable file.
    nc.check(nc->sync(dataset_->id()));
  }

  TrajectoryShape shape_;
  std::string header_;
  OutputFile file_;
  std::optional<netcdf::Dataset> dataset_;  // the same file, as the library has it open
  std::int64_t frames_ = 0;
};

}  // namespace

std::unique_ptr<TrajectoryWriter> open_amber_netcdf(const std::filesystem::path& path, const TrajectoryShape& shape) {
  try {
    return std::make_unique<AmberNetcdfWriter>(path, shape);
  } catch (const netcdf::Error& error) {
    fail_to_write(path, error.what());
  }
}

}  // namespace tessera
