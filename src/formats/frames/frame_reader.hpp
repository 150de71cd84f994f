// Reads the positions in a trajectory, one frame at a time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/geometry/cell.hpp"

namespace tessera {

struct StoredFrame {
  std::optional<std::int64_t> step;
  double time = 0;  // ps; zero if the file has none
  std::optional<Cell> cell;
  std::vector<Double3> positions;  // nm
};

/// A trajectory's bytes, which are borrowed, and the number of atoms that its frames must have.
struct FrameSource {
  std::string name;
  std::string_view bytes;
  std::int64_t atoms;

  /// Throws InputError unless a frame may have that many.
  void require_atoms(std::int64_t count) const;
};

/// Every member throws InputError, naming the file.
class FrameReader {
 public:
  virtual ~FrameReader() = default;
  /// Empty at the end. Frames without positions are passed over.
  virtual std::optional<StoredFrame> next() = 0;
  /// Once `next` has returned nothing: whether the file ends within a frame, as that of a killed run may.
  virtual bool is_cut_off() const = 0;
};

/// Tells DCD, XTC, TRR and Amber's NetCDF apart by their first bytes.
std::unique_ptr<FrameReader> read_frames(const FrameSource& source);

/// The same for a file, which is mapped and so may be of any size. One that is gzipped is unpacked into memory.
std::unique_ptr<FrameReader> open_frames(const std::filesystem::path& path, std::int64_t atoms);

}  // namespace tessera
