// The model's constant tables in back-end memory.
#pragma once

#include <tuple>
#include <vector>

#include "core/model.hpp"
#include "core/pair.hpp"
#include "core/settle.hpp"

namespace tessera {

struct TableView {
  const Species* species;
  const std::int32_t* exclusion_offsets;
  const LjPair* lj;
  const GroupType* group_types;
  const WaterShape* waters;  // by group type
  const GroupConstraint* group_constraints;
  const GroupSite* group_sites;
  const void* parameters[TupleKinds::count];
  const float* coefficients;

  template <class Kind>
  TESSERA_INLINE const typename Kind::Parameters* of() const {
    return static_cast<const typename Kind::Parameters*>(parameters[TupleKinds::index<Kind>]);
  }
};

std::vector<LjPair> make_lj_table(const Model& model, double cutoff);
std::vector<WaterShape> make_water_shapes(const Model& model);

template <class Exec>
class Tables {
 public:
  Tables(Exec& exec, const Model& model, double cutoff) {
    view_.species = exec.upload(species_, model.species);
    view_.exclusion_offsets = exec.upload(exclusion_offsets_, model.exclusion_offsets);
    view_.lj = exec.upload(lj_, make_lj_table(model, cutoff));
    view_.group_types = exec.upload(group_types_, model.group_types);
    view_.waters = exec.upload(waters_, make_water_shapes(model));
    view_.group_constraints = exec.upload(group_constraints_, model.group_constraints);
    view_.group_sites = exec.upload(group_sites_, model.group_sites);
    view_.coefficients = exec.upload(coefficients_, model.coefficients);
    TupleKinds::for_each([&]<class Kind>(Kind) {
      constexpr int kind = TupleKinds::index<Kind>;
      view_.parameters[kind] = exec.upload(std::get<kind>(parameters_), std::get<kind>(model.parameters));
    });
  }

  const TableView& view() const { return view_; }

 private:
  template <class T>
  using Array = typename Exec::template Array<T>;
  template <class Kind>
  using ParameterArray = Array<typename Kind::Parameters>;

  Array<Species> species_;
  Array<std::int32_t> exclusion_offsets_;
  Array<LjPair> lj_;
  Array<GroupType> group_types_;
  Array<WaterShape> waters_;
  Array<GroupConstraint> group_constraints_;
  Array<GroupSite> group_sites_;
  Array<float> coefficients_;
  TupleKinds::Each<ParameterArray> parameters_;
  TableView view_{};
};

}  // namespace tessera
