#include "src/engine/settings/alchemy/lambdas.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "src/engine/setup/alchemy/decoupling.hpp"
#include "src/engine/setup/schedule.hpp"
#include "src/formats/text.hpp"

namespace tessera {
namespace {

constexpr std::size_t most_states = 1000;
constexpr std::array lists = {"fep-lambdas",    "mass-lambdas",     "coul-lambdas", "vdw-lambdas",
                              "bonded-lambdas", "restraint-lambdas"};  // the second on are in the components' order

// Charges go first. The repulsion is hardest to remove near its end, so the states crowd there.
constexpr std::array<double, 20> default_coul = {0, 0.2, 0.4, 0.6, 0.8, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
constexpr std::array<double, 20> default_vdw = {0,   0,    0,    0,    0,    0,    0.1,  0.2,  0.3,  0.4,
                                                0.5, 0.57, 0.63, 0.68, 0.73, 0.78, 0.83, 0.88, 0.94, 1};
constexpr std::array<double, 20> default_restraint = {0, 0.02, 0.08, 0.25, 0.55, 1, 1, 1, 1, 1,
                                                      1, 1,    1,    1,    1,    1, 1, 1, 1, 1};
constexpr std::array<double, 16> default_fep = {0,    0.02, 0.06, 0.12, 0.19, 0.27, 0.36, 0.45,
                                                0.55, 0.64, 0.73, 0.81, 0.88, 0.94, 0.98, 1};
constexpr const char *by_default = "the default schedule", *of_all = "the replica's, of all states";

std::vector<double> parse_list(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, ',', ' ');
  const std::vector<std::string_view> found = words(spaced);
  if (found.empty() || found.size() > most_states)
    throw InputError(fmt::format("expected 1 to {} numbers from 0 to 1", most_states));
  const ValueType number = value::number(0, 1);
  std::vector<double> values;
  for (const std::string_view word : found) values.push_back(value::parse_quantity(number.canonical(word, {}), {}));
  return values;
}

std::string spelled(std::span<const double> values) { return fmt::format("{:.15g}", fmt::join(values, " ")); }

bool has_list(const Options& options) {
  return std::ranges::any_of(lists, [&](const char* name) { return options.has(name); });
}

/// The list for the way back.
std::vector<double> mirrored(std::span<const double> values) {
  std::vector<double> back(values.rbegin(), values.rend());
  for (double& value : back) value = 1 - value;
  return back;
}

void prefer_lists(Options& options) {
  if (has_list(options)) return;
  if (options.has("lambda") || (options.has("lambda-rate") && !asks_for_decoupling(options))) {
    return options.prefer("fep-lambdas", "0 1", "the end states");
  }
  if (!asks_for_decoupling(options)) return options.prefer("fep-lambdas", spelled(default_fep), by_default);
  const bool appears = options.has("couple-lambda0") && !has_lennard_jones(options.choice<Coupled>("couple-lambda0"));
  options.prefer("coul-lambdas", appears ? spelled(mirrored(default_coul)) : spelled(default_coul), by_default);
  options.prefer("vdw-lambdas", appears ? spelled(mirrored(default_vdw)) : spelled(default_vdw), by_default);
}

int chosen_state(const Options& options) {
  const int count = count_lambda_states(options);
  if (asks_for_all_states(options)) options.fail("lambda-state", "all states need replicas; choose one");
  if (options.integer("lambda-state") >= count)
    options.fail("lambda-state", fmt::format("the {} states are numbered from 0 to {}", count, count - 1));
  return static_cast<int>(options.integer("lambda-state"));
}

LambdaSwitch read_switch(const Options& options) {
  const double rate = options.number("lambda-rate");
  const int last = count_lambda_states(options) - 1;
  if (rate == 0 || last == 0)
    options.fail("lambda-rate", last == 0 ? "there is only one state" : "it must not be zero");
  LambdaSwitch made{
      .from = options.has("lambda") ? options.number("lambda") : static_cast<double>(chosen_state(options)) / last,
      .to = rate > 0 ? 1.0 : 0.0};
  const double steps = std::round((made.to - made.from) / (rate * options.number("dt")));
  if (!(steps >= 1))
    options.fail("lambda-rate", "the run starts where the switch would end; a negative rate goes back to state 0");
  if (steps > most_steps) options.fail("lambda-rate", "the switch would never end");
  made.steps = static_cast<std::int64_t>(steps);
  return made;
}

}  // namespace

bool asks_for_decoupling(const Options& options) { return options.has("couple") || options.has("couple-moltype"); }

bool asks_for_alchemy(const Options& options) {
  return options.has("lambda-state") || options.has("lambda") || options.has("lambda-rate") || has_list(options) ||
         asks_for_decoupling(options);
}

bool asks_for_all_states(const Options& options) {
  return options.has("lambda-state") && options.text("lambda-state") == "all";
}

void select_one_of_all_states(Options& options, int state) {
  options.derive("lambda-state", std::to_string(state), of_all);
}

bool is_one_of_all_states(const Options& options) {
  return std::ranges::any_of(options.entries(), [](const Options::Entry& entry) { return entry.source == of_all; });
}

ValueType lambda_list() {
  return {"X...", [](std::string_view text, const std::filesystem::path&) { return spelled(parse_list(text)); },
          ValueType::Words::joined};
}

void prefer_lambda_defaults(Options& options) {
  if (!asks_for_alchemy(options)) return;
  prefer_lists(options);
  if (options.has("lambda") && options.has("lambda-state")) options.fail("lambda", "lambda-state is given too");
  if (options.has("lambda-rate")) {
    if (asks_for_all_states(options))
      options.fail("lambda-rate", "a switch goes through the states, so lambda-state cannot be all");
    const int end = options.number("lambda-rate") > 0 ? 0 : count_lambda_states(options) - 1;
    if (!options.has("lambda")) options.prefer("lambda-state", std::to_string(end), "where the switch starts");
    const std::int64_t steps = read_switch(options).steps;
    if (options.command() == Command::run) options.prefer("steps", std::to_string(steps), "the length of the switch");
  }
  if (options.has("lambda") || options.has("lambda-state")) return;
  if (options.command() == Command::run) {
    throw InputError(
        fmt::format("lambda-state is needed: all, or a number from 0 to {}", count_lambda_states(options) - 1));
  }
  options.prefer("lambda-state", "0", "default");
}

void prefer_restraint_lambdas(Options& options, lambda::Component component) {
  if (options.given("vdw-lambdas") || !options.has("vdw-lambdas") ||
      options.text("vdw-lambdas") != spelled(default_vdw))
    return;
  options.prefer(lists.at(1 + component), spelled(default_restraint), by_default);
}

int count_lambda_states(const Options& options) {
  const char* first = nullptr;
  std::size_t count = 0;
  for (const char* name : lists) {
    if (!options.has(name)) continue;
    const std::size_t own = words(options.text(name)).size();
    if (first != nullptr && own != count)
      options.fail(name, fmt::format("it has {} values, and {} has {}", own, first, count));
    first = name;
    count = own;
  }
  return static_cast<int>(count);
}

LambdaSchedule read_lambda_schedule(const Options& options) {
  LambdaSchedule schedule{.states = std::vector<Lambdas>(count_lambda_states(options)),
                          .report_every = options.integer("dhdl-every")};
  LambdaColumn rest{"fep"};
  for (int k = 0; k < lambda::count; ++k) {
    const auto component = static_cast<lambda::Component>(k);
    const bool has_own = options.has(lists.at(1 + k));
    if (!has_own && !options.has(lists[0])) continue;
    (has_own ? schedule.columns.emplace_back(LambdaColumn{lambda::names.at(k)}) : rest).components.push_back(component);
    auto state = schedule.states.begin();
    for (const double value : parse_list(options.text(lists.at(has_own ? 1 + k : 0)))) (state++)->at(k) = value;
  }
  if (!rest.components.empty()) schedule.columns.insert(schedule.columns.begin(), rest);

  if (options.has("lambda-state")) schedule.start = schedule.states[schedule.state.emplace(chosen_state(options))];
  if (options.has("lambda")) schedule.start.fill(options.number("lambda"));
  if (options.has("lambda-rate"))
    schedule.start = schedule.along(schedule.switching.emplace(read_switch(options)).from);
  return schedule;
}

}  // namespace tessera
