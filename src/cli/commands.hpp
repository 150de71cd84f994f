// The program's commands. Each is collective, and prints its result on the root.
#pragma once

#include <string_view>

#include "src/cli/job.hpp"

namespace tessera {

void run_command(Job& job);
void minimize_command(Job& job);
void energy_command(Job& job);
void bench_command(Job& job);
void info_command(Job& job);

struct Command {
  std::string_view name;
  void (*execute)(Job&);
  std::string_view help;
};

inline constexpr Command commands[] = {
    {"run", run_command, "molecular dynamics; the same command again resumes it"},
    {"minimize", minimize_command, "lower the energy, and write a checkpoint for the next stage to start from"},
    {"energy", energy_command, "the energy, virial and forces of the coordinates as given"},
    {"bench", bench_command, "time --steps steps of run after a warm-up, and write no files"},
    {"info", info_command, "the build, the devices, and what would be read and run"},
};

}  // namespace tessera
