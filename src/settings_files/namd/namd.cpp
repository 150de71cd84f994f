#include "src/settings_files/namd/namd.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "src/settings_files/namd/rules.hpp"
#include "src/settings_files/spelling.hpp"

namespace tessera::settings_files::namd {
namespace {

bool starts_with_any(const std::string& key, Translator::Keys beginnings) {
  return std::ranges::any_of(beginnings, [&](std::string_view start) { return key.starts_with(start); });
}

double number_in(const Statement& statement, std::string_view text) {
  const std::optional<double> number = parse_real(text);
  if (number && *number >= 0 && *number <= 1e14) return *number;
  throw InputError(fmt::format("{}: {}: expected a number, found {}", statement.place, statement.key, in_quotes(text)));
}

/// Follows the statements through the stages: before any steps, after a minimisation, and after dynamics has begun.
class CourseReader {
 public:
  explicit CourseReader(Translator& file) : file_(file) {}

  void take(const Statement& statement) {
    const std::string key = plain_name(statement.key);
    if (key == "run") {
      std::string_view count = statement.value;
      if (count.starts_with("norepeat")) take_word(count);
      const auto steps = static_cast<std::int64_t>(number_in(statement, count));
      // What changes after the last run has no effect, so a change counts only when steps follow it.
      if (steps > 0) accept_changes();
      course_.steps += steps;
    } else if (key == "minimize") {
      if (course_.steps > 0) file_.refuse_at(statement.place, statement.key, "it must come before the first run");
      if (!changes_.empty()) refuse_change(changes_.front());
      changes_.clear();
      course_.minimizer_steps += static_cast<std::int64_t>(number_in(statement, statement.value));
    } else if (is_change(statement)) {
      return changes_.push_back(statement);
    }
    file_.add(statement);
  }

  const Course& course() const { return course_; }

 private:
  /// Whether it gives a key that matters another value once steps have been taken. It also notes the value.
  bool is_change(const Statement& statement) {
    const std::string key = plain_name(statement.key), earlier = std::exchange(values_[key], statement.value);
    const Key* row = program.find(statement.key);
    if (course_.steps + course_.minimizer_steps == 0 || row == nullptr || row->fate != Fate::honoured) return false;
    return key != "numsteps" && (earlier != statement.value || key == "reinitvels");
  }

  void refuse_change(const Statement& change) {
    file_.refuse_at(change.place, change.key, "it cannot change between steps; make the rest a stage of its own");
  }

  void accept_changes() {
    for (const Statement& change : std::exchange(changes_, {})) {
      const std::string key = plain_name(change.key);
      const bool is_for_dynamics = starts_with_any(
          key, {"langevin", "reinitvels", "temperature", "reassign", "rescale", "stochrescale", "berendsen",
                "useflexible", "useconstant", "timestep", "firsttimestep", "dcdfreq", "restartfreq", "outputenergies"});
      if (course_.steps == 0 && is_for_dynamics) {
        file_.add(change);
      } else if (key == "langevintemp" || key == "stochrescaletemp") {
        course_.jumps.push_back({course_.steps, number_in(change, change.value)});
      } else if (key == "reinitvels") {
        file_.add({"rescalevels", change.value, change.place});  // the thermostat replaces both
      } else {
        refuse_change(change);
      }
    }
  }

  Translator& file_;
  Course course_;
  std::map<std::string, std::string> values_;  // the latest, by plain name
  std::vector<Statement> changes_;             // since the last steps
};

}  // namespace

void read(const Source& source, Translator& file) {
  ScriptFiles files(file);
  CourseReader reader(file);
  for (const Statement& statement : run_script(source, files)) reader.take(statement);
  for (const auto& [path, bytes] : files.written()) file.add_made_file({path, bytes});
  Course course = reader.course();
  if (!file.has("run") && !file.has("minimize")) {
    (file.is_on("minimization") ? course.minimizer_steps : course.steps) =
        file.count("numsteps") - file.count("firsttimestep");
  } else if (file.is_on("minimization")) {
    course.minimizer_steps += std::exchange(course.steps, 0);
  }
  file.all("run");

  read_inputs(file);
  read_forces(file);
  read_restraints(file, files);
  if (file.has("outputName")) file.set("output", file.path_of(file.text("outputName")), {"outputName"});
  if (course.minimizer_steps != 0) {
    file.set("minimize-steps", std::to_string(course.minimizer_steps), {"minimize", "numsteps"});
    file.replace(file.has("minimize") ? "minimize" : "minimization", "L-BFGS");
    if (course.steps == 0) return file.set_only_minimizes();
  }
  read_dynamics(file, course);
}

}  // namespace tessera::settings_files::namd
