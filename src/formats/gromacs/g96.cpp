// The file is a series of blocks, each from a line with its name to a line END. Lines that start with # are comments.
#include "src/formats/gromacs/g96.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "src/formats/atom_names.hpp"
#include "src/formats/gromacs/box.hpp"
#include "src/formats/gromacs/record.hpp"
#include "src/formats/text.hpp"

namespace tessera::gromacs {
namespace {

constexpr std::size_t label_width = 24, number_width = 15;

/// Moves to the next line that is neither blank nor a comment. Returns it trimmed, or nothing at the end.
std::string_view next_content(LineCursor& cursor) {
  while (cursor.next()) {
    const std::string_view line = trimmed(cursor.current());
    if (!line.empty() && !line.starts_with('#')) return line;
  }
  return {};
}

/// Blanks separate the numbers, unless one fills its 15 columns.
std::vector<std::string_view> numbers_in(std::string_view text) {
  std::vector<std::string_view> fields = split_fields(text);
  const auto run_together = [](std::string_view field) {
    return field.size() > number_width && std::ranges::count(field, '.') > 1 && !is_remark(field);
  };
  if (std::ranges::none_of(fields, run_together)) return fields;
  fields.clear();
  for (std::size_t at = 0; at < text.size(); at += number_width) fields.push_back(column(text, at, number_width));
  return fields;
}

class G96Parser {
 public:
  explicit G96Parser(const Source& source) : cursor_(source) {}

  Coordinates parse() {
    while (!(block_ = next_content(cursor_)).empty()) {
      const bool positions = block_ == "POSITION" || block_ == "POSITIONRED";
      if (!read_.positions.empty() && (positions || block_ == "TIMESTEP")) break;  // the next frame
      if (positions) {
        read_vectors(read_.positions, "an atom's position");
      } else if (block_ == "VELOCITY" || block_ == "VELOCITYRED") {
        read_vectors(read_.velocities, "an atom's velocity");
      } else if (block_ == "BOX") {
        while (next_in_block()) read_box(numbers_in(cursor_.current()), cursor_, read_);
      } else if (block_ == "GENBOX") {
        read_general_box();
      } else {
        skip_block();
      }
    }
    const Place file{cursor_.file};
    if (read_.positions.empty()) file.fail("has no atoms in a POSITION or POSITIONRED block");
    if (!read_.velocities.empty() && read_.velocities.size() != read_.positions.size()) {
      file.fail(fmt::format("has {} positions but {} velocities", read_.positions.size(), read_.velocities.size()));
    }
    return std::move(read_);
  }

 private:
  bool next_in_block() {
    std::string_view line = next_content(cursor_);
    if (line.empty()) cursor_.fail(fmt::format("the block {} has no END; is the file cut off?", in_quotes(block_)));
    return block_ == "TITLE" ? line != "END" : take_word(line) != "END";
  }

  void skip_block() {
    if (block_ == "END" || !is_remark(block_)) cursor_.fail("expected the name of a block, found " + in_quotes(block_));
    while (next_in_block()) {
    }
  }

  void read_vectors(std::vector<Double3>& vectors, std::string_view what) {
    NameCollector names(read_, 100'000);
    const std::size_t first = block_.ends_with("RED") ? 0 : label_width;
    while (next_in_block()) {
      const std::string_view line = cursor_.current();
      const Record numbers{cursor_.place(), numbers_in(line.substr(std::min(first, line.size())))};
      if (first > 0 && column(line, first - 7, 7).find_first_of(".-") != std::string_view::npos) {
        cursor_.fail(fmt::format("expected an atom's numbers and names in the first {} columns", first));
      }
      vectors.push_back({numbers.real(0, what), numbers.real(1, what), numbers.real(2, what)});
      if (block_ == "POSITION") names.add(column(line, 12, 5), {column(line, 0, 5), column(line, 6, 5)});
    }
  }

  /// GROMOS's own box: its kind, three lengths, three angles, three Euler angles and an origin.
  void read_general_box() {
    constexpr int vacuum = 0, rectangular = 1, triclinic = 2;
    std::vector<double> v;
    while (next_in_block()) {
      const std::vector<double> more = Record{cursor_.place(), numbers_in(cursor_.current())}.parameters(0);
      v.insert(v.end(), more.begin(), more.end());
    }
    if (!v.empty() && v[0] == vacuum) return;
    if (v.size() < 10) cursor_.fail("GENBOX needs the kind of box, its lengths, its angles and its Euler angles");
    if ((v[0] != rectangular && v[0] != triclinic) || Double3{v[7], v[8], v[9]} != Double3{}) {
      cursor_.fail("a GENBOX that is turned, or neither rectangular nor triclinic, is not supported");
    }
    read_.cell = cursor_.cell({v[1], v[2], v[3]}, {v[4], v[5], v[6]});
  }

  LineCursor cursor_;
  std::string_view block_;
  Coordinates read_;
};

}  // namespace

bool is_g96(std::string_view bytes) {
  LineCursor cursor({}, bytes);
  const std::string_view first = next_content(cursor);
  if (first != "TITLE" && first != "TIMESTEP" && first != "POSITION" && first != "POSITIONRED") return false;
  // A .gro file may have such a title, and a PDB file such a first line, but neither has a block of positions.
  for (std::string_view line = first; !line.empty(); line = next_content(cursor)) {
    if (line == "POSITION" || line == "POSITIONRED") return true;
  }
  return false;
}

Coordinates read_g96(const Source& source) { return G96Parser(source).parse(); }

}  // namespace tessera::gromacs
