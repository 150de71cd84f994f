// What nmropt turns on: the changes of &wt, and the restraints of &rst.
#pragma once

#include <string>

#include "src/settings_files/mdin/namelist.hpp"
#include "src/settings_files/translator.hpp"

namespace tessera::settings_files::mdin {

struct Changes {
  std::string annealing;  // a value for that option; empty if TEMP0 never changes
  double restraint_weight = 1;
};

/// What &cntrl says about the run.
struct Stage {
  double steps, dt = 0, temperature = 0;  // the last two in ps and K
};

Changes read_changes(Translator& file, std::span<const Namelist> lists, const Stage& stage);

/// Their force constants are multiplied by `weight`.
void read_restraints(Translator& file, std::span<const Namelist> lists, double weight);

}  // namespace tessera::settings_files::mdin
