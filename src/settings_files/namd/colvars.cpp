#include "src/settings_files/namd/colvars.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "src/settings_files/namd/atom_files.hpp"
#include "src/settings_files/spelling.hpp"

namespace tessera::settings_files::namd {
namespace {

/// A keyword with the rest of its line, or with a block in braces.
struct Node {  // NOLINT(misc-no-recursion): `parse` bounds the depth
  std::string key;
  std::vector<std::string> values;
  std::vector<Node> children;
  std::string place;

  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}: {}", place, in_quotes(key), cause));
  }
  bool is(std::string_view name) const { return plain_name(key) == plain_name(name); }
  const Node* find(std::string_view name) const {
    const auto found = std::ranges::find_if(children, [&](const Node& child) { return child.is(name); });
    return found == children.end() ? nullptr : &*found;
  }
  const Node& operator[](std::string_view name) const {
    if (find(name) == nullptr) fail(fmt::format("it needs {}", name));
    return *find(name);
  }
  /// Refuses any other child, but for those that only ask for output.
  void allow(Translator::Keys names) const {
    for (const Node& child : children) {
      if (plain_name(child.key).starts_with("output")) continue;
      if (std::ranges::none_of(names, [&](std::string_view name) { return child.is(name); })) {
        child.fail(fmt::format("here only {} are supported", fmt::join(names, ", ")));
      }
    }
  }
  const std::string& text() const {
    if (values.size() != 1) fail("expected one value");
    return values.front();
  }
  std::vector<double> reals(std::size_t count) const {
    std::vector<double> numbers;
    for (const std::string& value : values) {
      if (const std::optional<double> number = parse_real(value)) numbers.push_back(*number);
    }
    if (numbers.size() != count || values.size() != count) fail(fmt::format("expected {} number(s)", count));
    return numbers;
  }
  double real_or(std::string_view name, double fallback) const {
    return find(name) != nullptr ? find(name)->reals(1).front() : fallback;
  }
};

/// A block whose first word is a number is a list of values.
Node parse(const Source& source) {
  constexpr std::size_t most_depth = 8;
  std::vector<Node> open(1);
  for (LineCursor cursor(source); cursor.next();) {
    std::string line;
    for (const char c : cursor.current().substr(0, cursor.current().find('#'))) {
      line +=
          c == '{' || c == '}' ? fmt::format(" {} ", c) : std::string(1, c == '(' || c == ')' || c == ',' ? ' ' : c);
    }
    bool has_key = false;  // the last child is taking values
    for (const std::string_view word : words(line)) {
      Node& parent = open.back();
      if (word == "{") {
        if (parent.children.empty() || open.size() == most_depth) cursor.fail("a brace is out of place");
        Node block = std::move(parent.children.back());
        parent.children.pop_back();
        open.push_back(std::move(block));
      } else if (word == "}") {
        if (open.size() == 1) cursor.fail("a brace closes no block");
        open[open.size() - 2].children.push_back(std::move(parent));
        open.pop_back();
      } else if (has_key || parse_real(word)) {
        (has_key ? parent.children.back() : parent).values.emplace_back(word);
        continue;
      } else {
        parent.children.push_back({.key = std::string(word), .place = cursor.text()});
      }
      has_key = word != "{" && word != "}";
    }
  }
  if (open.size() > 1) open.back().fail("its block is not closed");
  return std::move(open.front());
}

class Reader {
 public:
  Reader(Translator& file, const ScriptFiles& files, const Node& root) : file_(file), files_(files), root_(root) {}

  void read_bias(const Node& bias) {
    bias.allow({"name", "colvars", "centers", "forceConstant"});
    const std::vector<std::string>& names = bias["colvars"].values;
    const std::vector<double> centres = bias["centers"].reals(names.size());
    for (std::size_t k = 0; k < names.size(); ++k) {
      const Node& variable = find_variable(bias["colvars"], names[k]);
      variable.allow(
          {"name", "width", "lowerBoundary", "upperBoundary", "distance", "distanceZ", "angle", "dihedral", "rmsd"});
      // The energy is k/2 (d / width)^2, in kcal/mol and angstroms or degrees.
      const bool is_angular = variable.find("angle") != nullptr || variable.find("dihedral") != nullptr;
      const double width = variable.real_or("width", 1) * (is_angular ? std::numbers::pi / 180 : 0.1);
      const double stiffness = 4.184 * bias.real_or("forceConstant", 1) / (width * width);
      file_.set_at(
          "client",
          fmt::format("pull {} k={} target={}{} every={}", measure(variable), spelled(stiffness), spelled(centres[k]),
                      is_angular ? "" : "A", spelled(root_.real_or("colvarsTrajFrequency", 100))),
          bias.place);
    }
  }

