#include "cpu/mesh_kernels.hpp"

#include <omp.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <mutex>
#include <stdexcept>
#include <vector>

#include "core/bspline.hpp"
#include "cpu/quad.hpp"

namespace tessera::cpu {
namespace {

// Four lanes fit a row of the default stencil, and every processor has them.
constexpr int lanes = 4;
using Ints = std::int32_t __attribute__((vector_size(16)));
using Words = std::uint32_t __attribute__((vector_size(16)));

template <class Vector, class T>
TESSERA_INLINE Vector load(const T* source) {
  Vector vector;
  std::memcpy(&vector, source, sizeof vector);
  return vector;
}

TESSERA_INLINE void add_to(void* target, Words addend) {
  const Words sum = load<Words>(target) + addend;
  std::memcpy(target, &sum, sizeof sum);
}

/// The nearest integers, ties to even. Requires magnitudes below 2^22.
TESSERA_INLINE Words rounded(Floats x) {
  constexpr float shift = 0x1.8p23F;
  return std::bit_cast<Words>(x + shift) - std::bit_cast<std::uint32_t>(shift);
}

/// One lane per axis, so that one evaluation gives the three splines.
using Axes = Quad;

template <int Order>
constexpr int vectors_per_row = divide_up(Order, lanes);

/// The z values of a spline, padded with zeros.
template <int Order>
TESSERA_INLINE std::array<Floats, vectors_per_row<Order>> along_z(const Axes (&spline)[Order]) {
  const auto at = [&](int k) { return k < Order ? spline[k].value[2] : 0.0F; };
  std::array<Floats, vectors_per_row<Order>> row;
  TESSERA_UNROLL
  for (int v = 0; v < vectors_per_row<Order>; ++v) {
    row[v] = Floats{at(lanes * v), at(lanes * v + 1), at(lanes * v + 2), at(lanes * v + 3)};
  }
  return row;
}

/// The box of mesh points that a patch's atoms touch. It is not wrapped, so that every stencil is a plain block of it.
class Piece {
 public:
  struct Stencil {
    Floats past;  // the atom's distance from the first point, in points
    Ints first;   // in the window's coordinates, up to half a mesh outside it
    int atom;
    float charge;
  };

  /// Lists the patch's charged atoms and finds their box. Returns false if there are none.
  bool enclose(const Scene& scene, const MeshView& mesh, int patch) {
    const MeshWindow& window = mesh.window;
    const auto scaled = [&](const Fraction& position, int axis) {
      return std::uint64_t{position[axis]} * static_cast<std::uint32_t>(window.size[axis]);
    };
    const auto point = [&](const Fraction& position, int axis) {
      return window.local(axis, static_cast<int>(scaled(position, axis) >> 32));
    };
    const auto past = [&](const Fraction& position, int axis) {
      return static_cast<std::int32_t>(static_cast<std::uint32_t>(scaled(position, axis)) >> 8);
    };
    const Fraction centre = scene.patch[patch].centre;
    const Ints size{window.size.x, window.size.y, window.size.z, 0};
    const Ints extent{window.extent.x, window.extent.y, window.extent.z, 0}, whole = extent == size;
    const Ints lowest = Ints{point(centre, 0), point(centre, 1), point(centre, 2), 0} - size / 2;

    stencils_.clear();
    Ints low = 2 * size, high = -size;
    for (int atom = scene.first_atom[patch]; atom < scene.first_atom[patch + 1]; ++atom) {
      const auto [position, charge] = scene.particle[atom];
      if (charge == 0) continue;
      Ints first{point(position, 0), point(position, 1), point(position, 2), 0};
      if (const Ints outside = ~whole & (first + mesh.order > extent); (outside[0] | outside[1] | outside[2]) != 0) {
        scene.forces.flag(atom, NarrowForce::not_finite);
        continue;
      }
      first += whole & ((size & (first < lowest)) - (size & (first >= lowest + size)));
      low = first < low ? first : low;
      high = first > high ? first : high;
      const Ints counts{past(position, 0), past(position, 1), past(position, 2), 0};
      stencils_.push_back({0x1p-24F * __builtin_convertvector(counts, Floats), first, atom, charge});
    }
    low_ = {low[0], low[1], low[2]};
    extent_ = Int3{high[0], high[1], high[2]} - low_ + Int3{mesh.order, mesh.order, mesh.order};
    return !stencils_.empty();
  }

