// The rules for the keys of &cntrl and &ewald.
#pragma once

#include <string>

#include "src/settings_files/translator.hpp"

namespace tessera::settings_files::mdin {

void read_forces(Translator& file);
void read_minimization(Translator& file);
/// `annealing` is a value for that option, or empty.
void read_dynamics(Translator& file, const std::string& annealing);

}  // namespace tessera::settings_files::mdin
