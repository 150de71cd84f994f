// A list of bonded forms at compile time.
#pragma once

#include "core/bonded/form.hpp"

namespace tessera {

/// Of forms in one build.
inline constexpr int max_forms = 32;

template <class... Forms>
struct FormList {
  static_assert(sizeof...(Forms) <= max_forms && ((Forms::kind.arity <= max_arity) && ...));

  /// Calls `visit(Form{}, its number)` for each form that has a formula of its own.
#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
  template <class Visitor>
  TESSERA_INLINE static constexpr void for_each(Visitor&& visit) {
    int number = 0;
    (visit_one<Forms>(visit, number++), ...);
  }

 private:
#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
  template <class Form, class Visitor>
  TESSERA_INLINE static constexpr void visit_one(Visitor& visit, int number) {
    if constexpr (HasFormula<Form>) visit(Form{}, number);
  }
};

}  // namespace tessera
