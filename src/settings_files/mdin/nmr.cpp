#include "src/settings_files/mdin/nmr.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <limits>

namespace tessera::settings_files::mdin {
namespace {

constexpr double for_ever = std::numeric_limits<double>::infinity();

struct Change {
  std::string type;
  double first_step = 0, last_step = 0, first = 0, last = 0;
};

Change read_change(Translator& file, const Namelist& list) {
  Change change;
  for (const Namelist::Item& item : list.items) {
    if (item.key == "type") {
      change.type = upper_case(trimmed(item.text()));
    } else if (item.key == "istep1" || item.key == "istep2") {
      (item.key == "istep1" ? change.first_step : change.last_step) = item.real();
    } else if (item.key == "value1" || item.key == "value2") {
      (item.key == "value1" ? change.first : change.last) = item.real();
    } else if ((item.key != "iinc" && item.key != "imult") || item.real() != 0) {
      file.refuse_at(item.place, in_quotes(item.key), "&wt supports type, istep1, istep2, value1 and value2");
    }
  }
  if (change.last_step == 0) {  // the first value then holds to the end
    change.last_step = for_ever;
    change.last = change.first;
  }
  return change;
}

/// A list of values that starts at an index, as in "iat = 5, 7" or "iat(2) = 7". Null if the item has another name.
std::optional<std::size_t> first_index(const Namelist::Item& item, std::string_view name) {
  constexpr std::size_t most = 8;
  if (item.key.substr(0, item.key.find('(')) != name) return std::nullopt;
  const std::string index =
      item.key == name ? "1" : item.key.substr(name.size() + 1, item.key.size() - name.size() - 2);
  const int first = parse_integer(index).value_or(0);
  if (first < 1 || first - 1 + item.values.size() > most) item.fail(fmt::format("it has the elements 1 to {}", most));
  return first - 1;
}

/// As in Amber, all but the atoms carry over from one restraint to the next.
class RestraintReader {
 public:
  RestraintReader(Translator& file, double weight) : file_(file), weight_(weight) {}

  /// Returns false for the empty restraint that ends a list.
  bool read(const Namelist& list) {
    numbers_.fill(0);
    const auto is_taken = [&](const Namelist::Item& item) { return take(item); };
    if (std::ranges::count_if(list.items, is_taken) < std::ssize(list.items)) return true;
    const auto arity = std::ranges::find(numbers_, 0) - numbers_.begin();
    if (arity == 0) return false;
    if (arity < 2 || arity > 4 || std::ranges::min(numbers_) < 0) {
      file_.refuse_at(list.place, "iat", "only 2 to 4 single atoms are supported; for groups, use the pull client");
      return true;
    }
    std::string text;
    for (int k = 0; k < arity; ++k) {
      text += by_residue_ ? fmt::format("resid {} and name {}, ", numbers_.at(k), names_.at(k))
                          : fmt::format("index {}, ", numbers_.at(k));
    }
    // Amber's energy is rk d^2, in kcal/mol and angstroms or radians.
    const double length = arity == 2 ? 0.1 : 1, stiffness = 2 * 4.184 * weight_ / (length * length);
    std::array<double, 4> bounds{};
    std::ranges::transform(bounds_, bounds.begin(), [&](double bound) { return bound * length; });
    if (!std::ranges::is_sorted(bounds)) file_.refuse_at(list.place, "&rst", "r1, r2, r3 and r4 must rise");
    text += fmt::format("{:.15g}, {:.15g}, {:.15g}", fmt::join(bounds, " to "), stiffness * below_, stiffness * above_);
    constexpr std::array options = {"restrain-distance", "restrain-angle", "restrain-dihedral"};
    file_.set_at(options.at(arity - 2), text, list.place);
    return true;
  }

 private:
  /// Returns false if it refuses the item.
  bool take(const Namelist::Item& item) {
    if (const auto first = first_index(item, "iat")) {
      for (std::size_t k = 0; k < item.values.size(); ++k) {
        const std::optional<int> number = parse_integer(item.values[k]);
        if (!number) item.fail("expected numbers of atoms");
        numbers_.at(*first + k) = *number;
      }
    } else if (const auto first_name = first_index(item, "atnam")) {
      std::ranges::copy(item.values, names_.begin() + static_cast<std::ptrdiff_t>(*first_name));
    } else if (item.key.size() == 2 && item.key >= "r1" && item.key <= "r4") {
      bounds_.at(item.key[1] - '1') = item.real();
    } else if (item.key == "rk2" || item.key == "rk3") {
      (item.key == "rk2" ? below_ : above_) = item.real();
    } else if (item.key == "iresid") {
      by_residue_ = item.real() != 0;
    } else if (item.key != "ixpk" && item.key != "nxpk" && item.key != "ir6") {  // labels, and a rule for groups
      const bool may_be_off =
          item.key == "ifvari" || item.key == "ialtd" || item.key == "nstep1" || item.key == "nstep2";
      if (may_be_off && item.real() == 0) return true;
      file_.refuse_at(item.place, in_quotes(item.key), "&rst supports iat, iresid, atnam, r1 to r4, rk2 and rk3");
      return false;
    }
    return true;
  }

  Translator& file_;
  double weight_;
  std::array<int, 8> numbers_{};
  std::array<std::string, 8> names_;
  std::array<double, 4> bounds_{};
  double below_ = 0, above_ = 0;
  bool by_residue_ = false;
};

}  // namespace

Changes read_changes(Translator& file, std::span<const Namelist> lists, const Stage& stage) {
  Changes changes;
  std::vector<std::string> points;
  double reached = 0;  // the step at which the last change of the temperature has ended
  const auto add_point = [&](double step, double value) {
    const std::string point = spelled(step * stage.dt) + ':' + spelled(value);
    if (points.empty() || points.back() != point) points.push_back(point);
  };
  for (const Namelist& list : lists) {
    const Change change = read_change(file, list);
    if (change.type == "END") break;
    if (change.type == "TEMP0") {
      if (change.first_step < reached || change.last_step < change.first_step) {
        file.refuse_at(list.place, "&wt", "the changes of TEMP0 must follow each other");
      }
      // Outside the changes, temp0 holds. One that starts on the step after the last has ended leaves no gap.
      const double start = change.first_step <= reached + 1 ? reached : change.first_step;
      if (start > reached) {
        add_point(reached, stage.temperature);
        add_point(start, stage.temperature);
      }
      add_point(start, change.first);
      if (change.last_step != for_ever) add_point(change.last_step, change.last);
      reached = change.last_step;
    } else if (change.type == "REST" && change.first == change.last && change.first_step <= 1 &&
               change.last_step >= stage.steps) {
      changes.restraint_weight = change.first;
    } else if (change.type == "TAUTP") {
      file.replace("&wt", "tautp, where it changes TAUTP");
    } else if (change.type != "DUMPFREQ") {
      file.refuse_at(list.place, "&wt type = " + in_quotes(change.type), "only TEMP0 may change during a run");
    }
  }
  if (!points.empty() && reached < stage.steps) add_point(reached, stage.temperature);
  changes.annealing = fmt::format("{}", fmt::join(points, " "));
  return changes;
}

void read_restraints(Translator& file, std::span<const Namelist> lists, double weight) {
  RestraintReader reader(file, weight);
  for (const Namelist& list : lists) {
    if (!reader.read(list)) break;
  }
}

}  // namespace tessera::settings_files::mdin
