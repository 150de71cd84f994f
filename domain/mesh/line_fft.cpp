#include "domain/mesh/line_fft.hpp"

#include <cmath>
#include <numbers>
#include <stdexcept>

namespace tessera {

LineFft plan_line_fft(int length) {
  if (length < 2 || length > 4096 || length % 2 != 0) throw std::logic_error("no transform has this length");
  LineFft fft{.length = length};
  int stride = length;
  const auto add_pass = [&](int radix) {
    stride /= radix;
    fft.pass[fft.passes++] = {radix, stride, length / (radix * stride),
                              divide_up(1U << 31, static_cast<unsigned>(stride))};
  };
  for (const int radix : {7, 5, 3}) {
    while (stride % radix == 0) add_pass(radix);
  }
  if ((stride & (stride - 1)) != 0) throw std::logic_error("a transform's length has a prime factor above 7");
  while (stride > 8) add_pass(stride == 16 ? 4 : 8);
  add_pass(stride);
  return fft;
}

std::vector<Complex> make_twiddles(int length) {
  std::vector<Complex> twiddles(length);
  for (int k = 0; k < length; ++k) {
    const double angle = -2 * std::numbers::pi * k / length;
    twiddles[k] = {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))};
  }
  return twiddles;
}

std::vector<int> frequencies_of_rows(const LineFft& fft) {
  std::vector<int> frequencies(fft.length);
  for (int row = 0; row < fft.length; ++row) {
    for (int n = 0; n < fft.passes; ++n) {
      const LineFft::Pass& pass = fft.pass[n];
      frequencies[row] += row / pass.stride % pass.radix * pass.twiddle_step;
    }
  }
  return frequencies;
}

}  // namespace tessera
