// The selection language, such as "protein and not hydrogen" or "resname POPC and name P".
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/system/system.hpp"
#include "src/formats/selection/index_file.hpp"

namespace tessera {

class Selector {
 public:
  /// Borrows the system.
  Selector(const System& system, std::vector<IndexGroup> groups);

  /// In ascending order. Throws InputError, quoting the selection, if it is malformed or matches nothing.
  std::vector<int> select(std::string_view selection) const;

 private:
  class Parser;

  const System& system_;
  std::vector<IndexGroup> groups_;
  std::vector<std::uint8_t> traits_;
};

}  // namespace tessera
