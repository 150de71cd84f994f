// GROMACS's TRR format, in single or double precision.
#include "src/formats/frames/binary_frames.hpp"
#include "src/formats/frames/formats.hpp"

namespace tessera {
namespace {

constexpr std::string_view signature("\0\0\x07\xC9", 4);  // 1993

class TrrFrames final : public BinaryFrames {
 public:
  explicit TrrFrames(const FrameSource& source) : BinaryFrames(source, std::endian::big) {}

 private:
  /// In bytes, of the blocks that follow a frame's header.
  struct Sizes {
    std::int64_t input, energies, box, virial, pressure, topology, symbols, positions, velocities, forces;
  };

  StoredFrame read_frame() override {
    constexpr int version_bytes = 20;
    if (take_bytes(4) != signature) fail("the file is damaged: a frame does not start where the last one ends");
    take_bytes(version_bytes);
    const auto size = [&] { return take<std::int32_t>(); };
    const Sizes sizes{size(), size(), size(), size(), size(), size(), size(), size(), size(), size()};
    source().require_atoms(take<std::int32_t>());
    const std::int64_t vector_bytes = std::max({sizes.positions, sizes.velocities, sizes.forces});
    const std::int64_t real_bytes = sizes.box != 0 ? sizes.box / 9 : vector_bytes / (3 * source().atoms);
    if ((real_bytes != 4 && real_bytes != 8) ||
        (sizes.positions != 0 && sizes.positions != 3 * source().atoms * real_bytes)) {
      fail("the file is damaged: a frame's blocks have the wrong sizes");
    }
    return real_bytes == 4 ? read_blocks<float>(sizes) : read_blocks<double>(sizes);
  }

  template <class Real>
  StoredFrame read_blocks(const Sizes& sizes) {
    StoredFrame frame{.step = take<std::int32_t>()};
    take<std::int32_t>();  // the number of energies
    frame.time = take<Real>();
    take<Real>();  // lambda
    if (sizes.box != 0) frame.cell = take_box<Real>();
    take_bytes(sizes.virial + sizes.pressure);
    if (sizes.positions != 0) frame.positions.resize(source().atoms);
    for (Double3& position : frame.positions) position = take_vector<Real>();
    take_bytes(sizes.velocities + sizes.forces);
    return frame;
  }
};

}  // namespace

std::unique_ptr<FrameReader> read_trr_frames(const FrameSource& source) {
  return source.bytes.starts_with(signature) ? std::make_unique<TrrFrames>(source) : nullptr;
}

}  // namespace tessera
