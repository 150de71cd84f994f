#include "src/formats/gromacs/gro.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "src/formats/atom_names.hpp"
#include "src/formats/gromacs/box.hpp"
#include "src/formats/gromacs/record.hpp"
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

Double3 read_position(const LineCursor& cursor, std::size_t width) {
  if (cursor.current().size() < first_number + 3 * width) cursor.fail("the line ends within an atom's position");
  Double3 position{};
  for (int axis = 0; axis < 3; ++axis) {
    position[axis] = cursor.real(column(cursor.current(), first_number + axis * width, width), "an atom's position");
  }
  return position;
}

struct Velocity {
  Double3 value{};
  bool complete = true;  // otherwise a component is missing or has overflowed, and is zero as in GROMACS
};

/// Nothing if the position is followed by a label, or by nothing.
std::optional<Velocity> read_velocity(const LineCursor& cursor, std::size_t width) {
  std::array<std::string_view, 3> fields;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    fields[axis] = column(cursor.current(), first_number + (3 + axis) * width, width);
  }
  const auto overflowed = [](std::string_view field) { return field.starts_with("***"); };
  const auto is_component = [&](std::string_view field) { return overflowed(field) || !is_remark(field); };
  if (!is_component(fields[0]) || !is_component(fields[1])) return std::nullopt;
  Velocity velocity;
  for (int axis = 0; axis < 3; ++axis) {
    if (is_remark(fields[axis])) {
      velocity.complete = false;
    } else {
      velocity.value[axis] = cursor.real(fields[axis], "an atom's velocity");
    }
  }
  return velocity;
}

void read_box_line(LineCursor& cursor, const Source& source, Coordinates& coordinates) {
  std::vector<std::string_view> fields;
  while (fields.empty()) fields = split_fields(cursor.require("the box"));
  if (fields.size() < 3 || !std::all_of(fields.begin(), fields.begin() + 3, parse_real)) {
    cursor.fail("expected a box of 3 or 9 numbers; is the number of atoms on line 2 right?");
  }
  const std::size_t notes = coordinates.notes.size();
  read_box(fields, cursor, coordinates);
  const bool line_is_unfinished = std::to_address(cursor.current().end()) == std::to_address(source.bytes.end());
  if (line_is_unfinished && coordinates.notes.size() > notes) cursor.fail("the file ends within a box of 9 numbers");
}

}  // namespace

bool is_gro(std::string_view bytes) {
  LineCursor cursor({}, bytes);
  if (!cursor.next() || !cursor.next()) return false;
  std::string_view header = cursor.current();
  if (!parse_integer(take_word(header)) || !cursor.next() || cursor.current().size() <= first_number) return false;
  // An Amber restart starts alike, but has a decimal point where this has a residue's number, and has no names.
  const bool named = column(cursor.current(), 5, 10).find_first_not_of("0123456789.+- ") != std::string_view::npos;
  return column(cursor.current(), 0, 5).find('.') == std::string_view::npos && (named || trimmed(header).empty());
}

Coordinates read_gro(const Source& source) {
  LineCursor cursor(source);
  cursor.require("the title");
  std::string_view header = cursor.require("the number of atoms");
  const int atoms = cursor.integer(take_word(header), "the number of atoms");
  if (atoms < 1 || atoms > max_atoms) cursor.fail(fmt::format("expected 1 to {} atoms, found {}", max_atoms, atoms));
  Coordinates coordinates;
  NameCollector names(coordinates, 100'000);
  std::size_t width = 0;
  for (int atom = 0; atom < atoms; ++atom) {
    if (!cursor.next() || (cursor.current().size() < first_number + 3 * width && trimmed(cursor.rest()).empty())) {
      cursor.fail(fmt::format("the file ends after {} of {} atoms", atom, atoms));
    }
    const std::string_view line = cursor.current();
    // Files that were pasted together may change their precision, and have velocities for only some atoms.
    if (const std::size_t found = field_width(line); found > 0) width = found;
    if (width == 0) cursor.fail("expected three coordinates in columns of equal width");
    names.add(column(line, 10, 5), {column(line, 0, 5), column(line, 5, 5)});
    coordinates.positions.push_back(read_position(cursor, width));
    const std::optional<Velocity> velocity = read_velocity(cursor, width);
    if (!velocity) continue;
    coordinates.velocities.resize(atom);
    coordinates.velocities.push_back(velocity->value);
    if (!velocity->complete && coordinates.notes.empty()) {
      coordinates.notes.push_back(
          cursor.text() + ": from here on, components of velocities that are not numbers are zero, as in GROMACS");
    }
  }
  if (!coordinates.velocities.empty()) coordinates.velocities.resize(atoms);
  read_box_line(cursor, source, coordinates);
  return coordinates;
}

}  // namespace tessera::gromacs
