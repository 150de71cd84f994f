#include "src/formats/output/amber_netcdf.hpp"

#include <fmt/core.h>

#include <limits>

#include "core/numeric/units.hpp"
#include "src/formats/netcdf/schema.hpp"
#include "src/formats/output/big_endian.hpp"
#include "src/formats/output/counted_frames.hpp"

namespace tessera {
namespace {

/// Runs resume at a byte offset, so the header's length must never change: the version is that of this layout.
netcdf::Schema make_schema(const TrajectoryShape& shape) {
  using netcdf::double_type, netcdf::float_type, netcdf::text_type;
  netcdf::Schema schema{
      .dimensions = {{"frame", 0}, {"spatial", 3}, {"atom", shape.atoms}},
      .attributes = {{"title", "Written by tessera"},
                     {"program", "tessera"},
                     {"programVersion", "1"},
                     {"Conventions", "AMBER"},
                     {"ConventionVersion", "1.0"}},
      .variables = {{"spatial", text_type, {"spatial"}}},
  };
  if (shape.has_cell) {
    schema.dimensions.insert(schema.dimensions.end(), {{"cell_spatial", 3}, {"cell_angular", 3}, {"label", 5}});
    schema.variables.push_back({"cell_spatial", text_type, {"cell_spatial"}});
    schema.variables.push_back({"cell_angular", text_type, {"cell_angular", "label"}});
  }
  schema.variables.push_back({"time", float_type, {"frame"}, "picosecond"});
  schema.variables.push_back({"coordinates", float_type, {"frame", "atom", "spatial"}, "angstrom"});
  if (shape.has_cell) {
    schema.variables.push_back({"cell_lengths", double_type, {"frame", "cell_spatial"}, "angstrom"});
    schema.variables.push_back({"cell_angles", double_type, {"frame", "cell_angular"}, "degree"});
  }
  return schema;
}

class AmberNetcdfWriter final : public CountedFrameWriter {
 public:
  AmberNetcdfWriter(const std::filesystem::path& path, const TrajectoryShape& shape)
      : CountedFrameWriter(path), shape_(shape), schema_(make_schema(shape)) {}

 private:
  std::int64_t frame_bytes() const override { return schema_.record_bytes(); }

  void append(OutputFile& file, const TrajectoryFrame& frame) const override {
    if (frames() == std::numeric_limits<std::int32_t>::max()) {
      throw OutputError(fmt::format("cannot write {}: NetCDF counts no more frames", file.path().string()));
    }
    std::string out;
    out.reserve(schema_.record_bytes());
    big_endian::put(out, static_cast<float>(static_cast<double>(frame.step) * shape_.dt));
    for (const Float3& at : frame.positions) {
      for (int axis = 0; axis < 3; ++axis) big_endian::put(out, static_cast<float>(at[axis] / units::angstrom));
    }
    if (shape_.has_cell) {
      for (const Double3& v : {(1 / units::angstrom) * edge_lengths(frame.cell), edge_degrees(frame.cell)}) {
        big_endian::put(out, v.x, v.y, v.z);
      }
    }
    file.append(out);
  }

  /// The header and the axes' labels.
  std::string header(std::int64_t count) const override {
    std::string out = schema_.header(static_cast<std::int32_t>(count));
    big_endian::put_padded(out, "xyz");
    if (shape_.has_cell) {
      for (const char* labels : {"abc", "alphabeta gamma"}) big_endian::put_padded(out, labels);
    }
    return out;
  }

  TrajectoryShape shape_;
  netcdf::Schema schema_;
};

}  // namespace

std::unique_ptr<TrajectoryWriter> open_amber_netcdf(const std::filesystem::path& path, const TrajectoryShape& shape) {
  return std::make_unique<AmberNetcdfWriter>(path, shape);
}

}  // namespace tessera
