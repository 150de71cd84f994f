// The Systems and States that OpenMM's XmlSerializer writes.
#pragma once

#include <string_view>

#include "core/system/system.hpp"
#include "src/formats/source.hpp"

namespace tessera {

bool is_xml(std::string_view bytes);
System parse_system_xml(const Source& source);
Coordinates parse_state_xml(const Source& source);

}  // namespace tessera
