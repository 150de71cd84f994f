// GROMACS's XTC format. src/formats/output/xtc_packing.hpp describes its stream of bits.
#include <cmath>

#include "src/formats/frames/binary_frames.hpp"
#include "src/formats/frames/formats.hpp"

namespace tessera {
namespace {

__extension__ using Wide = unsigned __int128;

constexpr std::string_view signature("\0\0\x07\xCB", 4);       // 1995
constexpr std::string_view long_signature("\0\0\x07\xE7", 4);  // 2023, where a frame's length has 64 bits
constexpr int most_unpacked_atoms = 9;
constexpr int fewest_offset_bits = 9, most_offset_bits = 72;

/// The values that each component of an offset can take: the cube root of 2^bits, but for three slips that are now part
/// of the format.
std::int64_t offset_size(int bits) {
  if (bits == 37) return 5060;
  if (bits % 3 == 0) return (std::int64_t{1} << bits / 3) - (bits == 57 || bits == 69 ? 1 : 0);
  return static_cast<std::int64_t>(std::exp2(bits / 3.0));
}

class Unpacker {
 public:
  Unpacker(std::string_view bytes, const Long3& low, const Long3& high, const Place& file)
      : bytes_(bytes), low_(low), sizes_(high - low + Long3{1, 1, 1}), file_(file) {
    require(std::min({sizes_.x, sizes_.y, sizes_.z}) > 0 && std::max({sizes_.x, sizes_.y, sizes_.z}) < std::int64_t{1}
                                                                                                           << 32);
    constexpr int largest_joint_size = 0xffffff;
    if (std::max({sizes_.x, sizes_.y, sizes_.z}) > largest_joint_size) return;
    for (Wide rest = static_cast<Wide>(sizes_.x) * sizes_.y * sizes_.z; rest > 0; rest >>= 1) ++joint_bits_;
  }

  std::vector<Long3> points(std::int64_t count, int offset_bits) {
    std::vector<Long3> found;
    for (int offsets = 0; std::ssize(found) < count;) {
      require(offset_bits >= fewest_offset_bits && offset_bits <= most_offset_bits);
      Long3 last = found.emplace_back(full_point());
      int widening = 0;
      if (take(1) != 0) {
        const auto code = static_cast<int>(take(5));
        offsets = code / 3;
        widening = code % 3 - 1;
      }
      const std::int64_t size = offset_size(offset_bits), half = size / 2;
      for (int place = 0; place < offsets; ++place) {
        last += take_joint({size, size, size}, offset_bits) - Long3{half, half, half};
        found.insert(found.end() - (place == 0 ? 1 : 0), last);
      }
      offset_bits += widening;
    }
    require(std::ssize(found) == count);
    return found;
  }

 private:
  void require(bool sound) const {
    if (!sound) file_.fail("the file is damaged: a frame cannot be unpacked");
  }

  /// Up to 32 bits, highest first.
  std::int64_t take(int bits) {
    for (; held_ < bits; held_ += 8) {
      require(!bytes_.empty());
      pending_ = pending_ << 8 | static_cast<std::uint8_t>(bytes_.front());
      bytes_.remove_prefix(1);
    }
    held_ -= bits;
    return static_cast<std::int64_t>(pending_ >> held_ & ((std::uint64_t{1} << bits) - 1));
  }

  /// Three digits from one mixed-radix number, lowest byte first.
  Long3 take_joint(const Long3& radices, int bits) {
    Wide number = 0;
    for (int done = 0; done < bits; done += 8) number |= static_cast<Wide>(take(std::min(bits - done, 8))) << done;
    Long3 digits{};
    for (int axis = 2; axis >= 0; --axis) {
      digits[axis] = static_cast<std::int64_t>(number % radices[axis]);
      number /= radices[axis];
    }
    return digits;
  }

  Long3 full_point() {
    if (joint_bits_ > 0) return low_ + take_joint(sizes_, joint_bits_);
    Long3 point = low_;
    for (int axis = 0; axis < 3; ++axis)
      point[axis] += take(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(sizes_[axis]))));
    return point;
  }

  std::string_view bytes_;
  Long3 low_, sizes_;
  Place file_;
  int joint_bits_ = 0;  // of a full point, or zero if its components come one by one
  std::uint64_t pending_ = 0;
  int held_ = 0;  // of its bits
};

class XtcFrames final : public BinaryFrames {
 public:
  explicit XtcFrames(const FrameSource& source) : BinaryFrames(source, std::endian::big) {}

 private:
  StoredFrame read_frame() override {
    const std::string_view start = take_bytes(4);
    if (start != signature && start != long_signature)
      fail("the file is damaged: a frame does not start where the last one ends");
    source().require_atoms(take<std::int32_t>());
    StoredFrame frame{.step = take<std::int32_t>(), .time = take<float>(), .cell = take_box<float>()};
    source().require_atoms(take<std::int32_t>());
    if (source().atoms <= most_unpacked_atoms) {
      while (std::ssize(frame.positions) < source().atoms) frame.positions.push_back(take_vector<float>());
      return frame;
    }
    const double counts_per_nm = take<float>();
    if (!(counts_per_nm > 0)) fail("the file is damaged: a frame's precision is not positive");
    const auto corner = [&] { return Long3{take<std::int32_t>(), take<std::int32_t>(), take<std::int32_t>()}; };
    const Long3 low = corner(), high = corner();
    const auto offset_bits = take<std::int32_t>();
    const std::int64_t length = start == long_signature ? take<std::int64_t>() : take<std::int32_t>();
    Unpacker unpacker(take_bytes(length), low, high, {source().name});
    take_bytes(-length & 3);
    for (const Long3& point : unpacker.points(source().atoms, offset_bits)) {
      frame.positions.push_back((1 / counts_per_nm) * vec_cast<double>(point));
    }
    return frame;
  }
};

}  // namespace

std::unique_ptr<FrameReader> read_xtc_frames(const FrameSource& source) {
  const bool is_xtc = source.bytes.starts_with(signature) || source.bytes.starts_with(long_signature);
  return is_xtc ? std::make_unique<XtcFrames>(source) : nullptr;
}

}  // namespace tessera
