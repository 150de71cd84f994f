// What free energies are estimated from.
#pragma once

#include "src/engine/output/reporter.hpp"

namespace tessera {

enum class DhdlEnergy : std::uint8_t { none, potential, total };

/// PREFIX.dhdl.xvg, as GROMACS writes it: dH/dlambda for each list, the energy of each state less the present one, and
/// under a barostat pV.
std::unique_ptr<Reporter> make_dhdl_table(std::int64_t interval, DhdlEnergy energy);

/// PREFIX.work.csv, which gets one row when a switch ends at `last_step`.
std::unique_ptr<Reporter> make_work_table(std::int64_t last_step, std::int64_t replica);

}  // namespace tessera
