// One data line of a GROMACS topology.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "src/formats/text.hpp"

namespace tessera::gromacs {

/// The words of a line. A remark that starts with '#' or '!' may touch the number before it.
std::vector<std::string_view> split_fields(std::string_view line);

/// Whether a field is missing or is text, at which grompp stops reading numbers. A damaged number, such as 0,15 or nan,
/// is no remark: taking it for one would hide the damage.
bool is_remark(std::string_view field);

struct Record {
  Place place;
  std::vector<std::string_view> fields;

  std::size_t size() const { return fields.size(); }
  /// Empty past the end.
  std::string_view operator[](std::size_t index) const { return index < size() ? fields[index] : std::string_view(); }
  double real(std::size_t index, std::string_view what) const { return place.real((*this)[index], what); }
  int integer(std::size_t index, std::string_view what) const;
  bool has_number(std::size_t index) const { return !is_remark((*this)[index]); }
  /// The fields from `first` to the end, or to a remark.
  std::vector<double> parameters(std::size_t first) const;
  /// If there is a remark among the `count` fields from `first`, fails because it is no number.
  void refuse_remark(std::size_t first, std::size_t count) const;
};

}  // namespace tessera::gromacs
