// The program: finds the command, and turns failures into messages and exit statuses.
#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <exception>
#include <new>
#include <optional>

#include "comm/process.hpp"
#include "src/cli/arguments.hpp"
#include "src/cli/build_info.hpp"
#include "src/cli/commands.hpp"
#include "src/cli/groups/groups.hpp"
#include "src/engine/agreement.hpp"
#include "src/formats/read_watch.hpp"
#include "src/formats/text.hpp"

namespace tessera {
namespace {

constexpr int bad_input = 2, failure = 3;

std::string help() {
  std::string text = "Usage: [mpirun -n N | srun] tessera COMMAND [-c FILE.ini] [--option VALUE ...]\n\nCommands:\n";
  for (const Command& command : commands) text += fmt::format("  {:<10}{}\n", command.name, command.help);
  return text + R"(
For example, 1 ns at 300 K, written to md.log, md.csv, md.dcd and md.chk:
  tessera run --topology system.prmtop --coordinates system.rst7 --steps 500000 --output md

Every option is also a line `name = value` of the INI file, whose paths are relative to it. The
command line wins. Bare numbers are in nm, ps, K, bar, kJ/mol and dalton, and a suffix may say
otherwise: 2fs, 12A. Defaults are in brackets; `tessera info` shows those that follow the input.
)" + describe_options(option_groups()) +
         R"(
Exit status: 0 if finished, or stopped with a checkpoint; 2 for bad input; 3 if the run failed.
)";
}

void warn_of_replaced_lists(const Options& options, Log& log) {
  for (const Options::Entry& entry : options.entries()) {
    if (entry.replaced.empty()) continue;
    log.warn(
        fmt::format("--{} on the command line replaces the list at {}, and so drops: {}. Repeat there what should "
                    "stay",
                    entry.option.name, entry.replaced_source, fmt::join(entry.replaced, "; ")));
  }
}

void dispatch(const World& world, Log& log, std::vector<std::string> words, Clock::time_point start) {
  log.record(fmt::format("{:%F %T} UTC: tessera {}", fmt::gmtime(std::time(nullptr)), fmt::join(words, " ")));
  const Command* command = nullptr;
  if (!words.empty() && words.front() == "help") words.front() = "--help";
  if (!words.empty() && !words.front().starts_with('-')) {
    command = std::ranges::find(commands, words.front(), &Command::name);
    if (command == std::end(commands)) {
      throw InputError(fmt::format("unknown command {}; tessera --help lists the commands", in_quotes(words.front())));
    }
    words.erase(words.begin());
  }
  FileRegistry files;
  const ReadWatch watch([&](const std::filesystem::path& path) { files.add_input(path); });
  std::optional<Arguments> arguments;
  agree(world, [&] { arguments = parse_arguments(option_groups(), words); });
  if (arguments->wants_help || arguments->wants_version) {
    if (world.is_root()) fmt::print("{}", arguments->wants_help ? help() : "tessera " + program_version() + "\n");
    return;
  }
  if (command == nullptr) throw InputError("a command such as run must come first; see tessera --help");
  arguments->options.set_command(command->name);
  warn_of_replaced_lists(arguments->options, log);
  Job job{world, log, std::move(arguments->options), start, files};
  command->execute(job);
}

const World* running_world = nullptr;

/// Other exceptions strike only some ranks, and are left uncaught: unwinding would run collective destructors, in
/// which this rank would wait for ever.
[[noreturn]] void abort_job() {
  const char* cause = "internal error";
  try {
    if (const std::exception_ptr thrown = std::current_exception()) std::rethrow_exception(thrown);
  } catch (const std::bad_alloc&) {
    cause = "out of memory";
  } catch (const std::exception& error) {
    cause = error.what();  // the exception lives on, since it is still being handled
  } catch (...) {
    cause = "unknown exception";
  }
  if (running_world != nullptr && running_world->size() > 1) {
    std::fprintf(stderr, "error: %s (on rank %d)\n", cause, running_world->rank());
  } else {
    std::fprintf(stderr, "error: %s\n", cause);
  }
  if (running_world != nullptr) running_world->abort(failure);
  std::_Exit(failure);
}

int run_program(int argc, char** argv) {
  const Clock::time_point start = Clock::now();
  std::set_terminate(abort_job);
  // A closed terminal or a file size limit then fails a write, instead of killing the run.
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
  std::optional<Process> process;
  Log log(true);
  const auto fail = [&](const std::exception& error, int status) {
    log.repeat_warnings();
    log.line(fmt::format("error: {}", error.what()));
    return status;
  };
  try {
    running_world = &process.emplace(&argc, &argv).world();
    log = Log(running_world->is_root());
    dispatch(*running_world, log, {argv + 1, argv + argc}, start);
    log.repeat_warnings();
    return 0;
  } catch (const InputError& error) {
    return fail(error, bad_input);
  } catch (const SimulationError& error) {
    return fail(error, failure);
  }
}

}  // namespace
}  // namespace tessera

int main(int argc, char** argv) { return tessera::run_program(argc, argv); }
