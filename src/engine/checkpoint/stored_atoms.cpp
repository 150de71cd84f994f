#include "src/engine/checkpoint/stored_atoms.hpp"

#include <algorithm>
#include <vector>

namespace tessera {
namespace {

/// Format 1 has one anchor, since its atoms migrate at every rebuild.
struct FirstFormatAtom {
  Unwrapped position;
  Int3 drift;
  Float3 velocity;
};

static_assert(sizeof(AtomState) == 64 && sizeof(FirstFormatAtom) == 48,
              "checkpoints store atoms as they lie in memory");

template <class Atom>
void read_copy(CheckpointReader& checkpoint, int copy, std::span<Atom> atoms) {
  checkpoint.read_atoms(static_cast<std::int64_t>(copy * atoms.size_bytes()), std::as_writable_bytes(atoms));
}

}  // namespace

std::int64_t count_stored_atoms(const CheckpointReader& checkpoint) {
  return checkpoint.atom_bytes() /
         static_cast<std::int64_t>(checkpoint.version() == 1 ? sizeof(FirstFormatAtom) : sizeof(AtomState));
}

void read_stored_atoms(CheckpointReader& checkpoint, int copy, std::span<AtomState> atoms) {
  if (checkpoint.version() > 1) return read_copy(checkpoint, copy, atoms);
  std::vector<FirstFormatAtom> old(atoms.size());
  read_copy(checkpoint, copy, std::span(old));
  std::ranges::transform(old, atoms.begin(), [](const FirstFormatAtom& atom) {
    return AtomState{atom.position, atom.drift, atom.velocity, atom.drift};
  });
}

}  // namespace tessera
