#include "src/engine/settings/groups.hpp"

namespace tessera {

OptionGroup minimization_options() {
  return {"Minimisation",
          {{"force-tolerance", value::number(0, 1e9), "100", OnResume::may_change,
            "minimize ends when no force is larger, in kJ/mol/nm, or after --steps evaluations (5000 by default)"}}};
}

}  // namespace tessera
