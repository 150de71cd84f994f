// HIPPO's spreading and gathering on OpenMP's threads.
#pragma once

#include <omp.h>

#include "cpu/host.hpp"
#include "domain/hippo/mesh_access.hpp"

namespace tessera::cpu {

struct MultipoleMeshLoops {
  /// Adds source(atom) of the first `count` atoms to the mesh. Each thread writes planes of its own.
  template <class Source>
  static void spread(Host& /*host*/, const hippo::Atoms& atoms, int count, const MeshView& mesh, const Source& source) {
    constexpr int order = hippo::spline_order;
    const MeshWindow& window = mesh.window;
#pragma omp parallel
    {
      const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
      const int begin = window.extent.x * thread / threads, end = window.extent.x * (thread + 1) / threads;
      for (int atom = 0; atom < count; ++atom) {
        const int first = hippo::first_point(atoms.particle[atom].position.x, window.size.x);
        unsigned own_planes = 0;
        for (int i = 0; i < order; ++i) {
          const int plane = window.local(0, first + i);
          own_planes |= (plane >= begin && plane < end ? 1U : 0U) << i;
        }
        if (own_planes == 0) continue;
        const hippo::AtomOnMesh site(atoms, mesh, atom);
        if (!site.in_window()) continue;
        const hippo::Multipole moments = site.to_mesh(source(atom));
        for (int i = 0; i < order; ++i) {
          if ((own_planes >> i & 1) == 0) continue;
          for (int k = 0; k < order; ++k) {
            site.spread<Source::pole>(moments, i, k, [](std::int32_t* point, std::int32_t quanta) {
              *point = static_cast<std::int32_t>(static_cast<std::uint32_t>(*point) + quanta);
            });
          }
        }
      }
    }
  }

  /// Calls body(atom, slopes) for them.
  template <class Body>
  static void gather(Host& host, const hippo::Atoms& atoms, int count, const MeshView& mesh, const Body& body) {
    host.for_each(count, [&](int atom) {
      const hippo::AtomOnMesh site(atoms, mesh, atom);
      if (!site.in_window()) return atoms.forces.flag(atom, NarrowForce::not_finite);
      const hippo::Moments<float> moments = site.axes().to_mesh(body.moments(atom));
      hippo::Slopes sum{};
      for (int k = 0; k < hippo::spline_order; ++k) {
        const hippo::Slopes sheet = site.gather(moments, k);
        for (int n = 0; n < hippo::Slopes::size; ++n) sum.value[n] += sheet.value[n];
      }
      body(atom, site.axes().to_laboratory(sum));
    });
  }
};

}  // namespace tessera::cpu
