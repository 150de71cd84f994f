#include "src/formats/charmm/crd.hpp"

#include <fmt/format.h>

#include "core/numeric/units.hpp"
#include "src/formats/atom_names.hpp"
#include "src/formats/text.hpp"

namespace tessera::charmm {
namespace {

struct Columns {
  std::size_t residue, name, name_width, position, position_width;
};
constexpr Columns narrow{11, 16, 4, 20, 10}, wide{22, 32, 8, 40, 20};

/// Moves to the first line after the title, and returns it.
std::string_view skip_title(LineCursor& cursor) {
  while (cursor.next()) {
    const std::string_view line = trimmed(cursor.current());
    if (!line.empty() && !line.starts_with('*')) return line;
  }
  return {};
}

/// Whether the decimal points of the position lie where `columns` has them.
bool fits(std::string_view line, const Columns& columns) {
  if (line.size() < columns.position + 3 * columns.position_width) return false;
  const std::size_t first = line.find('.', columns.position);
  return first < columns.position + columns.position_width && line[first + columns.position_width] == '.' &&
         line[first + 2 * columns.position_width] == '.';
}

void read_atom(const LineCursor& cursor, Coordinates& coordinates, NameCollector& names) {
  const std::string_view line = cursor.current();
  std::vector<std::string_view> fields;  // the name and the position
  NameCollector::Residue residue;
  if (fits(line, narrow) || fits(line, wide)) {
    const Columns& columns = fits(line, narrow) ? narrow : wide;
    std::string_view tail = line.substr(columns.position + 3 * columns.position_width);
    residue.name = column(line, columns.residue, columns.name_width);
    residue.segment = take_word(tail);
    residue.number = take_word(tail);
    if (residue.number.empty()) residue.number = column(line, columns.position / 4, columns.position / 4);
    fields.push_back(column(line, columns.name, columns.name_width));
    for (std::size_t axis = 0; axis < 3; ++axis) {
      fields.push_back(column(line, columns.position + axis * columns.position_width, columns.position_width));
    }
  } else {
    fields = words(line);
    if (fields.size() < 9) cursor.fail("expected an atom's numbers, names, position, segment and residue");
    residue = {fields[8], fields[2], fields[7]};
    fields.erase(fields.begin(), fields.begin() + 3);
  }
  Double3 position{};
  for (int axis = 0; axis < 3; ++axis) position[axis] = cursor.real(fields[axis + 1], "a coordinate");
  if (position == Double3{9999, 9999, 9999}) cursor.fail("the atom has no position yet (9999)");
  names.add(fields[0], residue);
  coordinates.positions.push_back(units::angstrom * position);
}

}  // namespace

bool is_crd(std::string_view bytes) {
  LineCursor cursor({}, bytes);
  const std::vector<std::string_view> header = words(skip_title(cursor));
  if (header.empty() || !parse_integer(header[0])) return false;
  if (header.size() > 1) return upper_case(header[1]) == "EXT";
  // The title of a .gro file or an Amber restart may start with an asterisk too, but two integers follow only here.
  const std::string_view atom = skip_title(cursor);
  return trimmed(bytes).starts_with('*') && words(atom).size() >= 7 && parse_integer(words(atom)[0]) &&
         parse_integer(words(atom)[1]);
}

Coordinates read_crd(const Source& source) {
  LineCursor cursor(source);
  std::string_view header = skip_title(cursor);
  const int atoms = cursor.integer(take_word(header), "the number of atoms");  // zero for all that follow
  Coordinates coordinates;
  NameCollector names(coordinates, 100'000'000);
  while ((atoms == 0 || std::ssize(coordinates.positions) < atoms) && cursor.next()) {
    if (!trimmed(cursor.current()).empty()) read_atom(cursor, coordinates, names);
  }
  if (coordinates.positions.empty() || std::ssize(coordinates.positions) < atoms) {
    cursor.fail(fmt::format("the file ends after {} of {} atoms", coordinates.positions.size(), atoms));
  }
  return coordinates;
}

}  // namespace tessera::charmm
