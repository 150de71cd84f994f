// What the readers of DCD, XTC and TRR share: numbers in either byte order, and an end that may come within a frame.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string_view>
#include <utility>

#include "src/formats/frames/frame_reader.hpp"
#include "src/formats/text.hpp"

namespace tessera {

class BinaryFrames : public FrameReader {
 public:
  std::optional<StoredFrame> next() final {
    try {
      while (!rest_.empty()) {
        if (StoredFrame frame = read_frame(); !frame.positions.empty()) return frame;
      }
    } catch (const CutOff&) {
      is_cut_off_ = true;
      rest_ = {};
    }
    return {};
  }
  bool is_cut_off() const final { return is_cut_off_; }

 protected:
  BinaryFrames(FrameSource source, std::endian order)
      : source_(std::move(source)), rest_(source_.bytes), order_(order) {}

  virtual StoredFrame read_frame() = 0;

  const FrameSource& source() const { return source_; }
  [[noreturn]] void fail(std::string_view cause) const { Place{source_.name}.fail(cause); }

  std::string_view take_bytes(std::int64_t count) {
    if (count < 0) fail("the file is damaged: a length is negative");
    if (count > std::ssize(rest_)) throw CutOff();
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  template <class Number>
  Number take() {
    std::array<char, sizeof(Number)> bytes{};
    std::ranges::copy(take_bytes(sizeof(Number)), bytes.begin());
    if (order_ != std::endian::native) std::ranges::reverse(bytes);
    return std::bit_cast<Number>(bytes);
  }

  template <class Real>
  Double3 take_vector() {
    return {take<Real>(), take<Real>(), take<Real>()};  // braces keep the order
  }

  /// GROMACS's three box vectors. A box of zeros is no box.
  template <class Real>
  std::optional<Cell> take_box() {
    const Double3 a = take_vector<Real>(), b = take_vector<Real>(), c = take_vector<Real>();
    if (a == Double3{} && b == Double3{} && c == Double3{}) return {};
    if (a.y != 0 || a.z != 0 || b.z != 0) fail("a box must have its first vector along x and its second in xy");
    return Cell{a.x, b.x, b.y, c.x, c.y, c.z};
  }

 private:
  struct CutOff : std::exception {};

  FrameSource source_;
  std::string_view rest_;
  std::endian order_;
  bool is_cut_off_ = false;
};

}  // namespace tessera
