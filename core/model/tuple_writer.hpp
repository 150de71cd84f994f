// Storing tuples and their parameters in a model.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "core/model.hpp"
#include "core/model/graph.hpp"
#include "core/model/interner.hpp"

namespace tessera::compile {

/// Collects the tuples of one kind.
template <class Kind>
class TupleWriter {
 public:
  using Atoms = std::array<int, Kind::arity>;

  explicit TupleWriter(Model& model) : model_(model) {}

  void add(const Atoms& atoms, const typename Kind::Parameters& parameters) {
    Words& words = tuples_.emplace_back();
    std::ranges::copy(atoms, words.begin());
    words.back() =
        distinct_.add(parameters).index([&] { return append(std::get<kind>(model_.parameters), parameters); });
  }

  /// Stores them in order of their first atom.
  void finish() {
    const Buckets<Words> sorted(model_.atoms(), [&](auto put) {
      for (const Words& words : tuples_) put(words[0], words);
    });
    model_.tuples[kind].reserve(tuples_.size() * (Kind::arity + 1));
    for (const Words& words : sorted.all()) append_all(model_.tuples[kind], words);
  }

 private:
  using Words = std::array<std::int32_t, Kind::arity + 1>;
  static constexpr int kind = TupleKinds::index<Kind>;

  Model& model_;
  std::vector<Words> tuples_;
  Interner distinct_;
};

inline float narrow(double value) { return static_cast<float>(value); }

}  // namespace tessera::compile
