// The groups of options. Each has a file with its table and the code that turns its values into settings. A new group
// is declared here and listed in `option_groups`.
#pragma once

#include <memory>
#include <vector>

#include "src/cli/options.hpp"
#include "src/engine/coupling.hpp"
#include "src/engine/machine.hpp"
#include "src/engine/problem.hpp"
#include "src/engine/run_settings.hpp"

namespace tessera {

OptionGroup input_options();
struct Input {
  System system;
  std::unique_ptr<Start> start;  // its cell is the one that applies, if there is any
};
Input read_input(Options& options);

OptionGroup force_options();
void choose_forces(Options& options, const Input& input, Physics& physics);

OptionGroup dynamics_options();
void choose_dynamics(Options& options, const Input& input, Physics& physics);
Couplings make_couplings(const Options& options, const Problem& problem);

OptionGroup output_options();
/// All but the identity and the job's start.
RunSettings choose_run_settings(const Options& options);
/// Throws InputError unless the option names a file in a folder that exists.
void require_folder_of(const Options& options, std::string_view name);

OptionGroup machine_options();
MachineRequest choose_machine(const Options& options);
void choose_layout(Options& options, Physics& physics);

inline std::vector<OptionGroup> option_groups() {
  return {input_options(), force_options(), dynamics_options(), output_options(), machine_options()};
}

/// Leaves room to count steps past it in 64 bits.
inline constexpr std::int64_t most_steps = 1'000'000'000'000'000;

}  // namespace tessera
