// How far apart the bonds and constraints between two atoms let them get.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/model/model.hpp"
#include "core/numeric/graph.hpp"

namespace tessera::compile {

class Tethers {
 public:
  /// Bonds count as stretched by heat or by `tension` in kJ/mol/nm, whichever is more. `limit` is in nm.
  Tethers(const Model& model, double tension, double limit);

  /// Whether no two of the atoms can get farther apart than the limit.
  bool hold(std::span<const std::int32_t> atoms);

 private:
  struct Link {
    std::int32_t atom;
    float length;
  };

  /// The length of a short path of links, or infinity if there is none within the limit.
  float distance(int from, int to);
  void reach(int atom, float length);

  Buckets<Link> links_;
  float limit_;
  // Dijkstra's search from one atom, which goes on only as far as it is asked to.
  int source_ = -1;
  std::vector<float> distance_;  // by atom
  std::vector<std::int32_t> reached_;
  std::vector<std::pair<float, std::int32_t>> frontier_;  // a heap with the nearest on top
};

}  // namespace tessera::compile
