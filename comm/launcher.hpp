// What the environment says about how this process was started.
#pragma once

#include "comm/world.hpp"

namespace tessera::comm {

/// Whether a launcher such as mpirun or srun expects this process to join an MPI job.
bool started_by_launcher();

/// Tasks that cannot reach each other would each run the whole simulation, and overwrite each other's files. If the
/// launcher started several but `job` has one rank, the first throws InputError and the others exit with status 2.
void refuse_unconnected_tasks(const World& job);

}  // namespace tessera::comm
