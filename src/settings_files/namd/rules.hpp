// The rules for the settings of a NAMD configuration, by subject.
#pragma once

#include <cstdint>
#include <vector>

#include "src/settings_files/namd/script.hpp"

namespace tessera::settings_files::namd {

/// What the commands `minimize` and `run` add up to.
struct Course {
  struct Jump {
    std::int64_t step;
    double temperature;  // K, of the bath from then on
  };
  std::int64_t minimizer_steps = 0, steps = 0;
  std::vector<Jump> jumps;
};

void read_inputs(Translator& file);
void read_forces(Translator& file);
void read_restraints(Translator& file, const ScriptFiles& files);
void read_dynamics(Translator& file, const Course& course);

}  // namespace tessera::settings_files::namd
