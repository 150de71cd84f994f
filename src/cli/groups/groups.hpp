// The groups of options. Each has a file with its table and the code that turns its values into settings. A new group
// is declared here and listed in `option_groups`.
#pragma once

#include <memory>
#include <optional>
#include <string>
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
  std::unique_ptr<Start> start;      // its cell is the one that applies, if there is any
  std::optional<Cell> box;           // from the option, even if a checkpoint's cell prevails
  std::unique_ptr<Start> reference;  // of position restraints; null for the start
  double fixed_mass = 0;             // what fixing atoms has taken from the system's masses
  std::string atom_names;            // for checkpoints to keep; empty if the topology has its own
};
/// `has_old_defaults` is the result of `inherit_settings`.
Input read_input(Options& options, bool has_old_defaults);

OptionGroup force_options();
void choose_forces(Options& options, const Input& input, Physics& physics);
/// Its part for a HIPPO system, once the boundaries are chosen.
void choose_hippo_forces(Options& options, const Input& input, Interactions& interactions);

OptionGroup restraint_options();
class Selector;
/// With the groups of the index files. It borrows the system.
Selector make_selector(const Options& options, const System& system);
/// Adds restraints to the system, takes the mass of fixed atoms, and reads the reference.
void choose_restraints(Options& options, Input& input);
std::string reference_fingerprint(const Start& reference);

OptionGroup client_options();
/// Null without clients. It precedes `choose_restraints`, which takes the masses of fixed atoms.
std::shared_ptr<ClientSetup> choose_clients(const Options& options, const Input& input, bool is_root, Log& log);
/// Once the problem is made, and has arranged the start.
void add_clients(std::shared_ptr<ClientSetup> clients, const Start& start, Problem& problem, RunIdentity& identity);

OptionGroup minimization_options();

OptionGroup dynamics_options();
void choose_dynamics(Options& options, const Input& input, Physics& physics);
Couplings make_couplings(const Options& options, const Problem& problem);

OptionGroup ensemble_options();
/// Makes the barostat of an OpenMM System the default. It precedes `choose_dynamics`, as it states a temperature too.
void prefer_stated_barostat(Options& options, const Input& input, Log& log);
/// The thermostat and the barostat. It follows `choose_forces` and `choose_dynamics`.
void choose_ensemble(Options& options, const Input& input, Physics& physics);

OptionGroup output_options();
/// All but the identity and the job's start.
RunSettings choose_run_settings(const Options& options);
/// Throws InputError unless the option names a file in a folder that exists.
void require_folder_of(const Options& options, std::string_view name);
/// The same for one of its values.
void require_folder_of(const Options& options, std::string_view name, const std::filesystem::path& path);

OptionGroup mistake_options();
/// It follows all the choices of physics.
void refuse_likely_mistakes(Options& options, const Input& input, const Physics& physics, Log& log);

OptionGroup machine_options();
/// The request borrows the options.
MachineRequest choose_machine(Options& options);
void choose_layout(Options& options, Physics& physics);

inline std::vector<OptionGroup> option_groups() {
  return {input_options(),    force_options(),    restraint_options(), client_options(),  minimization_options(),
          dynamics_options(), ensemble_options(), output_options(),    mistake_options(), machine_options()};
}

/// Leaves room to count steps past it in 64 bits.
inline constexpr std::int64_t most_steps = 1'000'000'000'000'000;

}  // namespace tessera
