#include "src/formats/selection/index_file.hpp"

#include <fmt/core.h>

#include "src/formats/text.hpp"

namespace tessera {
namespace {

std::vector<IndexGroup> parse_groups(const Source& source, int atoms) {
  std::vector<IndexGroup> groups;
  for (LineCursor cursor(source); cursor.next();) {
    const std::string_view line = trimmed(cursor.current().substr(0, cursor.current().find(';')));
    if (line.starts_with('[')) {
      if (!line.ends_with(']')) cursor.fail(fmt::format("expected [ NAME ], found {}", in_quotes(line)));
      groups.push_back({std::string(trimmed(line.substr(1, line.size() - 2))), cursor.text()});
      continue;
    }
    for (const std::string_view word : words(line)) {
      if (groups.empty()) cursor.fail(fmt::format("expected [ NAME ], found {}", in_quotes(line)));
      const int number = cursor.integer(word, "an atom number");
      if (number < 1 || number > atoms) {
        cursor.fail(fmt::format("there is no atom {}: they run from 1 to {}", number, atoms));
      }
      groups.back().atoms.push_back(number - 1);
    }
  }
  return groups;
}

}  // namespace

std::vector<IndexGroup> read_index_groups(const Source& source, int atoms) {
  return within_memory(source.name, [&] { return parse_groups(source, atoms); });
}

std::optional<std::string_view> default_group_selection(std::string_view name) {
  constexpr std::pair<std::string_view, std::string_view> groups[] = {
      {"SYSTEM", "all"},
      {"PROTEIN", "protein"},
      {"PROTEIN-H", "protein and not hydrogen"},
      {"C-ALPHA", "protein and name CA"},
      {"BACKBONE", "protein and name N CA C"},
      {"MAINCHAIN", "protein and backbone"},
      {"MAINCHAIN+CB", "protein and (backbone or name CB)"},
      {"MAINCHAIN+H", "protein and (backbone or name H1 H2 H3 H HN)"},
      {"SIDECHAIN", "protein and not (backbone or name H1 H2 H3 H HN)"},
      {"SIDECHAIN-H", "protein and not backbone and not hydrogen"},
      {"NON-PROTEIN", "not protein"},
      {"WATER", "water"},
      {"NON-WATER", "not water"},
      {"ION", "ions"},
      {"WATER_AND_IONS", "water or ions"},
      {"DNA", "nucleic and resname D*"},
      {"RNA", "nucleic and not resname D*"},
      {"OTHER", "not (protein or nucleic or water or ions)"}};
  for (const auto& [known, selection] : groups) {
    if (known == upper_case(name)) return selection;
  }
  return std::nullopt;
}

}  // namespace tessera
