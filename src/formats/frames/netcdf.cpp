// Trajectories in Amber's NetCDF convention.
#include <fmt/core.h>

#include "core/numeric/units.hpp"
#include "src/formats/amber/restart.hpp"
#include "src/formats/frames/formats.hpp"
#include "src/formats/netcdf/crash_report.hpp"
#include "src/formats/netcdf/variable.hpp"
#include "src/formats/text.hpp"

namespace tessera {
namespace {

class NetcdfFrames final : public FrameReader {
 public:
  explicit NetcdfFrames(FrameSource source) : source_(std::move(source)) {}

  std::optional<StoredFrame> next() override {
    try {
      const netcdf::CrashReport report(source_.name);
      if (!dataset_) open();
      if (next_ == frames_) return {};
      StoredFrame frame = read_frame();
      ++next_;
      return frame;
    } catch (const netcdf::Error& error) {
      Place{source_.name}.fail(error.what());
    }
  }

  /// The format counts a frame only once it is complete.
  bool is_cut_off() const override { return false; }

 private:
  void open() {
    dataset_.emplace(netcdf::Dataset::view(source_.bytes));
    const auto coordinates = netcdf::Variable::find(*dataset_, "coordinates");
    if (!coordinates || coordinates->shape().size() != 3) throw netcdf::Error("it has no frames of coordinates");
    source_.require_atoms(static_cast<std::int64_t>(coordinates->shape()[1]));
    frames_ = coordinates->shape()[0];
    if (frames_ > source_.bytes.size()) throw netcdf::Error("it declares more frames than it can hold");
  }

  /// This frame's values of a variable whose other dimensions are `shape`, or none if there is no such variable.
  std::vector<double> values(const char* name, std::vector<std::size_t> shape, std::string_view unit) const {
    const auto variable = netcdf::Variable::find(*dataset_, name);
    if (!variable) return {};
    shape.insert(shape.begin(), frames_);
    if (variable->shape() != shape) throw netcdf::Error(fmt::format("the variable {} has the wrong shape", name));
    if (const auto stated = variable->text_attribute("units");
        stated && !upper_case(*stated).starts_with(upper_case(unit))) {
      throw netcdf::Error(fmt::format("the variable {} is in {}, not {}", name, in_quotes(*stated), unit));
    }
    std::vector<double> found = variable->read_record(next_);
    const double scale = variable->real_attribute("scale_factor").value_or(1);
    for (double& value : found) value *= scale;
    return found;
  }

  StoredFrame read_frame() const {
    const auto vector = [](const std::vector<double>& v, std::size_t row) {
      return Double3{v[3 * row], v[3 * row + 1], v[3 * row + 2]};
    };
    StoredFrame frame;
    if (const std::vector<double> time = values("time", {}, "picosecond"); !time.empty()) frame.time = time[0];
    const auto atoms = static_cast<std::size_t>(source_.atoms);
    const std::vector<double> coordinates = values("coordinates", {atoms, 3}, "angstrom");
    for (std::size_t atom = 0; atom < atoms; ++atom)
      frame.positions.push_back(units::angstrom * vector(coordinates, atom));
    const std::vector<double> lengths = values("cell_lengths", {3}, "angstrom"),
                              angles = values("cell_angles", {3}, "degree");
    if (lengths.size() != angles.size()) throw netcdf::Error("cell_lengths and cell_angles are not one box");
    if (!lengths.empty() && vector(lengths, 0) != Double3{}) {
      frame.cell = Place{source_.name}.cell(units::angstrom * vector(lengths, 0), vector(angles, 0));
    }
    return frame;
  }

  FrameSource source_;
  std::optional<netcdf::Dataset> dataset_;
  std::size_t frames_ = 0, next_ = 0;
};

}  // namespace

std::unique_ptr<FrameReader> read_netcdf_frames(const FrameSource& source) {
  return is_netcdf(source.bytes) ? std::make_unique<NetcdfFrames>(source) : nullptr;
}

}  // namespace tessera