  const std::vector<Stencil>& stencils() const { return stencils_; }
  std::ptrdiff_t row_stride() const { return extent_.z; }
  std::ptrdiff_t plane_stride() const { return extent_.y * row_stride(); }
  /// With room for the padding of the last row.
  std::size_t points() const { return product(extent_) + lanes; }
  int planes() const { return extent_.x; }

  std::ptrdiff_t offset(const Stencil& stencil) const {
    return (stencil.first[0] - low_.x) * plane_stride() + (stencil.first[1] - low_.y) * row_stride() +
           (stencil.first[2] - low_.z);
  }

  int window_plane(const MeshWindow& window, int plane) const { return PatchGrid::wrap(low_.x + plane, window.size.x); }

  /// Calls visit(offset in the piece, offset in the window, length) for the runs along z that make up a plane.
  template <class Visit>
  void for_each_run(const MeshWindow& window, int plane, Visit visit) const {
    const std::ptrdiff_t first_row = std::ptrdiff_t{window_plane(window, plane)} * window.extent.y;
    for (int z = 0; z < extent_.z;) {
      const int start = PatchGrid::wrap(low_.z + z, window.size.z);
      const int length = std::min(extent_.z - z, window.size.z - start);
      for (int y = 0; y < extent_.y; ++y) {
        const std::ptrdiff_t row = first_row + PatchGrid::wrap(low_.y + y, window.size.y);
        visit(plane * plane_stride() + y * row_stride() + z, row * window.extent.z + start, length);
      }
      z += length;
    }
  }

 private:
  std::vector<Stencil> stencils_;
  Int3 low_{}, extent_{};
};

template <int Order>
void spread_piece(const Piece& piece, float quanta_per_charge, std::uint32_t* points) {
  const std::ptrdiff_t row_stride = piece.row_stride(), plane_stride = piece.plane_stride();
  for (const Piece::Stencil& stencil : piece.stencils()) {
    Axes weight[Order], slope[Order];
    bspline<Order>(Axes(stencil.past), weight, slope);
    auto row = along_z(weight);
    for (Floats& vector : row) vector *= quanta_per_charge * stencil.charge;
    std::uint32_t* const corner = points + piece.offset(stencil);
    TESSERA_UNROLL
    for (int x = 0; x < Order; ++x) {
      TESSERA_UNROLL
      for (int v = 0; v < vectors_per_row<Order>; ++v) {
        const Floats in_plane = weight[x].value[0] * row[v];
        TESSERA_UNROLL
        for (int y = 0; y < Order; ++y) {
          add_to(corner + x * plane_stride + y * row_stride + std::ptrdiff_t{v} * lanes,
                 rounded(weight[y].value[1] * in_plane));
        }
      }
    }
  }
}

/// `to_quanta` turns a gradient by mesh points into the force on a unit charge.
template <int Order>
void gather_piece(const Piece& piece, const float* points, const Triangular<float>& to_quanta, const Forces& forces) {
  const std::ptrdiff_t row_stride = piece.row_stride(), plane_stride = piece.plane_stride();
  const auto total = [](Floats x) { return (x[0] + x[2]) + (x[1] + x[3]); };
  for (const Piece::Stencil& stencil : piece.stencils()) {
    Axes weight[Order], slope[Order];
    bspline<Order>(Axes(stencil.past), weight, slope);
    const auto z_weight = along_z(weight), z_slope = along_z(slope);
    const float* const corner = points + piece.offset(stencil);
    Floats by_x{}, by_y{}, by_z{};
    TESSERA_UNROLL
    for (int v = 0; v < vectors_per_row<Order>; ++v) {
      Floats value{}, x_slope{}, y_slope{};
      TESSERA_UNROLL
      for (int x = 0; x < Order; ++x) {
        const float* const plane = corner + x * plane_stride + std::ptrdiff_t{v} * lanes;
        Floats in_plane = weight[0].value[1] * load<Floats>(plane), across = slope[0].value[1] * load<Floats>(plane);
        TESSERA_UNROLL
        for (int y = 1; y < Order; ++y) {
          const auto potential = load<Floats>(plane + y * row_stride);
          in_plane += weight[y].value[1] * potential;
          across += slope[y].value[1] * potential;
        }
        value += weight[x].value[0] * in_plane;
        x_slope += slope[x].value[0] * in_plane;
        y_slope += weight[x].value[0] * across;
      }
      by_x += z_weight[v] * x_slope;
      by_y += z_weight[v] * y_slope;
      by_z += z_slope[v] * value;
    }
    const Float3 quanta = stencil.charge * to_quanta.transposed({total(by_x), total(by_y), total(by_z)});
    if (is_narrow(quanta)) {
      add_to(&forces.narrow[stencil.atom],
             std::bit_cast<Words>(Ints{round_to_int(quanta.x), round_to_int(quanta.y), round_to_int(quanta.z), 0}));
    } else {
      forces.spill(stencil.atom, quanta);
    }
  }
}

template <class Visitor>
void visit_order(int order, Visitor visit) {
  switch (order) {
    case 4: return visit.template operator()<4>();
    case 6: return visit.template operator()<6>();
    case 8: return visit.template operator()<8>();
    default: throw std::logic_error("no mesh kernel has this spline order");
  }
}

struct alignas(64) ThreadScratch {
  Piece piece;
  std::vector<std::uint32_t> charge;  // unsigned, since partial sums may wrap
  std::vector<float> potential;
};

struct alignas(64) PlaneLock {
  std::mutex mutex;
};

}  // namespace

struct MeshKernels::Scratch {
  std::vector<ThreadScratch> threads;
  std::array<PlaneLock, 256> locks;  // by plane of the window, modulo their number

