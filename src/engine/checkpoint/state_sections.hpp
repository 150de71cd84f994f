// The names under which a checkpoint holds the simulation's state. Released names and their types never change.
#pragma once

namespace tessera::section {

inline constexpr const char* step = "step";
inline constexpr const char* cell = "cell";
inline constexpr const char* migration_cell = "migration_cell";
inline constexpr const char* copy_grid = "replicas";  // the copies that the option replicate makes
inline constexpr const char* boundaries = "boundaries";
inline constexpr const char* atom_names = "atom_names";
inline constexpr const char* patches = "layout.patches";
inline constexpr const char* distributed_mesh = "layout.distributed_mesh";
inline constexpr const char* list_radius = "layout.list_radius";
inline constexpr const char* rebuild_interval = "layout.rebuild_interval";
inline constexpr const char* outer_radius = "layout.outer_radius";
inline constexpr const char* migration_interval = "layout.migration_interval";
inline constexpr const char* group_reach = "layout.group_reach";
inline constexpr const char* list_conditions = "layout.list_conditions";
inline constexpr const char* controls = "controls";
inline constexpr const char* switching_work = "alchemy.work";
inline constexpr const char* hamiltonian = "hamiltonian";  // only while it is another state's
inline constexpr const char* first_cell = "first_cell";
inline constexpr const char* cell_limit = "cell_limit";

/// Present in every checkpoint of a run or minimisation but that of its last step.
inline constexpr const char* unfinished = "run.unfinished";
/// Present in the checkpoint of step 0 if the run failed soon after.
inline constexpr const char* failed_start = "run.failed_start";

}  // namespace tessera::section
