// A title, an atom count, then positions, optional velocities and an optional box, each starting on a new line.
#include <fmt/format.h>

#include <algorithm>

#include "core/numeric/units.hpp"
#include "src/formats/amber/fields.hpp"
#include "src/formats/amber/restart.hpp"

namespace tessera {
namespace {

constexpr std::size_t field_width = 12;

struct Numbers {
  std::vector<double> values;
  std::size_t on_last_line = 0;
  Place last_line;
};

Numbers read_numbers(LineCursor& lines, const Source& source, std::size_t atoms) {
  Numbers numbers{.last_line = lines.place()};
  std::vector<double>& values = numbers.values;
  const auto read = [&](std::string_view field) {
    const std::optional<double> value = parse_real(field);
    if (value) {
      values.push_back(*value);
      return;
    }
    const std::size_t vector = values.size() / 3;
    const std::string what = vector < atoms ? fmt::format("the position of atom {}", vector + 1)
                             : vector < 2 * atoms
                                 ? fmt::format("the box or the velocity of atom {}", vector - atoms + 1)
                                 : "the box";
    lines.fail(field.find('*') == std::string_view::npos
                   ? fmt::format("expected {}, found {}", what, in_quotes(trimmed(field)))
                   : fmt::format("{} overflowed its field when the file was written", what));
  };
  for (bool was_aligned = true; lines.next();) {
    const std::size_t before = values.size();
    const bool aligned = amber::for_each_field(lines.current(), field_width, read);
    if (values.size() == before) continue;
    amber::refuse_torn_number(lines, source.bytes, was_aligned, aligned);
    was_aligned = aligned;
    numbers.on_last_line = values.size() - before;
    numbers.last_line = lines.place();
  }
  return numbers;
}

/// Tells a box from one line of velocities, which are around one in the file's unit.
bool resembles_box(const double* values, std::size_t count) {
  return count == 6 ? std::all_of(values + 3, values + 6, [](double angle) { return angle >= 20 && angle < 180; })
                    : std::all_of(values, values + 3, [](double length) { return length >= 5; });
}

std::vector<Double3> vectors(const double* values, std::size_t count, double unit) {
  std::vector<Double3> result(count);
  for (std::size_t k = 0; k < count; ++k)
    result[k] = unit * Double3{values[3 * k], values[3 * k + 1], values[3 * k + 2]};
  return result;
}

}  // namespace

bool is_amber_restart(std::string_view bytes) {
  LineCursor lines({}, bytes);
  if (!lines.next() || !lines.next()) return false;
  std::string_view header = lines.current();
  if (!parse_integer(take_word(header))) return false;
  return !lines.next() || lines.current().find_first_not_of(" \t0123456789.+-*EeDdNaInfity") == std::string_view::npos;
}

Coordinates parse_amber_restart(const Source& source) {
  LineCursor lines(source);
  lines.require("the title");
  std::string_view header = lines.require("the atom count");
  const int count = lines.integer(take_word(header), "the atom count");
  if (count < 1 || count > max_atoms) lines.fail(fmt::format("the atom count must be 1 to {}", max_atoms));
  const auto atoms = static_cast<std::size_t>(count);

  const auto [values, on_last_line, last_line] = read_numbers(lines, source, atoms);
  if (values.size() < 3 * atoms) {
    last_line.fail(fmt::format("the file is cut off after {} of {} atoms", values.size() / 3, atoms));
  }
  const std::size_t extra = values.size() - 3 * atoms;
  const double* tail = values.data() + values.size() - on_last_line;
  const bool may_be_box = (on_last_line == 3 || on_last_line == 6) && extra >= on_last_line;
  const bool empty_box = may_be_box && extra != 3 * atoms && Double3{tail[0], tail[1], tail[2]} == Double3{};
  const std::size_t box_values = empty_box || (may_be_box && resembles_box(tail, on_last_line)) ? on_last_line : 0;
  const std::size_t velocity_values = extra - box_values;
  if (velocity_values != 0 && velocity_values != 3 * atoms) {
    last_line.fail(fmt::format("the {} numbers after the positions of {} atoms are not velocities, a box or both{}",
                               extra, atoms, extra < 3 * atoms ? "; the file may be cut off" : ""));
  }

  Coordinates coordinates;
  coordinates.positions = vectors(values.data(), atoms, units::angstrom);
  coordinates.velocities = vectors(values.data() + 3 * atoms, velocity_values / 3, amber_velocity_unit);
  if (box_values > 0 && !empty_box) {
    coordinates.cell = last_line.cell(vectors(tail, 1, units::angstrom)[0],
                                      box_values == 6 ? vectors(tail + 3, 1, 1)[0] : Double3{90, 90, 90});
  }
  return coordinates;
}

}  // namespace tessera
