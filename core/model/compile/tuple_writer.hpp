// Storing tuples and their parameters in a model.
#pragma once

#include <span>
#include <vector>

#include "core/model/compile/interner.hpp"
#include "core/model/model.hpp"

namespace tessera::compile {

/// Collects the tuples of one kind.
class TupleWriter {
 public:
  explicit TupleWriter(const TupleKind& kind) : set_{kind} {}

  const TupleKind& kind() const { return set_.kind; }
  /// Equal parameters are stored once.
  int add_parameters(std::span<const std::byte> parameters);
  void add(std::span<const int> atoms, std::span<const std::byte> parameters);
  /// Gives the model the tuples, in order of their first atom. Throws InputError if it then has too many kinds.
  void finish(Model& model);

 private:
  TupleSet set_;
  Interner distinct_;
};

}  // namespace tessera::compile
