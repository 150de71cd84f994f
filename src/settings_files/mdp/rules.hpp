// The rules for an mdp file's keys, by subject.
#pragma once

#include <string>

#include "src/settings_files/translator.hpp"

namespace tessera::settings_files::mdp {

void read_forces(Translator& file);
/// `is_stochastic` is for the integrator sd.
void read_temperatures(Translator& file, bool is_stochastic);
void read_pressure(Translator& file);
void read_pulling(Translator& file);
void read_free_energy(Translator& file);

/// The selection for a group that `key` names.
std::string group(Translator& file, std::string_view key, const std::string& name);
/// Such as "xz" for the flags Y N Y of `key`.
std::string axes_of(Translator& file, std::string_view key, std::span<const std::string> flags);
/// For outputs that share one file. Zero if all of them are off.
std::int64_t shortest_interval(Translator& file, Translator::Keys keys);
/// Refuses a run that does not start at time zero. Call it for a `key` whose effect depends on the time.
void require_time_from_zero(Translator& file, std::string_view key);

}  // namespace tessera::settings_files::mdp
