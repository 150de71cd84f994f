// Reads NetCDF's classic formats: the original, 64-bit offset and 64-bit data.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "src/formats/source.hpp"

namespace tessera::netcdf {

/// An array of one of the format's types. It views the source.
struct Values {
  std::uint32_t type = 0;  // as the format numbers them
  std::string_view bytes;  // big-endian

  std::size_t size() const;
  bool is_real() const;
  /// Requires `is_real()`.
  double real(std::size_t index) const;
};

using Attributes = std::map<std::string_view, Values>;

struct Variable {
  bool per_record = false;
  std::vector<std::uint64_t> shape;  // without the record dimension
  Attributes attributes;
  std::optional<Values> first_record;  // all of it unless `per_record`; absent if the file ends before it does
};

struct Dataset {
  std::uint64_t records = 0;
  std::map<std::string_view, Variable> variables;
};

bool is_classic(std::string_view bytes);
Dataset parse_dataset(const Source& source);

}  // namespace tessera::netcdf
