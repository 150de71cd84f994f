#include "src/options/settings_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "src/formats/read_watch.hpp"
#include "src/settings_files/programs.hpp"

namespace tessera {
namespace {

using settings_files::Program;

/// The file's value of the first option gives way if the user has chosen the second, which it would contradict.
constexpr std::pair<std::string_view, std::string_view> rivals[] = {
    {"temperature", "temperatures"},
    {"temperature", "annealing"},
    {"annealing", "temperature"},
    {"annealing", "temperatures"},
    {"annealing", "initial-temperature"},
    {"velocity-temperature", "temperature"},
    {"velocity-temperature", "temperatures"},
    {"temperature-group", "thermostat"},
    {"temperature-group", "temperatures"},
    {"com-group", "remove-com-motion"},
    {"pressure-xyz", "pressure"},
    {"pressure-xyz", "pressure-coupling"},
    {"compressibility-xyz", "compressibility"},
    {"compressibility-xyz", "pressure-coupling"},
    {"surface-tension", "pressure-coupling"},
    {"box", "extended-system"},
    {"lambda", "lambda-state"},
    {"lambda-state", "lambda"},
    {"couple-moltype", "couple"},
};

const Program* chosen_program(const Options& options) {
  const Program* chosen = nullptr;
  for (const Program* program : settings_files::programs()) {
    if (!options.has(program->option)) continue;
    if (chosen != nullptr) {
      options.fail(program->option, fmt::format("{} is given too, and a run has one settings file", chosen->option));
    }
    chosen = program;
  }
  return chosen;
}

}  // namespace

void adopt_settings_file(Options& options, bool names_output) {
  const Program* program = chosen_program(options);
  if (program == nullptr) return;
  const std::filesystem::path path = options.text(program->option);
  const Options own = options;
  const auto is_taken = [&](std::string_view name) {
    return own.chosen(name) || (name == "output" && !names_output) ||
           std::ranges::any_of(rivals, [&](const auto& pair) { return pair.first == name && own.given(pair.second); });
  };
  const ReadWatch watch([&](const std::filesystem::path& read) { options.note_file(read); });
  std::optional<Source> source = load_if_present(path);
  if (!source) options.fail(program->option, fmt::format("there is no regular file {}", path.string()));
  settings_files::Translation file = settings_files::translate(*program, *source, {.is_taken = is_taken});

  const bool takes_steps = options.command() != Command::minimize && options.command() != Command::bench;
  for (const settings_files::Assignment& each : file.assignments) {
    if (each.option != "steps" || takes_steps) options.adopt(each.option, each.values, each.source, each.is_stated);
  }
  // The steps of a file that only minimises are those of the minimiser, also where the user overrides them.
  if (file.only_minimizes && own.given("steps")) {
    options.copy("steps", "minimize-steps");
    options.ignore("steps", "");
  }
  if (!options.chosen("output") && names_output) {
    const std::filesystem::path name = path.extension() == ".gz" ? path.stem() : path;
    options.adopt("output", {name.stem().string()}, "the name of the settings file", false);
  }
  options.settings_file() = {std::move(file.report), std::move(file.atom_counts), std::move(file.made_files)};
}

}  // namespace tessera
