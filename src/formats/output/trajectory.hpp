// Trajectory files of any format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "core/geometry/cell.hpp"
#include "src/formats/output/file.hpp"

namespace tessera {

/// What all frames of a file share. The first frame is that of step 0.
struct TrajectoryShape {
  std::int64_t atoms;
  std::int64_t interval;  // steps between frames
  double dt;              // ps
  bool has_cell;
  bool has_velocities = false, has_forces = false;  // only in formats that `hold_vectors`
};

struct TrajectoryFrame {
  std::int64_t step;
  Cell cell;
  std::span<const Float3> positions;           // nm
  std::span<const Float3> velocities, forces;  // nm/ps and kJ/mol/nm, if the shape has them
};

/// Making a writer leaves an existing file as it is; call `cut_back` before the first `write`. Failures are
/// OutputErrors.
class TrajectoryWriter {
 public:
  virtual ~TrajectoryWriter() = default;
  /// Keeps the frames that the file had when `size` returned this value. Zero starts it afresh.
  virtual void cut_back(std::int64_t size) = 0;
  /// Appends a frame. A kill at any moment leaves the earlier frames readable.
  virtual void write(const TrajectoryFrame& frame) = 0;
  /// Returns once the frames would survive a power cut.
  virtual void sync() = 0;
  /// The file's length in bytes after a `sync`.
  std::int64_t size() const { return file().size(); }
  virtual const OutputFile& file() const = 0;
  /// The bytes at the file's start that change as frames are added.
  virtual std::int64_t changing_bytes() const { return 0; }
};

/// The formats' names, which are also their files' extensions. The first is the default.
std::vector<std::string_view> trajectory_formats();

/// Whether frames of that format can have velocities and forces.
bool hold_vectors(std::string_view format);

std::unique_ptr<TrajectoryWriter> open_trajectory(std::string_view format, const std::filesystem::path& path,
                                                  const TrajectoryShape& shape);

}  // namespace tessera
