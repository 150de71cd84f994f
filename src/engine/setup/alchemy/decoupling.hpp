// Gives molecules of any topology the end states of an absolute free energy.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "core/system/system.hpp"

namespace tessera {

/// What the molecules keep in one end state.
enum class Coupled : std::uint8_t { vdw_q, vdw, q, none };

constexpr bool has_charges(Coupled kept) { return kept == Coupled::vdw_q || kept == Coupled::q; }
constexpr bool has_lennard_jones(Coupled kept) { return kept == Coupled::vdw_q || kept == Coupled::vdw; }

/// `atoms` ascend. Their 1-4 pairs stay as they are. Unless `intramolecular`, so do their other pairs within a
/// molecule, as in vacuum and with no cutoff. Throws InputError unless they are whole molecules without a state B.
void decouple(System& system, std::span<const int> atoms, const std::array<Coupled, 2>& ends, bool intramolecular);

/// Adds a type that has no Lennard-Jones term with any, and returns its index.
int add_inert_type(System& system);

}  // namespace tessera
