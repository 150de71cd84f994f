#include "src/formats/pdb.hpp"

#include <algorithm>
#include <utility>

#include "core/numeric/units.hpp"
#include "src/formats/atom_names.hpp"
#include "src/formats/text.hpp"

namespace tessera {
namespace {

constexpr std::size_t first_coordinate = 30, coordinate_width = 8, end_of_coordinates = 54;

/// A serial number of six or seven digits runs into the record's name.
bool is_atom(std::string_view line) { return line.starts_with("ATOM") || line.starts_with("HETAT"); }

std::optional<Cell> read_cell(const LineCursor& cursor) {
  const std::string_view line = cursor.current();
  std::vector<std::string_view> fields = words(line.substr(6));
  // The fields touch from 1000 angstroms on, so blanks do not always separate them.
  if (fields.size() < 6 || !std::all_of(fields.begin(), fields.begin() + 6, parse_real)) {
    fields = {column(line, 6, 9),  column(line, 15, 9), column(line, 24, 9),
              column(line, 33, 7), column(line, 40, 7), column(line, 47, 7)};
  }
  Double3 lengths{}, degrees{};
  for (int axis = 0; axis < 3; ++axis) {
    lengths[axis] = cursor.real(fields[axis], "a length of the cell");
    degrees[axis] = cursor.real(fields[axis + 3], "an angle of the cell");
  }
  if (lengths == Double3{} || lengths == Double3{1, 1, 1}) return std::nullopt;  // both stand for no cell
  return cursor.cell(units::angstrom * lengths, degrees);
}

Double3 read_position(const LineCursor& cursor) {
  if (cursor.current().size() < end_of_coordinates) cursor.fail("the line ends within an atom's position");
  Double3 position{};
  for (int axis = 0; axis < 3; ++axis) {
    const std::string_view field =
        column(cursor.current(), first_coordinate + axis * coordinate_width, coordinate_width);
    position[axis] = cursor.real(field, "a coordinate in columns 31 to 54");
  }
  if (position == Double3{9999, 9999, 9999}) cursor.fail("the atom has no position yet (9999)");
  return units::angstrom * position;
}

NameCollector::Residue residue_of(std::string_view line) {
  // CHARMM and NAMD let a number of five digits run into the column of the insertion code.
  const bool wide = line[26] >= '0' && line[26] <= '9';
  return {column(line, 22, wide ? 5 : 4), column(line, 17, 4), column(line, 72, 4), line[21], wide ? ' ' : line[26]};
}

}  // namespace

bool is_pdb(std::string_view bytes) {
  for (LineCursor cursor({}, bytes); cursor.next();) {
    const std::string_view line = cursor.current();
    if (is_atom(line) && parse_real(column(line, first_coordinate, coordinate_width))) return true;
  }
  return false;
}

Coordinates parse_pdb(const Source& source) {
  Coordinates coordinates;
  NameCollector names(coordinates, 10'000);
  std::string_view residue;
  char kept_location = ' ';  // of a residue's alternate locations, the first
  for (LineCursor cursor(source); cursor.next();) {
    const std::string_view line = cursor.current();
    if (line.starts_with("ENDMDL") && !coordinates.positions.empty()) break;
    if (trimmed(line) == "END" && !coordinates.positions.empty()) break;
    if (line.starts_with("CRYST1")) coordinates.cell = read_cell(cursor);
    if (line.starts_with("TER")) names.end_residue();
    if (!is_atom(line)) continue;
    const Double3 position = read_position(cursor);
    if (std::exchange(residue, line.substr(21, 6)) != line.substr(21, 6)) kept_location = ' ';
    if (const char location = line[16]; location != ' ') {
      if (kept_location == ' ') kept_location = location;
      if (location != kept_location) continue;
    }
    coordinates.positions.push_back(position);
    names.add(column(line, 12, 4), residue_of(line));
    coordinates.elements.emplace_back(column(line, 76, 2));
  }
  if (coordinates.positions.empty()) Place{source.name}.fail("has no ATOM or HETATM records");
  return coordinates;
}

}  // namespace tessera
