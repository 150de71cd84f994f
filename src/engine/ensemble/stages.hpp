// What comes before a command and around it, for one simulation or several: a minimisation, and writing the options.
#pragma once

#include <vector>

#include "src/engine/run/commands.hpp"

namespace tessera {

/// Collective. Writes the files that a NAMD script has made, does the minimisation that `minimize-steps` asks for, and
/// changes the job's options so that its run starts from the result. Returns nothing if that run is to follow.
/// Otherwise the options ask for no dynamics or the minimisation was stopped, and it returns the results of that.
std::vector<MinimizeResult> prepare_run(Job& job);

/// Collective. Writes the file that `write-config` names. `given` are the job's options from before its command.
void write_config(Job& job, Options given);

}  // namespace tessera
