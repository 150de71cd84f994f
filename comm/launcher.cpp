#include "comm/launcher.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <string>
#include <string_view>
#include <thread>

#include "core/error.hpp"

namespace tessera::comm {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

struct Launcher {
  const char *sign, *task_count, *task_index;  // variables that it sets
  std::string_view name, advice;
};

constexpr std::string_view use_matching_launcher = "use the launcher of the MPI that tessera was built with";
constexpr Launcher open_mpi{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", "Open MPI's mpirun",
                            use_matching_launcher};
constexpr Launcher hydra{"MPI_LOCALNRANKS", "PMI_SIZE", "PMI_RANK", "MPICH's mpiexec", use_matching_launcher};
constexpr Launcher srun{"SLURM_STEP_NUM_TASKS", "SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "srun",
                        "use srun --mpi=pmix, or --mpi=pmi2 with MPICH"};

/// Null if none is known. The other launchers may run inside a step of srun's, so it comes last.
const Launcher* innermost_launcher() {
  for (const Launcher* launcher : {&open_mpi, &hydra, &srun}) {
    if (!variable(launcher->sign).empty()) return launcher;
  }
  return nullptr;
}

/// Whether this process descends from an interactive shell, which is one that has a terminal and no script to run.
bool in_interactive_session() {
  const pid_t leader = getsid(0);
  if (leader == getpid() || !std::ifstream("/dev/tty")) return false;
  std::ifstream command_line(fmt::format("/proc/{}/cmdline", leader));
  std::string word;
  if (!std::getline(command_line, word, '\0')) return false;
  while (std::getline(command_line, word, '\0')) {
    if (!word.starts_with('-')) return false;
  }
  return true;
}

/// A command typed into `srun -n 4 --pty bash` inherits the variables of a first task, but no other task runs it.
bool typed_into_srun_shell() {
  return innermost_launcher() == &srun && !variable("SLURM_PTY_PORT").empty() && in_interactive_session();
}

}  // namespace

bool started_by_launcher() {
  if (typed_into_srun_shell()) return false;
  return !variable(open_mpi.sign).empty() || !variable("PMIX_RANK").empty() || !variable("PMI_RANK").empty();
}

void refuse_unconnected_tasks(const World& job) {
  const Launcher* launcher = innermost_launcher();
  if (job.size() > 1 || launcher == nullptr || typed_into_srun_shell()) return;
  const std::string_view tasks = variable(launcher->task_count);
  if (tasks.empty() || tasks == "1") return;
  if (const std::string_view task = variable(launcher->task_index); !task.empty() && task != "0") {
    // The first task reports, and needs time for that before the launcher ends the job.
    std::this_thread::sleep_for(std::chrono::seconds(2));
    std::_Exit(2);
  }
  throw InputError(
      fmt::format("{} started {} tasks, but MPI sees only one rank; {}", launcher->name, tasks, launcher->advice));
}

}  // namespace tessera::comm
