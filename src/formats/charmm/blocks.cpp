#include "src/formats/charmm/blocks.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tessera::charmm {
namespace {

std::optional<Section> section_named(std::string_view word) {
  static const std::map<std::string_view, Section> sections = {
      {"ATOM", Section::atoms},     {"BOND", Section::bonds},     {"ANGL", Section::angles},
      {"THET", Section::angles},    {"DIHE", Section::dihedrals}, {"PHI", Section::dihedrals},
      {"IMPR", Section::impropers}, {"IMPH", Section::impropers}, {"CMAP", Section::cmap},
      {"NONB", Section::nonbonded}, {"NBON", Section::nonbonded}, {"NBFI", Section::nbfix}};
  const auto found = sections.find(word.substr(0, 4));
  return found == sections.end() ? std::nullopt : std::optional(found->second);
}

/// Cutoffs and switching are the run's to choose. These options are part of the force field.
void read_nonbonded_options(const Statements& statements, Block& block) {
  const std::vector<std::string_view>& fields = statements.fields();
  const Place place = statements.place();
  for (std::size_t n = 0; n < fields.size(); ++n) {
    const std::string_view value = n + 1 < fields.size() ? fields[n + 1] : "";
    if (is_keyword(fields[n], "E14FAC")) block.e14fac = place.real(value, "a value of e14fac");
    if (is_keyword(fields[n], "NBXMOD")) {
      block.nbxmod = place.integer(value, "a value of nbxmod");
      if (*block.nbxmod < 1 || *block.nbxmod > 5) place.fail("only an nbxmod of 1 to 5 is supported");
    }
    if (fields[n] == "EPS" && place.real(value, "a value of eps") != 1) {
      place.fail("a dielectric constant (eps) other than 1 is not supported");
    }
    if (is_keyword(fields[n], "RDIEL")) place.fail("a distance-dependent dielectric (rdiel) is not supported");
    if (is_keyword(fields[n], "GEOMETRIC")) place.fail("the geometric combination rule is not supported");
  }
}

}  // namespace

bool starts_topology_block(const Statements& statements) {
  const std::string_view first = statements.fields()[0];
  const auto is = [&](std::string_view keyword) { return is_keyword(first, keyword); };
  return parse_integer(first) || std::ranges::any_of(std::array{"RESI", "PRES", "DECL", "DEFA", "AUTO"}, is);
}

bool starts_parameter_block(const Statements& statements) { return section_named(statements.fields()[0]).has_value(); }

bool read_topology_block(Statements& statements, Parameters& parameters) {
  while (statements.next()) {
    const std::string_view first = statements.fields()[0];
    if (first == "READ") statements.put_back();
    if (first == "END" || first == "READ") return true;
    if (first == "MASS") parameters.read_mass(statements.fields(), statements.place());
  }
  return false;
}

bool read_parameter_block(Statements& statements, Parameters& parameters, Block block) {
  Section section = Section::atoms;
  std::string unsupported;  // the current section, if it is one that may only be empty
  while (statements.next()) {
    const std::vector<std::string_view>& fields = statements.fields();
    const Place place = statements.place();
    if (fields[0] == "END" || fields[0] == "READ" || fields[0] == "RETURN") {
      if (fields[0] != "END") statements.put_back();
      parameters.end_section();
      return true;
    }
    if (const std::optional<Section> named = section_named(fields[0])) {
      parameters.end_section();
      section = *named;
      unsupported.clear();
      if (section == Section::nonbonded) {
        read_nonbonded_options(statements, block);
      } else if (fields.size() > 2) {
        place.fail("parameters in X-PLOR's format, with a keyword on each line, are not supported");
      }
    } else if (is_keyword(fields[0], "HBOND") || is_keyword(fields[0], "NBTHOLE") || is_keyword(fields[0], "THOLE") ||
               is_keyword(fields[0], "EQUIVALENCE")) {
      parameters.end_section();
      unsupported = fields[0];
    } else if (!unsupported.empty()) {
      // Older force fields list hydrogen bonds of zero depth, for analysis.
      if (is_keyword(unsupported, "HBOND") && fields.size() > 2 && parse_real(fields[2]) == 0.0) continue;
      place.fail(fmt::format("the section {} is not supported", in_quotes(unsupported)));
    } else if (fields[0] == "MASS") {
      parameters.read_mass(fields, place);
    } else if (section == Section::nonbonded && is_keyword(fields[0], "CUTNB")) {
      read_nonbonded_options(statements, block);  // a second line of options whose dash was lost
    } else {
      parameters.read(section, fields, place, block);
    }
  }
  parameters.end_section();
  return false;
}

}  // namespace tessera::charmm
