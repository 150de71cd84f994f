// Each coordinate of the pull code becomes a pull client.
#include <fmt/ranges.h>

#include <algorithm>

#include "src/settings_files/mdp/rules.hpp"

namespace tessera::settings_files::mdp {
namespace {

class Coordinate {
 public:
  Coordinate(Translator& file, std::int64_t number) : file_(file), number_(number) {}

  /// The arguments of the client.
  std::string text() {
    const std::string_view geometry = file_.choice(key("geometry"), {"distance", "direction", "angle", "dihedral"});
    const std::string measure = geometry == "distance"    ? distance()
                                : geometry == "direction" ? direction()
                                : geometry == "angle"     ? angle()
                                                          : dihedral();
    return fmt::format("name=pull{} pull {} {}", number_, measure, bias(geometry));
  }

 private:
  std::string key(std::string_view name) const { return fmt::format("pull-coord{}-{}", number_, name); }

  std::string selection(double number) {
    if (number < 1 || number > file_.real("pull-ngroups")) file_.fail(key("groups"), "pull-ngroups has no such group");
    const std::string name_key = fmt::format("pull-group{}-name", number), name = file_.text(name_key);
    if (name.empty()) file_.fail(key("groups"), name_key + " is missing");
    return fmt::format("'{}'", group(file_, name_key, name));
  }

  /// From the first to the second. Group 0 is a fixed point, which the client takes only as the first.
  std::string ends(const std::vector<double>& groups) {
    if (groups[0] != 0) return selection(groups[0]) + ' ' + selection(groups[1]);
    return fmt::format("{} point={:.15g}", selection(groups[1]), fmt::join(file_.reals(key("origin"), 3), ","));
  }

  std::string axes() { return axes_of(file_, key("dim"), file_.names(key("dim"))); }

  std::string distance() {
    std::vector<double> groups = file_.reals(key("groups"), 2);
    if (groups[1] == 0) std::swap(groups[0], groups[1]);
    return fmt::format("distance {} axes={}", ends(groups), axes());
  }

  std::string direction() {
    std::vector<double> groups = file_.reals(key("groups"), 2);
    const std::vector<double> vector = file_.reals(key("vec"), 3);
    if (std::ranges::count(vector, 0) != 2) file_.refuse(key("vec"), "the direction must be along x, y or z");
    const auto along = std::ranges::max_element(vector, {}, [](double x) { return std::abs(x); });
    const char axis = "xyz"[along - vector.begin()];
    if (axes().find(axis) == std::string::npos) file_.fail(key("dim"), "it leaves out the direction");
    if (*along < 0) std::swap(groups[0], groups[1]);
    if (groups[1] == 0) {
      std::swap(groups[0], groups[1]);
      sign_ = -1;
    }
    return fmt::format("distance {} along={}", ends(groups), axis);
  }

  void require_all_axes() {
    if (axes() != "xyz") file_.refuse(key("dim"), "an angle needs all three axes");
  }

  /// GROMACS's is between two vectors, which make an angle of three groups if they start or end at the same one.
  std::string angle() {
    require_all_axes();
    std::vector<double> g = file_.reals(key("groups"), 4);
    if (g[1] == g[3]) g = {g[1], g[0], g[3], g[2]};
    if (g[0] != g[2]) file_.refuse(key("groups"), "the two vectors must start at the same group, or end at the same");
    return fmt::format("angle {} {} {}", selection(g[1]), selection(g[0]), selection(g[3]));
  }

  std::string dihedral() {
    require_all_axes();
    const std::vector<double> g = file_.reals(key("groups"), 6);
    if (g[1] != g[2] || g[3] != g[4]) file_.refuse(key("groups"), "each vector must start where the one before ends");
    return fmt::format("dihedral {} {} {} {}", selection(g[0]), selection(g[1]), selection(g[3]), selection(g[5]));
  }

  std::string bias(std::string_view geometry) {
    const std::string_view type =
        file_.choice(key("type"), {"umbrella", "constant-force", "flat-bottom", "flat-bottom-high"});
    const double k = file_.real(key("k"));
    if (type == "constant-force") return "force=" + spelled(-sign_ * k);  // the potential is k times the coordinate

    std::string target = spelled(sign_ * file_.real(key("init")));
    if (type != "umbrella") {
      if (geometry == "dihedral") file_.refuse(key("type"), "a dihedral has no side that is open");
      target = (type == "flat-bottom") == (sign_ > 0) ? "-inf:" + target : target + ":inf";
    }
    std::string text = fmt::format("k={} target={}{}", spelled(k), file_.is_on(key("start")) ? "start+" : "", target);
    if (const double rate = file_.real(key("rate")); rate != 0) {
      require_time_from_zero(file_, key("rate"));
      text += " rate=" + spelled(sign_ * rate);
    }
    return text;
  }

  Translator& file_;
  std::int64_t number_;
  double sign_ = 1;  // -1 if the client's coordinate is the negative of the file's
};

}  // namespace

void read_pulling(Translator& file) {
  if (file.choice("pull", {"no", "yes"}) == "no") return;
  const std::int64_t every = shortest_interval(file, {"pull-nstxout", "pull-nstfout"});
  for (std::int64_t number = 1; number <= file.count("pull-ncoords"); ++number) {
    file.set("client", fmt::format("{} every={}", Coordinate(file, number).text(), every), {"pull"});
  }
}

}  // namespace tessera::settings_files::mdp
