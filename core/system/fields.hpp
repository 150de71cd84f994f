// The fields of a plain struct, without a list of them that could fall out of date.
#pragma once

#include <type_traits>

namespace tessera {

namespace fields_detail {

struct Anything {
  template <class Field>
  operator Field() const;  // NOLINT(google-explicit-constructor): it stands for any field
};

/// The greatest number of values with which the struct can be initialised.
template <class Struct, class... Values>
consteval int count() {
  if constexpr (requires { Struct{Values{}..., Anything{}}; }) {
    return count<Struct, Values..., Anything>();
  } else {
    return sizeof...(Values);
  }
}

}  // namespace fields_detail

/// Calls `visit` once, with all fields as its arguments.
template <class Struct, class Visitor>
requires std::is_aggregate_v<Struct>
void visit_fields(const Struct& value, Visitor& visit) {
  constexpr int count = fields_detail::count<Struct>();
  static_assert(count >= 2 && count <= 6, "put further fields in an array or a nested struct");
  if constexpr (count == 2) {
    const auto& [a, b] = value;
    visit(a, b);
  } else if constexpr (count == 3) {
    const auto& [a, b, c] = value;
    visit(a, b, c);
  } else if constexpr (count == 4) {
    const auto& [a, b, c, d] = value;
    visit(a, b, c, d);
  } else if constexpr (count == 5) {
    const auto& [a, b, c, d, e] = value;
    visit(a, b, c, d, e);
  } else {
    const auto& [a, b, c, d, e, f] = value;
    visit(a, b, c, d, e, f);
  }
}

}  // namespace tessera
