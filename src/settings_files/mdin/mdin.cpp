#include "src/settings_files/mdin/mdin.hpp"

#include <fmt/ranges.h>

#include <utility>

#include "src/settings_files/mdin/mask.hpp"
#include "src/settings_files/mdin/nmr.hpp"
#include "src/settings_files/mdin/rules.hpp"

namespace tessera::settings_files::mdin {
namespace {

/// All but the keys.
struct Parts {
  std::vector<Namelist> changes, restraints;
  LineCursor before_groups;  // on the line before any group input
};

/// A line such as DISANG=FILE.
std::optional<Statement> redirection(const LineCursor& cursor) {
  const std::size_t equals = cursor.current().find('=');
  const std::string key = upper_case(trimmed(cursor.current().substr(0, equals)));
  for (const char* known : {"DISANG", "LISTIN", "LISTOUT", "DUMPAVE", "NOESY", "SHIFTS", "PCSHIFT", "DIPOLE", "CSA"}) {
    if (key != known || equals == std::string_view::npos) continue;
    return Statement{key, std::string(trimmed(cursor.current().substr(equals + 1))), cursor.text()};
  }
  return std::nullopt;
}

void add_keys(const Namelist& list, Translator& file) {
  for (const Namelist::Item& item : list.items) {
    if (!item.values.empty()) file.add({item.key, fmt::format("{}", fmt::join(item.values, " ")), item.place});
  }
}

/// Text between the namelists is a title or a comment. Group input follows the last namelist, and any
/// redirections that come right after that.
Parts parse(const Source& source, Translator& file) {
  Parts parts{.before_groups = LineCursor(source)};
  bool has_control = false, has_met_text = false;  // since the last namelist
  for (LineCursor cursor(source); cursor.next();) {
    const std::string name = namelist_name(cursor.current());
    if (name.empty()) {
      const std::optional<Statement> statement = redirection(cursor);
      const std::string line = upper_case(trimmed(cursor.current()));
      if (statement) file.add(*statement);
      const bool is_part_of_namelists = statement || line == "&END" || line == "/";
      if (is_part_of_namelists && !has_met_text) parts.before_groups = cursor;
      has_met_text |= !is_part_of_namelists && !line.empty() && !line.starts_with('#');
      continue;
    }
    Namelist list = read_namelist(cursor);
    parts.before_groups = cursor;
    has_met_text = false;
    if (name == "cntrl" && std::exchange(has_control, true))
      file.refuse_at(list.place, "&cntrl", "there may be only one");
    if (name == "cntrl" || name == "ewald") {
      add_keys(list, file);
    } else if (name == "wt") {
      file.add({"&wt", "", list.place});
      parts.changes.push_back(std::move(list));
    } else if (name == "rst") {
      parts.restraints.push_back(std::move(list));
    } else {
      file.refuse_at(list.place, in_quotes('&' + name), "the namelists that are read are &cntrl, &ewald, &wt and &rst");
    }
  }
  if (!has_control) Place{source.name}.fail("it has no namelist &cntrl");
  return parts;
}

std::vector<Namelist> restraints_in_file(Translator& file) {
  const std::optional<Source> source = file.load(file.text("DISANG"));
  if (!source) file.fail("DISANG", "there is no such file beside the mdin file");
  std::vector<Namelist> lists;
  for (LineCursor cursor(*source); cursor.next();) {
    if (namelist_name(cursor.current()) == "rst") lists.push_back(read_namelist(cursor));
  }
  return lists;
}

std::string selection_in(Translator& file, std::string_view key) {
  try {
    return selection_of_mask(file.text(key));
  } catch (const InputError& error) {
    file.fail(key, error.what());
  }
}

std::vector<AtomGroup> required_groups(Translator& file, std::string_view key, LineCursor& cursor) {
  std::vector<AtomGroup> groups = read_groups(cursor, key == "ntr");
  if (groups.empty()) file.fail(key, "it needs a mask, or group input after the namelists");
  return groups;
}

/// Amber's energy is weight d^2.
std::string spring(const std::string& atoms, double weight) {
  return fmt::format("{}, {} kcal/mol/A^2", atoms, spelled(2 * weight));
}

void read_position_restraints(Translator& file, LineCursor& cursor) {
  if (!trimmed(file.text("restraintmask")).empty()) {
    return file.set("restrain-positions", spring(selection_in(file, "restraintmask"), file.real("restraint_wt")),
                    {"restraintmask"});
  }
  const std::vector<AtomGroup> groups = required_groups(file, "ntr", cursor);
  for (auto group = groups.begin(); group != groups.end(); ++group) {
    // An atom that is in several groups has the weight of the last.
    std::string atoms = group->selection;
    for (auto later = group + 1; later != groups.end(); ++later)
      atoms += fmt::format(" and not ({})", later->selection);
    file.set_at("restrain-positions", spring(atoms, group->weight), group->place);
  }
}

/// The belly is the part that moves.
void read_belly(Translator& file, LineCursor& cursor) {
  std::vector<std::string> moving;
  if (!trimmed(file.text("bellymask")).empty()) {
    moving.push_back(selection_in(file, "bellymask"));
  } else {
    for (const AtomGroup& group : required_groups(file, "ibelly", cursor)) moving.push_back(group.selection);
  }
  file.set("fix-atoms", fmt::format("not ({})", fmt::join(moving, " or ")), {"bellymask", "ibelly"});
}

}  // namespace

void read(const Source& source, Translator& file) {
  Parts parts = parse(source, file);
  read_forces(file);
  const bool minimizes = file.choice("imin", {"0", "1"}) == "1";
  Changes changes;
  if (file.choice("nmropt", {"0", "1"}) == "1") {
    file.all("&wt");
    const Stage stage =
        minimizes ? Stage{file.real("maxcyc")} : Stage{file.real("nstlim"), file.real("dt"), file.real("temp0")};
    changes = read_changes(file, parts.changes, stage);
    read_restraints(file, file.has("DISANG") ? restraints_in_file(file) : parts.restraints, changes.restraint_weight);
  }
  if (file.count("ntr") != 0) read_position_restraints(file, parts.before_groups);
  if (file.count("ibelly") != 0) read_belly(file, parts.before_groups);
  minimizes ? read_minimization(file) : read_dynamics(file, changes.annealing);
}

}  // namespace tessera::settings_files::mdin
