// Runs a sample through the CPU's spreading and gathering and any back end's solver.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "cpu/mesh/mesh_kernels.hpp"
#include "sample.hpp"
#include "solver_impl.hpp"

namespace tessera::mesh_test {

/// Gives a patch's rank.
using Ownership = std::function<int(const PatchGrid& grid, int patch)>;

/// Every member is collective, and results are the same on all ranks.
class MeshRun {
 public:
  MeshRun(const World& world, Memory memory, const Sample& sample, const Interactions& interactions, bool distributed);

  /// Keeps the atoms' fractions.
  void set_cell(const Cell& cell);
  void assign(const Ownership& owner);
  /// Leaves the atom in its patch.
  void move(int atom, const Double3& by);
  /// The mesh's part alone. Forces that are not finite are NaN.
  Coulomb evaluate(Wanted wanted = Wanted::energies);

  const MeshWindow& window() const { return view_.window; }

 private:
  const World& world_;
  double cutoff_;
  Cell cell_;
  std::vector<Particle> particles_;
  PatchGrid grid_;
  std::vector<std::vector<int>> atoms_of_patch_;
  std::vector<std::int32_t> owners_;
  Model model_;
  std::unique_ptr<Transport> transport_;
  std::unique_ptr<AnySolver> solver_;
  MeshView view_{};
  cpu::Host host_;
  cpu::MeshKernels kernels_{host_};
};

double rms_difference(std::span<const Double3> a, std::span<const Double3> b);

}  // namespace tessera::mesh_test
