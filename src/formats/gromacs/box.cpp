#include "src/formats/gromacs/box.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "src/formats/gromacs/record.hpp"

namespace tessera::gromacs {

void read_box(const std::vector<std::string_view>& fields, const Place& place, Coordinates& coordinates) {
  constexpr std::size_t diagonal = 3, whole = 9;
  std::vector<double> v;
  while (v.size() < diagonal || (v.size() < std::min(whole, fields.size()) && !is_remark(fields[v.size()]))) {
    v.push_back(place.real(v.size() < fields.size() ? fields[v.size()] : "", "a component of the box"));
  }
  if (v.size() < whole) {
    if (std::any_of(v.begin() + diagonal, v.end(), [](double extra) { return extra != 0 && extra != 90; })) {
      coordinates.notes.push_back(
          fmt::format("{}: the box has {} numbers and not 9, so as in GROMACS it is rectangular, with the first three "
                      "as its edges; the option box takes angles",
                      place.text(), v.size()));
    }
    v.resize(diagonal);
    v.resize(whole);
  }
  if (v == std::vector<double>(whole)) return;
  if (v[0] <= 0 || v[1] <= 0 || v[2] <= 0) place.fail("the box has no volume");
  if (v[3] != 0 || v[4] != 0 || v[6] != 0)
    place.fail("the box must have its first vector along x and its second in xy");
  coordinates.cell = Cell{v[0], v[5], v[1], v[7], v[8], v[2]};
}

}  // namespace tessera::gromacs
