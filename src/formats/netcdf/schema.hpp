// Writes the header of a NetCDF file in the classic format with 64-bit offsets.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "src/formats/netcdf/tags.hpp"

namespace tessera::netcdf {

/// A file is its header, then the fixed variables, then the records. List the variables in that order, each below 4
/// GiB. Their values are big-endian, and each variable is padded to four bytes. A schema views its names.
struct Schema {
  struct Dimension {
    std::string_view name;
    std::int64_t length;  // zero for the one that counts records
  };
  struct Attribute {
    std::string_view name, text;
  };
  struct Variable {
    std::string_view name;
    std::uint32_t type;
    std::vector<std::string_view> dimensions;
    std::string_view units;  // its only attribute, unless empty
  };

  std::vector<Dimension> dimensions;
  std::vector<Attribute> attributes;
  std::vector<Variable> variables;

  /// Its length does not depend on `records`.
  std::string header(std::int32_t records) const;
  std::int64_t record_bytes() const;
};

}  // namespace tessera::netcdf
