#include "src/settings_files/namd/atom_files.hpp"

#include <fmt/core.h>

#include <array>

namespace tessera::settings_files::namd {

std::map<double, std::vector<int>> marked_atoms(Translator& file, const Source& pdb, std::string_view name) {
  constexpr std::array<std::size_t, 6> edges = {30, 38, 46, 54, 60, 66};
  const std::size_t field =
      name.size() == 1 ? std::string_view("XYZOB").find(upper_case(name)) : std::string_view::npos;
  if (field == std::string_view::npos)
    throw InputError("expected the column X, Y, Z, O or B, found " + in_quotes(name));
  std::map<double, std::vector<int>> atoms;
  int count = 0;
  for (LineCursor cursor(pdb); cursor.next() && !cursor.current().starts_with("END");) {
    if (!cursor.current().starts_with("ATOM") && !cursor.current().starts_with("HETAT")) continue;
    const std::string_view text = column(cursor.current(), edges.at(field), edges.at(field + 1) - edges.at(field));
    ++count;
    if (const double value = text.empty() ? 0 : cursor.real(text, "a number"); value != 0)
      atoms[value].push_back(count);
  }
  file.expect_atoms(pdb.name, count);
  return atoms;
}

std::string selection_of(const std::vector<int>& atoms) {
  std::string text = "index";
  for (std::size_t first = 0, end = 0; first < atoms.size(); first = end) {
    for (end = first + 1; end < atoms.size() && atoms[end] == atoms[end - 1] + 1;) ++end;
    text += end == first + 1 ? fmt::format(" {}", atoms[first]) : fmt::format(" {}-{}", atoms[first], atoms[end - 1]);
  }
  return text;
}

// NAMD's energy is k d^2 in kcal/mol and angstroms or radians, and its atoms count from zero.
void read_extra_bonds(Translator& file, const Source& source) {
  for (LineCursor cursor(source); cursor.next();) {
    const std::vector<std::string_view> fields = words(cursor.current().substr(0, cursor.current().find('#')));
    if (fields.empty()) continue;
    const std::string kind = upper_case(fields[0].substr(0, 4));
    const std::size_t arity = kind == "BOND" || kind == "WALL" ? 2 : kind == "ANGL" ? 3 : 4;
    if (arity == 4 && kind != "DIHE" && kind != "IMPR") cursor.fail("expected bond, wall, angle, dihedral or improper");
    if (arity == 4 && fields.size() == 8 && parse_real(fields[6]) != 0)
      cursor.fail("only harmonic dihedrals are supported");
    const bool has_extra_field = kind == "WALL" || (arity == 4 && fields.size() == 8);
    if (fields.size() != arity + (has_extra_field ? 4 : 3))
      cursor.fail("expected the atoms, a force constant and a target");
    if (arity == 3 && file.is_on("extraBondsCosAngles")) {
      cursor.fail(
          "angles that are harmonic in their cosine are not supported; extraBondsCosAngles off makes them plain");
    }

    std::string text;
    for (std::size_t k = 1; k <= arity; ++k) {
      text += fmt::format("index {}, ", std::int64_t{cursor.integer(fields[k], "an atom's index")} + 1);
    }
    const auto target = [&](std::string_view field) {
      return spelled(cursor.real(field, "a target")) + (arity == 2 ? "A" : "");
    };
    if (kind == "WALL") text += target(fields[4]) + " to ";
    text += fmt::format("{}, {} kcal/mol/{}^2", target(fields.back()),
                        spelled(2 * cursor.real(fields[arity + 1], "a force constant")), arity == 2 ? "A" : "rad");
    constexpr std::array options = {"restrain-distance", "restrain-angle", "restrain-dihedral"};
    file.set_at(options.at(arity - 2), text, cursor.text());
  }
}

}  // namespace tessera::settings_files::namd
