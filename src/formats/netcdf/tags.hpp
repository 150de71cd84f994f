// The numbers that NetCDF's classic formats give to types and lists.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace tessera::netcdf {

inline constexpr std::uint32_t text_type = 2, float_type = 5, double_type = 6;
inline constexpr std::array<std::size_t, 12> type_sizes = {0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
inline constexpr std::uint32_t dimension_tag = 10, variable_tag = 11, attribute_tag = 12;

}  // namespace tessera::netcdf
