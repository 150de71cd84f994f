#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <functional>

#include "src/settings_files/mdp/rules.hpp"
#include "src/settings_files/spelling.hpp"

namespace tessera::settings_files::mdp {
namespace {

template <class List>
bool are_equal(const List& list) {
  return std::ranges::adjacent_find(list, std::not_equal_to{}) == list.end();
}

/// For each group its temperature, or its points as the option annealing takes them.
std::vector<std::string> read_targets(Translator& file, std::size_t groups) {
  std::vector<std::string> targets;
  for (const double temperature : file.reals("ref-t", groups)) targets.push_back(spelled(temperature));
  const std::vector<std::string> kinds = file.names("annealing");
  if (std::ranges::all_of(kinds, [](const std::string& kind) { return plain_name(kind) == "no"; })) return targets;
  if (kinds.size() != groups) file.fail("annealing", "expected no, single or periodic for each of tc-grps");
  require_time_from_zero(file, "annealing");

  const std::vector<double> counts = file.reals("annealing-npoints", groups), times = file.reals("annealing-time");
  const std::vector<double> temperatures = file.reals("annealing-temp", times.size());
  std::size_t next = 0;
  for (std::size_t number = 0; number < groups; ++number) {
    const std::string kind = plain_name(kinds[number]);
    if (kind != "no" && kind != "single" && kind != "periodic")
      file.fail("annealing", "expected no, single or periodic");
    if (counts[number] < (kind == "no" ? 0 : 1) || counts[number] > static_cast<double>(times.size() - next)) {
      file.fail("annealing-npoints", "annealing-time does not have these points");
    }
    std::vector<std::string> points;
    for (; points.size() < static_cast<std::size_t>(counts[number]); ++next) {
      points.push_back(spelled(times[next]) + ':' + spelled(temperatures[next]));
    }
    if (kind == "periodic") points.emplace_back("repeat");
    if (kind != "no") targets[number] = fmt::format("{}", fmt::join(points, " "));
  }
  if (next != times.size()) file.fail("annealing-time", "it has more points than annealing-npoints");
  return targets;
}

/// Returns the temperature of the bath, if it is constant and the same for all atoms.
std::optional<double> read_baths(Translator& file, bool is_stochastic) {
  const std::vector<std::string> groups = file.names("tc-grps");
  if (groups.empty()) file.fail("tc-grps", "a thermostat needs it");
  const std::vector<double> times = file.reals("tau-t", groups.size());
  const std::vector<std::string> targets = read_targets(file, groups.size());
  const auto coupled = std::ranges::find_if(times, [](double time) { return time > 0; });
  if (std::ranges::count(times, 0) > 0 && !is_stochastic)
    file.fail("tau-t", "it must be above 0, or -1 for no coupling");
  file.set("thermostat",
           coupled == times.end() ? "none"
           : is_stochastic        ? "langevin"
                                  : "v-rescale",
           {is_stochastic ? "integrator" : "tcoupl"});
  if (coupled == times.end()) return std::nullopt;

  const std::string& target = targets[coupled - times.begin()];
  const bool anneals = target.find(':') != std::string::npos;
  file.set(anneals ? "annealing" : "temperature", target, {anneals ? "annealing" : "ref-t"});
  file.set(is_stochastic ? "friction" : "thermostat-time", is_stochastic ? 1 / *coupled : *coupled, {"tau-t"});
  // Langevin dynamics acts on each atom alone, so groups that are treated alike are as good as one.
  const bool is_one = groups.size() == 1 || (is_stochastic && are_equal(targets) && are_equal(times));
  for (std::size_t number = 0; number < groups.size() && !is_one; ++number) {
    std::string text =
        group(file, "tc-grps", groups[number]) + ", " + (targets[number] == target ? "bath" : targets[number]);
    if (times[number] != *coupled) text += ", " + (times[number] > 0 ? spelled(times[number]) : "off");
    file.set("temperature-group", text, {"tc-grps"});
  }
  return are_equal(targets) ? parse_real(target) : std::nullopt;
}

using Axes = std::array<double, 3>;

/// The values along x, y and z of a key that has as many as the kind of coupling needs.
Axes by_axis(Translator& file, std::string_view key, std::string_view coupling) {
  const std::size_t needed = coupling == "isotropic" ? 1 : coupling == "anisotropic" ? 6 : 2;
  std::vector<double> values = file.reals(key);
  if (values.size() < needed) file.fail(key, fmt::format("{} coupling needs {} number(s)", coupling, needed));
  if (needed == 1) return {values[0], values[0], values[0]};
  if (needed == 2) return {values[0], values[0], values[1]};
  if (key == "compressibility" && (values[3] != 0 || values[4] != 0 || values[5] != 0)) {
    file.refuse(key, "the cell cannot shear, so the last three must be 0");
  }
  return {values[0], values[1], values[2]};
}

/// Sets `option` if the axes that move agree, and otherwise its form for three axes.
void set_by_axis(Translator& file, std::string_view option, const Axes& values, const std::array<bool, 3>& counts,
                 std::string_view key) {
  std::vector<double> counted;
  for (std::size_t axis = 0; axis < values.size(); ++axis) {
    if (counts.at(axis)) counted.push_back(values.at(axis));
  }
  if (are_equal(counted)) return file.set(option, counted.front(), {key});
  file.set(fmt::format("{}-xyz", option), fmt::format("{:.15g}", fmt::join(values, " ")), {key});
}

}  // namespace

void read_temperatures(Translator& file, bool is_stochastic) {
  std::string_view coupling = "v-rescale";
  if (!is_stochastic) {
    coupling =
        file.choice("tcoupl", {"v-rescale", "no", "Nose-Hoover", "Berendsen", "yes", "Andersen", "Andersen-massive"});
  }
  if (coupling != "no" && coupling != "v-rescale") file.replace("tcoupl", "v-rescale");
  std::optional<double> bath;
  if (coupling == "no") {
    file.set("thermostat", "none", {"tcoupl"});
  } else {
    bath = read_baths(file, is_stochastic);
  }

  const bool draws = file.is_on("gen-vel");
  file.set_switch("draw-velocities", draws, {"gen-vel"});
  if (draws && file.real("gen-temp") != bath) {
    file.set(coupling == "no" ? "temperature" : "velocity-temperature", file.real("gen-temp"), {"gen-temp"});
  }
  if (const char* key = file.count("ld-seed") >= 0 || !draws ? "ld-seed" : "gen-seed"; file.count(key) >= 0) {
    file.set("seed", file.text(key), {key});
  }
}

void read_pressure(Translator& file) {
  const std::string_view barostat =
      file.choice("pcoupl", {"C-rescale", "no", "Parrinello-Rahman", "Berendsen", "MTTK"});
  if (barostat == "no") return file.set("barostat", "none", {"pcoupl"});
  const std::string_view type =
      file.choice("pcoupltype", {"isotropic", "semiisotropic", "anisotropic", "surface-tension"});
  const Axes compressibility = by_axis(file, "compressibility", type);
  Axes pressure = by_axis(file, "ref-p", type);
  const std::array moves = {compressibility[0] != 0, compressibility[1] != 0, compressibility[2] != 0};
  if (std::ranges::count(moves, true) == 0) return file.set("barostat", "none", {"compressibility"});

  file.set("barostat", "c-rescale", {"pcoupl"});
  if (barostat != "C-rescale") file.replace("pcoupl", "c-rescale");
  constexpr double least_time = 0.5;  // ps
  file.set("barostat-time", std::max(file.real("tau-p"), least_time), {"tau-p"});
  if (file.real("tau-p") < least_time) file.replace("tau-p", "the shortest barostat-time");

  const bool is_semi = type == "semiisotropic" || type == "surface-tension";
  const std::string_view semi = !moves[0] ? "z" : !moves[2] ? "xy" : "semi-isotropic";
  file.set("pressure-coupling", std::string(is_semi ? semi : type), {"pcoupltype"});
  if (type == "surface-tension") {
    if (moves[0]) file.set("surface-tension", pressure[0] / 2, {"ref-p"});  // GROMACS's is the sum over the surfaces
    pressure.fill(pressure[2]);
  }
  set_by_axis(file, "pressure", pressure, moves, "ref-p");
  set_by_axis(file, "compressibility", compressibility, is_semi ? moves : std::array{true, true, true},
              "compressibility");
}

}  // namespace tessera::settings_files::mdp
