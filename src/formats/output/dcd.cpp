#include "src/formats/output/dcd.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/numeric/units.hpp"
#include "core/system/system.hpp"

namespace tessera {
namespace {

constexpr double akma_time = 0.04888821;  // ps

std::int32_t saturated(std::int64_t value) {
  return static_cast<std::int32_t>(std::min<std::int64_t>(value, std::numeric_limits<std::int32_t>::max()));
}

static_assert(max_atoms * sizeof(float) <= std::numeric_limits<std::int32_t>::max(),
              "the length of a record has 32 bits");

/// A Fortran record, which has its length before and after it.
template <class Content>
struct Record {
  std::int32_t before = sizeof(Content);
  Content content{};
  std::int32_t after = sizeof(Content);
};

struct Control {
  char signature[4] = {'C', 'O', 'R', 'D'};
  std::int32_t frames, first_step, interval, last_step, unused[5];
  float dt;
  std::int32_t has_cell, more_unused[8];
  std::int32_t charmm_version = 24;
};

struct Title {
  std::int32_t lines = 1;
  char text[80] = "Written by tessera";
};

struct Header {
  Record<Control> control;
  Record<Title> title;
  Record<std::int32_t> atoms;
};
constexpr std::int64_t header_bytes = 196;
static_assert(sizeof(Header) == header_bytes);

/// a, cos gamma, b, cos beta, cos alpha, c.
using CellRecord = std::array<double, 6>;

CellRecord cell_record(const Cell& cell) {
  const Double3 lengths = (1 / units::angstrom) * edge_lengths(cell), degrees = edge_degrees(cell);
  const auto cosine = [](double angle) { return std::sin((90 - angle) * units::degree); };  // exact for right angles
  return {lengths.x, cosine(degrees.z), lengths.y, cosine(degrees.y), cosine(degrees.x), lengths.z};
}

class DcdWriter final : public TrajectoryWriter {
 public:
  DcdWriter(const std::filesystem::path& path, const TrajectoryShape& shape) : file_(path), shape_(shape) {}

  void cut_back(std::int64_t size) override {
    set_count(std::max<std::int64_t>(size - header_bytes, 0) / frame_bytes());
    file_.cut_back(header_bytes + frames_ * frame_bytes());
  }

  void write(const TrajectoryFrame& frame) override {
    append(frame);
    set_count(frames_ + 1);  // last, so that the header never counts a frame that is not there
  }

  void sync() override { file_.sync(); }
  const OutputFile& file() const override { return file_; }
  std::int64_t changing_bytes() const override { return header_bytes; }

 private:
  void append(const TrajectoryFrame& frame) {
    if (shape_.has_cell) append_record(bytes_of(cell_record(frame.cell)));
    std::vector<float> values(frame.positions.size());
    for (int axis = 0; axis < 3; ++axis) {
      std::ranges::transform(frame.positions, values.begin(),
                             [axis](const Float3& at) { return static_cast<float>(at[axis] / units::angstrom); });
      append_record(std::as_bytes(std::span(values)));
    }
  }

  std::int64_t frame_bytes() const {
    constexpr std::int64_t marks = 2 * sizeof(std::int32_t), cell = sizeof(CellRecord), coordinate = sizeof(float);
    return (shape_.has_cell ? marks + cell : 0) + 3 * (marks + coordinate * shape_.atoms);
  }

  void append_record(std::span<const std::byte> content) {
    const auto length = static_cast<std::int32_t>(content.size());
    for (const std::span<const std::byte> part : {bytes_of(length), content, bytes_of(length)}) file_.append(part);
  }

  void set_count(std::int64_t count) {
    frames_ = count;
    Header made{};
    Control& control = made.control.content;
    control.frames = saturated(count);
    control.interval = saturated(shape_.interval);
    control.last_step = saturated(std::max<std::int64_t>(count - 1, 0) * shape_.interval);
    control.dt = static_cast<float>(shape_.dt / akma_time);
    control.has_cell = shape_.has_cell ? 1 : 0;
    made.atoms.content = saturated(shape_.atoms);
    file_.overwrite(0, bytes_of(made));
  }

  OutputFile file_;
  TrajectoryShape shape_;
  std::int64_t frames_ = 0;
};

}  // namespace

std::unique_ptr<TrajectoryWriter> open_dcd(const std::filesystem::path& path, const TrajectoryShape& shape) {
  return std::make_unique<DcdWriter>(path, shape);
}

}  // namespace tessera
