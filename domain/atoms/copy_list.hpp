// Values of atoms that are named by global index, brought to every rank wherever the atoms live. It is for a term
// in which every rank needs them all; `AtomImports` serves one in which each needs only a few.
#pragma once

#include <cstdint>
#include <vector>

#include "domain/atoms/force_inputs.hpp"
#include "domain/backend.hpp"

namespace tessera {

/// The local number of an atom that this rank owns, or -1.
TESSERA_INLINE int find_owned(const AtomIndex& index, const Identity* identity, int home_atoms, std::int32_t id) {
  const int atom = index.find(id, identity);
  return atom < home_atoms ? atom : -1;
}

template <class Value, class Read>
struct CopyListed {
  AtomIndex index;
  const Identity* identity;
  int home_atoms;
  const std::int32_t* ids;
  Read read;
  std::int32_t* owned;
  Value* values;

  TESSERA_INLINE void operator()(int entry) const {
    const int atom = find_owned(index, identity, home_atoms, ids[entry]);
    owned[entry] = atom;
    values[entry] = atom < 0 ? Value{} : read(atom);
  }
};

/// Each rank writes the entries of its own atoms and zeros for the rest, so a sum over ranks completes the list with
/// the exact bits. Nothing needs renewing after a migration.
template <class Exec>
class CopyList {
 public:
  CopyList(Exec& exec, const BackendSetup& setup) : exec_(exec), setup_(setup) {}

  /// The same on all ranks. An atom may appear more than once. Recorded work that gathers is out of date afterwards.
  void assign(const std::vector<std::int32_t>& ids) {
    size_ = static_cast<int>(ids.size());
    exec_.upload(ids_, ids);
    owned_.reserve(ids.size());
  }

  /// Collective. Enqueues values[entry] = read(local atom). It calls `Transport::sum`, and must be ordered as that is.
  template <class Value, class Read>
  void gather(const ForceInputs& inputs, const Read& read, Value* values) {
    static_assert(sizeof(Value) % sizeof(std::int32_t) == 0);
    exec_.for_each(size_, CopyListed<Value, Read>{inputs.index, inputs.identity, inputs.home_atoms, ids_.data(), read,
                                                  owned_.data(), values});
    if (setup_.world.size() == 1) return;
    const std::size_t words = sizeof(Value) / sizeof(std::int32_t) * size_;
    setup_.transport.sum({reinterpret_cast<std::int32_t*>(values), words}, exec_.stream());
  }

  int size() const { return size_; }
  /// By entry, as of the last `gather`: the local number of an atom that this rank owns, or -1.
  const std::int32_t* owned() const { return owned_.data(); }

 private:
  Exec& exec_;
  BackendSetup setup_;
  int size_ = 0;
  typename Exec::template Array<std::int32_t> ids_, owned_;
};

}  // namespace tessera
