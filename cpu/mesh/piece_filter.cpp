// Lines along x and y are filtered four at a time and in place. Those along z go singly, while they are fewest.
#include "cpu/mesh/piece_filter.hpp"

#include <cstring>

#include "cpu/executor/quad.hpp"

namespace tessera::cpu {
namespace {

/// Four neighbouring lines.
struct Lines {
  float* first;
  std::ptrdiff_t stride;

  Quad operator()(int point) const {
    Floats four;
    std::memcpy(&four, first + point * stride, sizeof four);
    return Quad(four);
  }
  void operator()(int point, Quad four) const { std::memcpy(first + point * stride, &four.value, sizeof four.value); }
};

Quad four_charges(const std::uint32_t* quanta) {
  using FourInts = std::int32_t __attribute__((vector_size(16)));
  FourInts four;
  std::memcpy(&four, quanta, sizeof four);
  return Quad(__builtin_convertvector(four, Floats));
}

}  // namespace

Piece coarse_piece(const Piece& fine, const MeshView& mesh) {
  Piece coarse = fine;
  coarse.mesh = &mesh;
  for (int axis = 0; axis < 3; ++axis) {
    coarse.low[axis] = fine.low[axis] / 2;
    coarse.extent[axis] = halving::coarse_points(fine.extent[axis]);
  }
  return coarse;
}

void restrict_piece(const Piece& fine, const Piece& coarse, std::uint32_t* quanta, float* scratch) {
  const std::ptrdiff_t plane = fine.plane_stride(), row = fine.row_stride();
  for (std::ptrdiff_t line = 0; line < plane; line += 4) {
    halving::restrict_line<Quad>(
        fine.extent.x, [&](int x) { return four_charges(quanta + x * plane + line); }, Lines{scratch + line, plane});
  }
  for (std::ptrdiff_t x = 0; x < coarse.extent.x; ++x) {
    for (int z = 0; z < row; z += 4) {
      const Lines along_y{scratch + x * plane + z, row};
      halving::restrict_line<Quad>(fine.extent.y, along_y, along_y);
    }
    for (std::ptrdiff_t y = 0; y < coarse.extent.y; ++y) {
      const float* const source = scratch + x * plane + y * row;
      std::uint32_t* const target = quanta + x * coarse.plane_stride() + y * coarse.row_stride();
      halving::restrict_line<float>(
          fine.extent.z, [=](int z) { return source[z]; },
          [=](int z, float value) { target[z] = round_to_int(value); });
    }
  }
}

void prolong_piece(const Piece& coarse, const Piece& fine, const float* coarse_potential, float* fine_potential) {
  const std::ptrdiff_t plane = fine.plane_stride(), row = fine.row_stride();
  for (std::ptrdiff_t x = 0; x < coarse.extent.x; ++x) {
    for (std::ptrdiff_t y = 0; y < coarse.extent.y; ++y) {
      const float* const source = coarse_potential + x * coarse.plane_stride() + y * coarse.row_stride();
      float* const target = fine_potential + x * plane + y * row;
      target[row - 2] = target[row - 1] = 0;  // they may be padding
      halving::prolong_line<float>(
          fine.extent.z, [=](int z) { return source[z]; }, [=](int z, float value) { target[z] = value; });
    }
    for (int z = 0; z < row; z += 4) {
      const Lines along_y{fine_potential + x * plane + z, row};
      halving::prolong_line<Quad>(fine.extent.y, along_y, along_y);
    }
  }
  for (std::ptrdiff_t line = 0; line < plane; line += 4) {
    const Lines along_x{fine_potential + line, plane};
    halving::prolong_line<Quad>(fine.extent.x, along_x, along_x);
  }
}

}  // namespace tessera::cpu
