#include "src/engine/clients/pull/arguments.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/error.hpp"
#include "src/formats/text.hpp"
#include "src/options/value_types.hpp"

namespace tessera {
namespace {

// In the order of their enumeration.
constexpr std::string_view kind_names[] = {"distance", "angle", "dihedral", "rmsd"};
constexpr std::size_t groups_of_kind[] = {2, 3, 4, 1};

constexpr std::string_view keys[] = {"k",     "target", "rate",      "force",   "axes",
                                     "along", "point",  "reference", "weights", "every"};
constexpr std::string_view weight_names[] = {"mass", "equal"};

constexpr value::Unit length_rate[] = {{"nm/ps", 1}, {"nm/ns", 1e-3}, {"A/ps", 0.1}, {"A/ns", 1e-4}};
constexpr value::Unit angle_rate[] = {{"deg/ps", 1}, {"deg/ns", 1e-3}};
constexpr value::Unit force[] = {{"kJ/mol/nm", 1}, {"kcal/mol/A", 41.84}, {"pN", 0.602214076}};
constexpr value::Unit torque[] = {{"kJ/mol/rad", 1}, {"kcal/mol/rad", 4.184}};
constexpr double largest = 1e9;

/// Each setting is taken once, so that those left over are known not to apply.
class Settings {
 public:
  void add(std::string_view word) {
    const std::size_t equals = word.find('=');
    const std::string key = folded(word.substr(0, equals));
    if (std::ranges::count(keys, key) == 0) {
      throw InputError(fmt::format("unknown setting {}; pull has {}", in_quotes(key), fmt::join(keys, ", ")));
    }
    if (!values_.emplace(key, word.substr(equals + 1)).second) throw InputError(fmt::format("{} is given twice", key));
  }

  bool has(const std::string& key) const { return values_.contains(key); }

  template <class Read>
  auto take(const std::string& key, const std::string& fallback, const Read& read) {
    const auto given = values_.extract(key);
    try {
      return read(given ? given.mapped() : fallback);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", key, error.what()));
    }
  }
  std::string text(const std::string& key, const std::string& fallback, const ValueType& type) {
    return take(key, fallback, [&](const std::string& given) { return type.canonical(given, {}); });
  }
  double number(const std::string& key, double least, value::Dimension dimension) {
    return value::parse_quantity(text(key, "0", value::number(least, largest, dimension)), {});
  }

  void require_all_taken(std::string_view kind, bool constant) const {
    if (values_.empty()) return;
    throw InputError(fmt::format("{} does not go with this {}{}", values_.begin()->first, kind,
                                 constant ? " under a constant force" : ""));
  }

