// Nonbonded forces other than point charges and Lennard-Jones terms, such as those of a polarizable model. A reader
// gives the system its `NonbondedParameters`, and the options turn them into the `NonbondedModel` of a run.
#pragma once

#include <any>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/model/model.hpp"
#include "core/system/digest.hpp"

namespace tessera {

class NonbondedParameters {
 public:
  virtual ~NonbondedParameters() = default;
  /// All that affects the forces.
  virtual void digest(Digest& add) const = 0;
  /// A name and a number for `tessera info` to show among the terms.
  virtual std::pair<std::string, std::int64_t> count() const = 0;
  /// Adds its tuples and tables, once the model has its species and bonded tuples.
  virtual void compile(const System& system, Model& model) const = 0;
};

/// Its pairs find their nearest images one axis at a time, so its cell must be two cutoffs long along x, y and z.
/// Without a cutoff it needs all atoms on every rank.
class NonbondedModel {
 public:
  virtual ~NonbondedModel() = default;

  /// That of its energy, `term::nonbonded_model`.
  virtual std::string_view name() const = 0;
  /// Of the parts that its energy is the sum of; see `Evaluation::parts`.
  virtual std::span<const std::string_view> part_names() const = 0;
  /// Whether `Backend::gather_output` has vectors of this name.
  virtual bool has_output(std::string_view name) const = 0;

  /// With Ewald sums: its meshes for a spacing that is `coarsening` times the one that it asks.
  virtual Meshes meshes(const Cell& cell, double coarsening) const = 0;
  /// The point charges that pair lists should be sized for.
  virtual Interactions stand_in_for_lists(const Interactions& interactions) const = 0;

  /// A `TermFactory` for each back end; see domain/forces/force_term.hpp.
  virtual std::span<const std::any> term_factories() const = 0;
};

}  // namespace tessera
