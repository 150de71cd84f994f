// The likely mistakes that a command refuses unless the option `accept` names them.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tessera {

enum class Check : std::uint8_t {
  no_box,
  gas_density,
  unused_define,
  element_mismatch,
  unfinished_stage,
  no_barostat,
  no_gpu
};

/// In the order of the enumeration.
inline constexpr std::array<std::string_view, 7> check_names = {
    "no-box", "gas-density", "unused-define", "element-mismatch", "unfinished-stage", "no-barostat", "no-gpu"};

}  // namespace tessera