 private:
  std::map<std::string, std::string> values_;
};

Vec3<bool> read_axes(const std::string& text) {
  const std::string names = folded(text);
  if (names.empty() || names.find_first_not_of("xyz") != std::string::npos) {
    throw InputError(fmt::format("expected axes such as z or xy, found {}", in_quotes(text)));
  }
  Vec3<bool> axes{};
  for (const char name : names) axes[name - 'x'] = true;
  return axes;
}

void read_distance(Settings& settings, PullRule& rule) {
  constexpr std::string_view axis_names[] = {"x", "y", "z"};
  rule.is_signed = settings.has("along");
  rule.axes = rule.is_signed ? read_axes(settings.text("along", "", value::one_of(axis_names)))
                             : settings.take("axes", "xyz", read_axes);
}

/// VALUE or LOW:HIGH, which count from the first value if "start+" comes before them, or "start" alone.
void read_target(std::string text, PullRule& rule) {
  constexpr std::string_view relative = "start+";
  if (folded(text) == "start") text += "+0";
  rule.from_start = folded(text).starts_with(relative);
  if (rule.from_start) text.erase(0, relative.size());
  const bool angular = is_angular(rule.kind);
  const auto bound = [&](const std::string& part) {
    return angular ? units::degree * value::parse_quantity(part, value::degrees)
                   : value::parse_quantity(part, value::length);
  };
  const std::size_t colon = text.find(':');
  const double lower = bound(text.substr(0, colon)), upper = bound(text.substr(colon + 1));
  if (lower > upper) throw InputError(fmt::format("the range {} must rise", in_quotes(text)));
  const double most = rule.kind == PullKind::angle ? 180 * units::degree : largest;
  const double least = rule.is_signed || rule.from_start ? -largest : 0;
  const bool reachable = rule.kind == PullKind::dihedral
                             ? lower >= -720 * units::degree && upper <= 720 * units::degree
                             : upper >= least && lower <= most && (std::isfinite(lower) || std::isfinite(upper));
  if (!reachable) throw InputError(fmt::format("{} is out of range", in_quotes(text)));
  rule.well.lower = lower;
  rule.well.upper = upper;
}

void read_well(Settings& settings, double dt, PullRule& rule) {
  if (!settings.has("k")) throw InputError("give a force constant, k=..., or a constant force, force=...");
  const bool angular = is_angular(rule.kind);
  const auto either = [&](value::Dimension angle, value::Dimension length) { return angular ? angle : length; };
  rule.well.k = settings.number("k", 0, either(value::per_angle2, value::per_length2));
  settings.take("target", "start", [&](const std::string& text) { read_target(text, rule); });
  rule.speed = settings.number("rate", -largest, either(angle_rate, length_rate)) * dt * (angular ? units::degree : 1);
}

void read_force(Settings& settings, PullRule& rule) {
  if (rule.kind == PullKind::dihedral) throw InputError("a constant force on a dihedral has no potential; use rate");
  rule.force =
      is_angular(rule.kind) ? settings.number("force", -largest, torque) : settings.number("force", -largest, force);
}

}  // namespace

bool asks_for_pull(const ClientRequest& client) { return folded(client.words.front()) == "pull"; }

PullRequest read_pull_arguments(const Problem& problem, const ClientRequest& client) {
  const std::vector<std::string>& words = client.words;
  const std::string name = value::one_of(kind_names).canonical(words.size() > 1 ? words[1] : "", {});
  const auto kind = std::ranges::find(kind_names, name) - kind_names;
  PullRequest request{{.kind = static_cast<PullKind>(kind), .axes = {true, true, true}, .first_step = client.from}};
  PullRule& rule = request.rule;

  Settings settings;
  std::vector<std::string_view> selections;
  for (const std::string& word : std::span(words).subspan(2)) {
    const std::size_t equals = word.find('=');
    if (equals != std::string::npos && is_plain_name(word.substr(0, equals))) {
      settings.add(word);
    } else {
      selections.push_back(word);
    }
  }
  if (rule.kind == PullKind::distance && settings.has("point")) {
    const auto [x, y, z] =
        value::parse_three(settings.text("point", "", value::three_numbers(-1e6, 1e6, value::length)));
    rule.has_point = true;
    rule.point = {x, y, z};
    request.groups.emplace_back();
  }
  if (const std::size_t wanted = groups_of_kind[kind] - request.groups.size(); selections.size() != wanted) {
    throw InputError(
        fmt::format("{} takes {} group(s), each one word or in quotes, and has {}", name, wanted, selections.size()));
  }
  const Selector& selector = problem.clients->selector.value();
  for (const std::string_view selection : selections) request.groups.push_back(selector.select(selection));
  if (std::ranges::adjacent_find(request.groups) != request.groups.end()) throw InputError("two groups are the same");

  if (rule.kind == PullKind::distance) read_distance(settings, rule);
  if (rule.kind == PullKind::rmsd && settings.has("reference")) {
    request.reference = client.folder / settings.text("reference", "", value::path());
  }
  const bool constant = settings.has("force");
  if (constant) {
    read_force(settings, rule);
  } else {
    read_well(settings, problem.physics.integration.dt, rule);
  }
  request.by_mass = settings.text("weights", "mass", value::one_of(weight_names)) == "mass";
  rule.every = settings.take(
      "every", "50", [&](const std::string& text) { return parse_steps(text, problem.physics.integration.dt); });
  settings.require_all_taken(name, constant);
  return request;
}

}  // namespace tessera
