// The byte order and padding of XDR, which XTC and classic NetCDF both follow.
#pragma once

#include <array>
#include <bit>
#include <string>
#include <string_view>
#include <type_traits>

namespace tessera::big_endian {

static_assert(std::endian::native == std::endian::little);

template <class... Numbers>
requires(std::is_arithmetic_v<Numbers>&&...) void put(std::string& out, Numbers... numbers) {
  const auto append_reversed = [&](auto bytes) { out.append(bytes.rbegin(), bytes.rend()); };
  (append_reversed(std::bit_cast<std::array<char, sizeof numbers>>(numbers)), ...);
}

/// Zeros follow, up to a multiple of four bytes.
inline void put_padded(std::string& out, std::string_view bytes) {
  out.append(bytes).append((4 - bytes.size() % 4) % 4, '\0');
}

}  // namespace tessera::big_endian
