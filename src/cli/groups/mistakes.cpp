// Input that can be simulated, but is most likely not what the user meant.
#include "src/cli/groups/groups.hpp"

namespace tessera {

OptionGroup mistake_options() {
  return {"Likely mistakes",
          {{"accept", value::repeated(value::one_of(check_names)), "", OnResume::may_change,
            "go ahead although this check would refuse"}}};
}

void refuse_likely_mistakes(Options& /*options*/, const Input& /*input*/, const Physics& /*physics*/, Log& /*log*/) {}

}  // namespace tessera
