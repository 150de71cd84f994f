// What the loops over bonded tuples see, whatever forms the build has.
#pragma once

#include <map>
#include <string_view>
#include <utility>

#include "core/bonded/form_list.hpp"
#include "domain/atoms/atom_view.hpp"

namespace tessera {

/// For each of `AllForms`, the kind of item that its tuples are in one model, or zero if that has none.
struct FormKinds {
  std::int8_t of_form[max_forms];
};

FormKinds find_forms(const Model& model);

/// The names of all kinds of bonded tuple that the build has.
std::vector<std::string_view> bonded_kind_names();

struct TupleInputs {
  ForceInputs inputs;
  TupleView tuples;
  TableView tables;
  PairModel pairs;
  Electrostatics electrostatics;
  FormKinds kinds;

  /// The items of one kind in one patch that have forces, as [begin, end). Kind zero has none. The loads come before
  /// any branch, so that those for all kinds overlap.
  template <class Kind>
  TESSERA_INLINE std::pair<int, int> items(int kind, int patch) const {
    const std::int32_t* first = tuples.first + (kind * tuples.layout.patches + patch);
    const int begin = first[0], end = first[kind != 0 ? 1 : 0];
    if constexpr (std::same_as<Kind, Exclusion>) {
      const bool has_forces = tuples.has_stretched[patch] != 0 && electrostatics != Electrostatics::direct;
      return {begin, has_forces ? end : begin};
    }
    return {begin, end};
  }
};

}  // namespace tessera
