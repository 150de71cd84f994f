#include "src/engine/checkpoint/identity.hpp"

#include <fmt/core.h>

#include "src/engine/checkpoint/state_sections.hpp"

namespace tessera {
namespace {

constexpr const char* system_section = "input.system";
constexpr const char* coordinates_section = "input.coordinates";
constexpr std::string_view setting_prefix = "option.";

std::string setting_section(const std::string& name) { return std::string(setting_prefix) + name; }

}  // namespace

void save_identity(const RunIdentity& identity, Sections& sections) {
  sections.put(system_section, identity.system);
  sections.put(coordinates_section, identity.coordinates);
  if (!identity.atom_names.empty()) sections.content[section::atom_names] = identity.atom_names;
  for (const auto& [name, setting] : identity.settings) sections.content[setting_section(name)] = setting.value;
}

std::vector<std::string> identity_changes(const RunIdentity& now, const Sections& then) {
  if (then.get<std::uint64_t>(system_section) != now.system) return {"the system has changed"};
  if (then.get<std::uint64_t>(coordinates_section) != now.coordinates) return {"the starting coordinates have changed"};
  std::vector<std::string> found;
  for (const auto& [name, setting] : now.settings) {
    const std::string section = setting_section(name);
    if (then.has(section) ? then.text(section) == setting.value : setting.is_default) continue;
    found.push_back(
        fmt::format("{} was {} and is now {}", name, then.has(section) ? then.text(section) : "unused", setting.value));
  }
  for (const auto& [section, value] : then.content) {
    if (!section.starts_with(setting_prefix)) continue;
    const std::string name = section.substr(setting_prefix.size());
    if (!now.settings.contains(name)) found.push_back(fmt::format("{} was {} and is now unused", name, value));
  }
  return found;
}

}  // namespace tessera