 private:
  const Node& find_variable(const Node& user, const std::string& name) const {
    for (const Node& child : root_.children) {
      if (child.is("colvar") && child["name"].text() == name) return child;
    }
    user.fail("there is no colvar " + in_quotes(name));
  }

  std::string measure(const Node& variable) {
    const auto is_component = [](const Node& child) { return !child.children.empty(); };
    if (std::ranges::count_if(variable.children, is_component) != 1) variable.fail("it must have one component");
    const Node& part = *std::ranges::find_if(variable.children, is_component);
    if (part.is("rmsd")) {
      part.allow({"atoms", "refPositionsFile", "refPositionsCol", "refPositionsColValue"});
      const std::string reference = file_.path_of(part["refPositionsFile"].text());
      if (reference.find('\'') != std::string::npos) part.fail("the path of its reference cannot have a quote");
      return fmt::format("rmsd {} weights=equal 'reference={}'", atoms(part["atoms"]), reference);
    }
    if (part.is("distanceZ")) {
      part.allow({"main", "ref", "axis"});
      const std::vector<double> axis =
          part.find("axis") != nullptr ? part["axis"].reals(3) : std::vector<double>{0, 0, 1};
      const auto along = std::ranges::max_element(axis);
      if (std::ranges::count(axis, 0) != 2 || *along <= 0) part["axis"].fail("it must point along x, y or z");
      return fmt::format("distance {} along={}", ends(part["ref"], part["main"]), "xyz"[along - axis.begin()]);
    }
    part.allow({"group1", "group2", "group3", "group4"});
    if (part.is("distance")) {
      const bool second_is_point = part["group2"].find("dummyAtom") != nullptr;
      return "distance " +
             ends(part[second_is_point ? "group2" : "group1"], part[second_is_point ? "group1" : "group2"]);
    }
    std::string text = plain_name(part.key);
    for (int n = 1; n <= (part.is("angle") ? 3 : 4); ++n) text += ' ' + atoms(part[fmt::format("group{}", n)]);
    return text;
  }

  std::string ends(const Node& first, const Node& second) {
    if (first.find("dummyAtom") == nullptr) return atoms(first) + ' ' + atoms(second);
    first.allow({"dummyAtom"});
    return fmt::format("{} point={:.15g}A", atoms(second), fmt::join(first["dummyAtom"].reals(3), "A,"));
  }

  std::string atoms(const Node& group) {
    group.allow({"name", "atomNumbers", "atomNumbersRange", "atomsFile", "atomsCol", "atomsColValue"});
    std::vector<std::string> parts;
    for (const Node& child : group.children) {
      if (child.is("atomsFile")) parts.push_back(atoms_in_file(group, child));
      if (!child.is("atomNumbers") && !child.is("atomNumbersRange")) continue;
      parts.push_back(fmt::format("index {}", fmt::join(child.values, " ")));
      if (parts.back().find_first_not_of("index 0123456789-") != std::string::npos)
        child.fail("expected numbers of atoms");
    }
    if (parts.empty()) group.fail("it has no atoms");
    return fmt::format("'{}'", fmt::join(parts, " or "));
  }

  std::string atoms_in_file(const Node& group, const Node& name) {
    const double wanted = group.real_or("atomsColValue", 0);
    const std::string &path = name.text(), &column = group["atomsCol"].text();
    std::vector<int> chosen;
    try {
      for (const auto& [value, atoms] : marked_atoms(file_, files_.read(path), column)) {
        if (wanted == 0 || value == wanted) chosen.insert(chosen.end(), atoms.begin(), atoms.end());
      }
    } catch (const InputError& error) {
      name.fail(error.what());
    }
    if (chosen.empty()) name.fail("the file marks no atoms");
    std::ranges::sort(chosen);
    return selection_of(chosen);
  }

  Translator& file_;
  const ScriptFiles& files_;
  const Node& root_;
};

}  // namespace

void read_colvars(Translator& file, const Source& source, const ScriptFiles& files) {
  const Node root = parse(source);
  root.allow({"colvar", "harmonic", "colvarsTrajFrequency", "colvarsRestartFrequency"});
  Reader reader(file, files, root);
  for (const Node& child : root.children) {
    // A variable's walls are a bias too, so one that no harmonic names is checked as well.
    if (child.is("colvar") &&
        (child.find("lowerWallConstant") != nullptr || child.find("upperWallConstant") != nullptr)) {
      child.fail("walls are not supported");
    }
    if (child.is("harmonic")) reader.read_bias(child);
  }
}

}  // namespace tessera::settings_files::namd
