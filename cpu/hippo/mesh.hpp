// HIPPO's spreading and gathering on OpenMP's threads.
#pragma once

#include <omp.h>

#include "cpu/executor/host.hpp"
#include "domain/hippo/mesh_access.hpp"

namespace tessera::cpu {

struct MultipoleMeshLoops {
  /// Adds source(atom) of the owned atoms to the mesh. Each thread writes planes of its own.
  template <class Source>
  static void spread(Host& /*host*/, const ForceInputs& inputs, const MeshView& mesh, const Source& source) {
    const MeshWindow window = mesh.window;
#pragma omp parallel
    {
      const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
      const int begin = window.extent.x * thread / threads, end = window.extent.x * (thread + 1) / threads;
      for (int atom = 0; atom < inputs.home_atoms; ++atom) {
        const Fraction position = inputs.particle[atom].position;
        const Int3 first = hippo::first_point(position, window.size);
        unsigned own_planes = 0;
        for (int i = 0; i < hippo::spline_order; ++i) {
          const int plane = window.local(0, first.x + i);
          own_planes |= (plane >= begin && plane < end ? 1U : 0U) << i;
        }
        if (own_planes == 0 || !window.holds(first, hippo::spline_order)) continue;
        const hippo::WindowPoints points(window, first);
        auto* const charge = reinterpret_cast<std::uint32_t*>(mesh.charge);  // partial sums may wrap
        const auto add = [&](int i, int j, int k, std::int32_t quanta) { charge[points(i, j, k)] += quanta; };
        hippo::AtomOnMesh(*inputs.matrices, mesh, position).spread<Source::pole>(source(atom), add, own_planes);
      }
    }
  }

  /// Calls body(atom, slopes) for them. An atom that has strayed from the window gets a force that is not finite.
  template <class Body>
  static void gather(Host& host, const ForceInputs& inputs, const MeshView& mesh, const Body& body) {
    host.for_each(inputs.home_atoms, [&](int atom) {
      const Fraction position = inputs.particle[atom].position;
      const Int3 first = hippo::first_point(position, mesh.window.size);
      if (!mesh.window.holds(first, hippo::spline_order)) return inputs.forces.flag(atom, NarrowForce::not_finite);
      const hippo::WindowPoints points(mesh.window, first);
      const auto potential = [&](int i, int j, int k) { return mesh.potential[points(i, j, k)]; };
      body(atom, hippo::AtomOnMesh(*inputs.matrices, mesh, position).gather(body.moments(atom), potential));
    });
  }
};

}  // namespace tessera::cpu
