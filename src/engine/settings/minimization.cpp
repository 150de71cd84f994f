#include "src/engine/settings/groups.hpp"

namespace tessera {

OptionGroup minimization_options() {
  return {
      "Minimisation",
      {{"force-tolerance", value::number(0, 1e9), "100", OnResume::may_change,
        "minimize ends when no force is larger, in kJ/mol/nm, or after --steps evaluations (5000 by default)"},
       {"minimize-steps", value::integer(0, most_steps), "", OnResume::may_change,
        "run first minimises for at most this many steps, into PREFIX.min.chk; without --steps it only minimises"}}};
}

}  // namespace tessera
