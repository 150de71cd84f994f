// HIPPO as the rest of the program sees it.
#pragma once

#include <memory>

#include "core/hippo/description.hpp"
#include "core/hippo/ewald.hpp"
#include "core/hippo/tables.hpp"
#include "core/nonbonded/nonbonded_model.hpp"

namespace tessera::hippo {

class Parameters final : public NonbondedParameters {
 public:
  explicit Parameters(Description read) : description(std::move(read)) {}

  void digest(Digest& add) const override;
  std::pair<std::string, std::int64_t> count() const override {
    return {"hippo_exceptions", std::ssize(description.exceptions)};
  }
  void compile(const System& system, Model& model) const override;

  const Description description;
};

class Hippo final : public NonbondedModel {
 public:
  /// Without a box, `chosen` is all zeros.
  Hippo(const Sums& chosen, std::vector<std::any> factories) : sums(chosen), factories_(std::move(factories)) {}

  std::string_view name() const override { return "hippo"; }
  std::span<const std::string_view> part_names() const override;
  bool has_output(std::string_view name) const override { return name == "dipoles"; }
  Meshes meshes(const Cell& cell, double coarsening) const override;
  Interactions stand_in_for_lists(const Interactions& interactions) const override;
  std::span<const std::any> term_factories() const override { return factories_; }

  const Sums sums;

 private:
  std::vector<std::any> factories_;
};

/// These require a HIPPO system.
const Description& description_of(const System& system);
const Tables& tables_of(const Model& model);
const Sums& sums_of(const Interactions& interactions);

}  // namespace tessera::hippo
