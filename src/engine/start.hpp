// The atoms with which a run starts, one replica at a time.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "core/system.hpp"
#include "domain/backend.hpp"
#include "src/engine/boundaries.hpp"
#include "src/formats/output/checkpoint.hpp"

namespace tessera {

class Start {
 public:
  /// Reads a coordinate file or a checkpoint, of which `replicas` copies will run. A checkpoint holds one or all.
  Start(const std::filesystem::path& path, const Int3& replicas);

  /// The first copy. Its cell is that of all copies if `holds_every_copy`. Change it only before `arrange`.
  Coordinates& coordinates() { return first_; }
  const Coordinates& coordinates() const { return first_; }
  bool holds_every_copy() const { return stored_ != nullptr; }
  bool is_checkpoint_with_cell() const { return checkpoint_has_cell_; }
  bool has_velocities() const;
  const Int3& replicas() const { return replicas_; }
  int copies() const { return static_cast<int>(product(replicas_)); }

  /// Makes molecules whole, and returns the reduced cell of all copies, whose open edges are zero.
  Cell arrange(const System& system, const Boundaries& boundaries);
  /// The size of the region that all copies occupy, in nm. It is right along open axes.
  Double3 extent() const;
  /// The source borrows this object.
  AtomSource source(const Cell& cell) const;

 private:
  void read_checkpoint(const std::filesystem::path& path);
  void read_stored(int copy, std::span<AtomState> atoms) const;

  Int3 replicas_;
  Coordinates first_;
  bool checkpoint_has_cell_ = false;
  Cell lattice_{};                            // the steps between copies
  std::unique_ptr<CheckpointReader> stored_;  // only if it has several copies
};

/// Keeps an atom where it is while the cell changes around it, as if a rebuild had just happened.
void change_cell(AtomState& atom, const Cell& from, const Cell& to);

}  // namespace tessera
