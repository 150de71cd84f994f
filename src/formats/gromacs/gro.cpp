#include "src/formats/gromacs/gro.hpp"

#include <fmt/format.h>

#include "src/formats/text.hpp"

namespace tessera::gromacs {
namespace {

constexpr std::size_t first_number = 20;  // after the residue's number and name and the atom's name and number

/// The distance between the decimal points of the position, or zero if it is not even.
std::size_t field_width(std::string_view line) {
  const std::size_t x = line.find('.', first_number);
  if (x == std::string_view::npos) return 0;
  const std::size_t y = line.find('.', x + 1);
  return y != std::string_view::npos && line.find('.', y + 1) == 2 * y - x ? y - x : 0;
}

Double3 read_vector(const LineCursor& cursor, std::size_t first, std::size_t width, std::string_view what) {
  if (cursor.current().size() < first + 3 * width) cursor.fail(fmt::format("the line ends within {}", what));
  Double3 v{};
  for (int axis = 0; axis < 3; ++axis)
    v[axis] = cursor.real(column(cursor.current(), first + axis * width, width), what);
  return v;
}

std::optional<Cell> read_box(LineCursor& cursor) {
  std::vector<std::string_view> fields;
  while (fields.empty()) fields = words(cursor.require("the box"));
  std::array<double, 9> v{};
  if ((fields.size() != 3 && fields.size() != v.size()) || !parse_real(fields[0])) {
    cursor.fail("expected a box of 3 or 9 numbers; is the number of atoms on line 2 right?");
  }
  for (std::size_t n = 0; n < fields.size(); ++n) v[n] = cursor.real(fields[n], "a component of the box");
  if (v == std::array<double, 9>{}) return std::nullopt;
  if (v[0] <= 0 || v[1] <= 0 || v[2] <= 0) cursor.fail("the box has no volume");
  if (v[3] != 0 || v[4] != 0 || v[6] != 0)
    cursor.fail("the box must have its first vector along x and its second in xy");
  return Cell{v[0], v[5], v[1], v[7], v[8], v[2]};
}

}  // namespace

bool is_gro(std::string_view bytes) {
  LineCursor cursor({}, bytes);
  if (!cursor.next() || !cursor.next() || !parse_integer(cursor.current()) || !cursor.next()) return false;
  // An Amber restart starts alike, but has a decimal point where this has a residue's number.
  return cursor.current().size() > first_number && column(cursor.current(), 0, 5).find('.') == std::string_view::npos;
}

Coordinates read_gro(const Source& source) {
  LineCursor cursor(source);
  cursor.require("the title");
  const int atoms = cursor.integer(cursor.require("the number of atoms"), "the number of atoms");
  if (atoms < 1 || atoms > max_atoms) cursor.fail(fmt::format("expected 1 to {} atoms, found {}", max_atoms, atoms));
  Coordinates coordinates;
  std::size_t width = 0;
  for (int atom = 0; atom < atoms; ++atom) {
    if (!cursor.next()) cursor.fail(fmt::format("the file ends after {} of {} atoms", atom, atoms));
    const std::string_view line = cursor.current();
    // Files that were pasted together may change their precision, and have velocities for only some atoms.
    if (const std::size_t found = field_width(line); found > 0) width = found;
    if (width == 0) cursor.fail("expected three coordinates in columns of equal width");
    coordinates.names.emplace_back(column(line, 10, 5));
    coordinates.positions.push_back(read_vector(cursor, first_number, width, "an atom's position"));
    if (column(line, first_number + 3 * width, line.size()).empty()) continue;
    coordinates.velocities.resize(atom);
    coordinates.velocities.push_back(read_vector(cursor, first_number + 3 * width, width, "an atom's velocity"));
  }
  if (!coordinates.velocities.empty()) coordinates.velocities.resize(atoms);
  coordinates.cell = read_box(cursor);
  return coordinates;
}

}  // namespace tessera::gromacs
