// One data line of a GROMACS topology.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "src/formats/text.hpp"

namespace tessera::gromacs {

struct Record {
  Place place;
  std::vector<std::string_view> fields;

  std::size_t size() const { return fields.size(); }
  /// Empty past the end.
  std::string_view operator[](std::size_t index) const { return index < size() ? fields[index] : std::string_view(); }
  double real(std::size_t index, std::string_view what) const { return place.real((*this)[index], what); }
  int integer(std::size_t index, std::string_view what) const { return place.integer((*this)[index], what); }
  /// The fields from `first` to the end.
  std::vector<double> parameters(std::size_t first) const {
    std::vector<double> values;
    for (std::size_t index = first; index < size(); ++index) values.push_back(real(index, "a number or a known macro"));
    return values;
  }
};

}  // namespace tessera::gromacs
