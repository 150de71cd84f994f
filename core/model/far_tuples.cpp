#include "core/model/far_tuples.hpp"

#include <algorithm>

#include "core/nearest_image.hpp"

namespace tessera {
namespace {

bool is_wider(std::span<const std::int32_t> atoms, std::span<const Double3> positions, const Cell& lattice,
              double width) {
  for (std::size_t a = 1; a < atoms.size(); ++a) {
    for (const std::int32_t b : atoms.first(a)) {
      const Double3 d = positions[atoms[a]] - positions[b];
      if (norm2(d) > width * width && norm(nearest_image(lattice, d)) > width) return true;
    }
  }
  return false;
}

}  // namespace

void set_far_tuples_aside(Model& model, std::span<const Double3> positions, const Cell& lattice, double cutoff) {
  // Neighbouring patches hold any tuple up to the cutoff in width; the rest of it is room to stretch.
  const double width = 0.75 * cutoff;
  const auto& bonds = std::get<TupleKinds::index<Bond>>(model.parameters);
  for (int kind = 0; kind < BondedKinds::count; ++kind) {
    const int arity = TupleKinds::arity(kind);
    std::vector<std::int32_t>&words = model.tuples.at(kind), &far = model.far_tuples.at(kind);
    auto kept = words.begin();
    for (auto tuple = words.begin(); tuple != words.end(); tuple += arity + 1) {
      const bool long_at_rest = kind == TupleKinds::index<Bond> && bonds[tuple[arity]].length > width;
      if (long_at_rest || is_wider({tuple, tuple + arity}, positions, lattice, width)) {
        far.insert(far.end(), tuple, tuple + arity + 1);
        continue;
      }
      if (kept != tuple) std::copy_n(tuple, arity + 1, kept);
      kept += arity + 1;
    }
    words.erase(kept, words.end());
  }
}

}  // namespace tessera
