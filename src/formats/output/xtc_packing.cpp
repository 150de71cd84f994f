#include "src/formats/output/xtc_packing.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>
#include <utility>

namespace tessera {
namespace {

__extension__ using Wide = unsigned __int128;

constexpr int most_offsets = 8;  // in a chain
constexpr int length_bits = 5;
constexpr int fewest_offset_bits = 18, most_offset_bits = 30;  // these reach 32 and 512 counts
constexpr int largest_joint_size = 0xffffff;                   // beyond it, a full point's components go one by one

/// Fills each byte from its highest bit.
class BitStream {
 public:
  /// Requires `value < 2^bits` and `bits <= 32`.
  void put(std::uint32_t value, int bits) {
    pending_ = pending_ << bits | value;
    for (count_ += bits; count_ >= 8; count_ -= 8) bytes_.push_back(static_cast<char>(pending_ >> (count_ - 8)));
  }

  /// Three digits as one mixed-radix number, lowest byte first.
  void put_joint(const Int3& digits, const Int3& radices, int bits) {
    Wide number = (static_cast<Wide>(digits.x) * radices.y + digits.y) * radices.z + digits.z;
    for (; bits > 0; bits -= 8, number >>= 8) put(static_cast<std::uint8_t>(number), std::min(bits, 8));
  }

  std::string finish() && {
    put(0, (8 - count_) % 8);
    return std::move(bytes_);
  }

 private:
  std::string bytes_;
  std::uint64_t pending_ = 0;
  int count_ = 0;
};

/// How a point is written in full.
class FullCode {
 public:
  FullCode(const Int3& low, const Int3& high) : low_(low), sizes_(high - low + Int3{1, 1, 1}) {
    if (joint_) {
      for (Wide rest = static_cast<Wide>(sizes_.x) * sizes_.y * sizes_.z; rest > 0; rest >>= 1) ++bits_;
    } else {
      bits_ = axis_bits(0) + axis_bits(1) + axis_bits(2);
    }
  }

  int bits() const { return bits_; }

  void put(BitStream& stream, const Int3& point) const {
    const Int3 digits = point - low_;
    if (joint_) {
      stream.put_joint(digits, sizes_, bits_);
    } else {
      for (int axis = 0; axis < 3; ++axis) stream.put(digits[axis], axis_bits(axis));
    }
  }

 private:
  int axis_bits(int axis) const { return std::bit_width(static_cast<std::uint32_t>(sizes_[axis])); }

  Int3 low_, sizes_;
  bool joint_ = std::max({sizes_.x, sizes_.y, sizes_.z}) <= largest_joint_size;
  int bits_ = 0;
};

/// How an offset is written: each component takes as many values as the cube root of 2^bits.
class OffsetCode {
 public:
  explicit OffsetCode(int bits) : bits_(bits) {
    while ((size_ + 1) * (size_ + 1) * (size_ + 1) <= std::int64_t{1} << bits) ++size_;
  }

  bool holds(const Int3& offset) const {
    return std::max({std::abs(offset.x), std::abs(offset.y), std::abs(offset.z)}) <= (size_ - 1) / 2;
  }

  void put(BitStream& stream, const Int3& offset) const {
    const int size = static_cast<int>(size_), half = size / 2;
    stream.put_joint(offset + Int3{half, half, half}, {size, size, size}, bits_);
  }

 private:
  int bits_;
  std::int64_t size_ = 1;
};

/// The point at `place` in the stream's order, of a chain of two or more that starts `points`.
const Int3& in_stream(std::span<const Int3> points, int place) { return points[place < 2 ? 1 - place : place]; }

Int3 offset_at(std::span<const Int3> points, int place) {
  return in_stream(points, place) - in_stream(points, place - 1);
}

/// Calls `visit(points from the chain's start, its number of offsets, whether that number is new)`.
template <class Visit>
void for_each_chain(std::span<const Int3> points, const OffsetCode& code, Visit visit) {
  for (int before = -1; !points.empty(); points = points.subspan(before + 1)) {
    const auto most = std::min<std::int64_t>(most_offsets, std::ssize(points) - 1);
    int offsets = 0;
    while (offsets < most && code.holds(offset_at(points, offsets + 1))) ++offsets;
    visit(points, offsets, std::exchange(before, offsets) != offsets);
  }
}

/// The width that makes the shortest stream. The format lets it drift within a frame, which gains little.
int best_offset_bits(std::span<const Int3> points, const FullCode& full) {
  std::pair<std::int64_t, int> best{std::numeric_limits<std::int64_t>::max(), 0};
  for (int bits = fewest_offset_bits; bits <= most_offset_bits; ++bits) {
    std::int64_t total = 0;
    for_each_chain(points, OffsetCode(bits), [&](std::span<const Int3>, int offsets, bool is_new) {
      total += full.bits() + 1 + (is_new ? length_bits : 0) + offsets * bits;
    });
    best = std::min(best, {total, bits});
  }
  return best.second;
}

}  // namespace

PackedPoints pack_points(std::span<const Int3> points) {
  PackedPoints packed{.low = points.front(), .high = points.front()};
  for (const Int3& point : points) {
    for (int axis = 0; axis < 3; ++axis) {
      packed.low[axis] = std::min(packed.low[axis], point[axis]);
      packed.high[axis] = std::max(packed.high[axis], point[axis]);
    }
  }
  const FullCode full(packed.low, packed.high);
  packed.offset_bits = best_offset_bits(points, full);
  const OffsetCode code(packed.offset_bits);

  BitStream stream;
  for_each_chain(points, code, [&](std::span<const Int3> chain, int offsets, bool is_new) {
    full.put(stream, offsets > 0 ? in_stream(chain, 0) : chain.front());
    stream.put(is_new ? 1 : 0, 1);
    if (is_new) stream.put(3 * offsets + 1, length_bits);  // a remainder of 1 keeps the offsets' width
    for (int place = 1; place <= offsets; ++place) code.put(stream, offset_at(chain, place));
  });
  packed.bytes = std::move(stream).finish();
  return packed;
}

}  // namespace tessera
