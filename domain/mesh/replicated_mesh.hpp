// The Ewald mesh held whole by every rank.
#pragma once

#include <array>
#include <numeric>
#include <vector>

#include "domain/backend.hpp"
#include "domain/mesh/influence.hpp"
#include "domain/mesh/whole_transform.hpp"

namespace tessera {

struct TallyWave {
  InfluenceView influence;
  const Complex* spectrum;
  Wanted wanted;

  TESSERA_INLINE void operator()(int point, EvaluationTally& tally) const {
    influence.add_terms(point, spectrum[point], wanted, tally);
  }
};

/// The members are those of MeshSolver.
template <class Exec, class Fft>
class ReplicatedMesh {
 public:
  ReplicatedMesh(Exec& exec, const BackendSetup& setup, Influence<Exec>& influence, const MeshView& view)
      : exec_(exec),
        world_(setup.world),
        transport_(setup.transport),
        influence_(influence),
        view_(view),
        transform_(exec, view.window.size) {
    const Int3 size = view.window.size;
    const int depth = size.z / 2 + 1;
    std::array frequencies{std::vector<int>(size.x), std::vector<int>(size.y), std::vector<int>(depth)};
    for (std::vector<int>& axis : frequencies) std::iota(axis.begin(), axis.end(), 0);
    influence.configure(size, frequencies, 0, size.y * depth);
    view_.charge = transform_.charge();
    view_.potential = transform_.potential();
  }

  const MeshView& view() const { return view_; }

  void share_charges() {
    if (world_.size() > 1) transport_.sum({transform_.charge(), transform_.points()}, exec_.stream());
  }

  /// Follows `share_charges`.
  void solve(Wanted wanted, ExactSum* sums) {
    const bool tallied = wanted != Wanted::forces && world_.is_root();
    transform_.convolve(1 / view_.quanta_per_charge, influence_.view().factor, tallied, [&](const Complex* waves) {
      exec_.template sum<evaluation_sums>(transform_.waves(), sums, TallyWave{influence_.view(), waves, wanted});
    });
  }

 private:
  Exec& exec_;
  const World& world_;
  Transport& transport_;
  const Influence<Exec>& influence_;
  MeshView view_;
  WholeTransform<Exec, Fft> transform_;
};

}  // namespace tessera
