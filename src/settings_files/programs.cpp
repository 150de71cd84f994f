#include "src/settings_files/programs.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "src/settings_files/mdin/mdin.hpp"
#include "src/settings_files/mdp/mdp.hpp"
#include "src/settings_files/namd/namd.hpp"
#include "src/settings_files/spelling.hpp"

namespace tessera::settings_files {
namespace {

std::string code_list(std::string_view names) {
  if (names.empty()) return {};
  std::string list = fmt::format("`{}`", fmt::join(words(names), "`, `"));
  std::ranges::replace(list, '#', 'N');
  return list;
}

}  // namespace

std::span<const Program* const> programs() {
  static const std::array all = {&mdp::program, &mdin::program, &namd::program};
  return all;
}

const Program* program_of(const Source& source) {
  std::filesystem::path path = source.name;
  if (path.extension() == ".gz") path = path.stem();
  const std::string extension = plain_name(path.extension().string());
  if (extension == ".ini") return nullptr;
  for (const Program* program : programs()) {
    if (extension == fmt::format(".{}", program->option)) return program;
  }
  // Any text may stand in an mdin file's title, so its namelist is sought first.
  const Program* found = nullptr;
  for (LineCursor cursor(source); cursor.next();) {
    const std::string_view line = trimmed(cursor.current());
    const std::string first = plain_name(line.substr(0, line.find_first_of(" \t=")));
    if (first == "&cntrl") return &mdin::program;
    if (first == "integrator") found = &mdp::program;
    for (const char* command : {"structure", "parmfile", "set", "source"}) {
      if (first == command) found = &namd::program;
    }
  }
  return found;
}

std::string describe_keys(const Program& program) {
  struct Section {
    Fate fate;
    std::string_view header;
  };
  constexpr Section sections[] = {
      {Fate::honoured, "| Honoured | Default | Option | Notes |\n| --- | --- | --- | --- |\n"},
      {Fate::replaced, "| Replaced | Unless it is | By |\n| --- | --- | --- |\n"},
      {Fate::no_effect, "| Without effect | Why |\n| --- | --- |\n"},
      {Fate::refused, "| Refused | Unless it is | Why |\n| --- | --- | --- |\n"}};
  std::vector<std::string> tables;
  for (const auto& [fate, header] : sections) {
    std::string rows;
    for (const Key& key : program.keys) {
      if (key.fate != fate) continue;
      std::vector<std::string> cells = {code_list(key.names)};
      if (fate == Fate::honoured) cells.insert(cells.end(), {std::string(key.fallback), code_list(key.option)});
      if (fate == Fate::replaced || fate == Fate::refused) cells.push_back(code_list(key.fallback));
      cells.emplace_back(key.note);
      rows += fmt::format("| {} |\n", fmt::join(cells, " | "));
    }
    if (!rows.empty()) tables.push_back(std::string(header) + rows);
  }
  return fmt::format("{}", fmt::join(tables, "\n"));
}

std::string describe_foreign_key(std::string_view name) {
  for (const Program* program : programs()) {
    const Key* key = program->find(name);
    if (key == nullptr || key->option.empty()) continue;
    return fmt::format("that is {}'s name for {}, and --{} reads such a file", program->name,
                       fmt::join(words(key->option), " or "), program->option);
  }
  return {};
}

}  // namespace tessera::settings_files
