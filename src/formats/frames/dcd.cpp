// DCD files as NAMD, CHARMM, OpenMM and X-PLOR write them. The header's count of frames is often stale, and is not
// used.
#include <cmath>

#include "core/numeric/units.hpp"
#include "src/formats/frames/binary_frames.hpp"
#include "src/formats/frames/formats.hpp"

namespace tessera {
namespace {

constexpr double akma_time = 0.04888821;  // ps

class DcdFrames final : public BinaryFrames {
 public:
  DcdFrames(const FrameSource& source, std::endian order) : BinaryFrames(source, order) {}

 private:
  /// A Fortran record has its length before and after it.
  void take_length(std::int64_t expected) {
    if (take<std::int32_t>() != expected) fail("the file is damaged: a record has the wrong length");
  }

  void read_header() {
    constexpr int control_bytes = 84;
    take_length(control_bytes);
    take_bytes(4);
    std::array<std::int32_t, 20> control{};
    for (std::int32_t& word : control) word = take<std::int32_t>();
    take_length(control_bytes);
    const bool is_charmm = control[19] != 0;
    if (control[8] != 0) fail("DCD files that leave fixed atoms out of their frames are not supported");
    if (is_charmm && (control[11] != 0 || control[12] != 0)) {
      fail("DCD files with a fourth dimension or with fluctuating charges are not supported");
    }
    step_ = control[1];
    interval_ = control[2];
    if (is_charmm) dt_ = std::bit_cast<float>(control[9]) * akma_time;
    has_cell_ = is_charmm && control[10] != 0;

    const auto title_bytes = take<std::int32_t>();
    take_bytes(title_bytes);
    take_length(title_bytes);
    take_length(4);
    source().require_atoms(take<std::int32_t>());
    take_length(4);
  }

  /// a, gamma, b, beta, alpha and c. The angles are in degrees, or are cosines.
  std::optional<Cell> take_cell() {
    std::array<double, 6> v{};
    take_length(sizeof v);
    for (double& value : v) value = take<double>();
    take_length(sizeof v);
    const Double3 lengths{v[0], v[2], v[5]};
    if (lengths == Double3{}) return {};
    Double3 angles{v[4], v[3], v[1]};
    const bool are_cosines = std::max({std::abs(angles.x), std::abs(angles.y), std::abs(angles.z)}) <= 1;
    for (int k = 0; k < 3; ++k) {
      if (are_cosines) angles[k] = 90 - std::asin(angles[k]) / units::degree;
      if (!(angles[k] >= 30 && angles[k] <= 150)) {
        fail(
            "a cell's angles are not from 30 to 150 degrees; CHARMM's symmetric matrix of a slanted cell is not "
            "supported");
      }
    }
    return Place{source().name}.cell(units::angstrom * lengths, angles);
  }

  StoredFrame read_frame() override {
    if (!std::exchange(has_read_header_, true)) {
      read_header();
      return {};
    }
    StoredFrame frame{.step = step_, .time = static_cast<double>(step_) * dt_};
    step_ += interval_;
    if (has_cell_) frame.cell = take_cell();
    frame.positions.resize(source().atoms);
    for (int axis = 0; axis < 3; ++axis) {
      take_length(4 * source().atoms);
      for (Double3& position : frame.positions) position[axis] = units::angstrom * take<float>();
      take_length(4 * source().atoms);
    }
    return frame;
  }

  bool has_read_header_ = false, has_cell_ = false;
  std::int64_t step_ = 0, interval_ = 0;
  double dt_ = 0;  // ps
};

}  // namespace

std::unique_ptr<FrameReader> read_dcd_frames(const FrameSource& source) {
  if (source.bytes.size() < 8 || source.bytes.substr(4, 4) != "CORD") return nullptr;
  return std::make_unique<DcdFrames>(source, source.bytes.front() == 0 ? std::endian::big : std::endian::little);
}

}  // namespace tessera