  /// Calls body(scratch) for each patch that has charges, with its piece enclosed.
  template <class Body>
  void for_each_piece(const Scene& scene, const MeshView& mesh, Body body) {
    threads.resize(omp_get_max_threads());
#pragma omp parallel for schedule(guided)
    for (int patch = 0; patch < scene.patches; ++patch) {
      ThreadScratch& own = threads[omp_get_thread_num()];
      if (own.piece.enclose(scene, mesh, patch)) body(own);
    }
  }
};

MeshKernels::MeshKernels(Host& /*host*/) : scratch_(std::make_unique<Scratch>()) {}
MeshKernels::~MeshKernels() = default;

void MeshKernels::spread(const Scene& scene, const MeshView& mesh) {
  scratch_->for_each_piece(scene, mesh, [&](ThreadScratch& own) {
    own.charge.assign(own.piece.points(), 0);
    const std::uint32_t* const source = own.charge.data();
    auto* const target = reinterpret_cast<std::uint32_t*>(mesh.charge);
    visit_order(mesh.order,
                [&]<int Order>() { spread_piece<Order>(own.piece, mesh.quanta_per_charge, own.charge.data()); });
    for (int plane = 0; plane < own.piece.planes(); ++plane) {
      const std::scoped_lock lock(
          scratch_->locks[own.piece.window_plane(mesh.window, plane) % scratch_->locks.size()].mutex);
      own.piece.for_each_run(mesh.window, plane, [&](std::ptrdiff_t from, std::ptrdiff_t to, int length) {
        int z = 0;
        for (; z + lanes <= length; z += lanes) add_to(target + to + z, load<Words>(source + from + z));
        for (; z < length; ++z) target[to + z] += source[from + z];
      });
    }
  });
}

void MeshKernels::gather(const Scene& scene, const MeshView& mesh) {
  const Cell inverse = scene.frame->cell.inverse();
  const Double3 n = vec_cast<double>(mesh.window.size);
  const Cell points_per_nm{n.x * inverse.ax, n.x * inverse.bx, n.y * inverse.by,
                           n.x * inverse.cx, n.y * inverse.cy, n.z * inverse.cz};
  const Triangular<float> to_quanta = points_per_nm.scaled<float>(-quanta_per_force);
  scratch_->for_each_piece(scene, mesh, [&](ThreadScratch& own) {
    own.potential.resize(own.piece.points());
    float* const target = own.potential.data();
    std::fill_n(own.potential.end() - lanes, lanes, 0.0F);
    for (int plane = 0; plane < own.piece.planes(); ++plane) {
      own.piece.for_each_run(mesh.window, plane, [&](std::ptrdiff_t to, std::ptrdiff_t from, int length) {
        std::copy_n(mesh.potential + from, length, target + to);
      });
    }
    visit_order(mesh.order, [&]<int Order>() { gather_piece<Order>(own.piece, target, to_quanta, scene.forces); });
  });
}

}  // namespace tessera::cpu
