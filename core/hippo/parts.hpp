// The parts of HIPPO's energy.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tessera::hippo::part {

enum Index : std::uint8_t { electrostatics, polarization, repulsion, dispersion, charge_transfer, count };
inline constexpr std::array<std::string_view, count> names = {"permanent_electrostatics", "polarization", "repulsion",
                                                              "dispersion", "charge_transfer"};

}  // namespace tessera::hippo::part
