#include "src/formats/charmm/stream.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <compare>
#include <sstream>

#include "src/formats/charmm/blocks.hpp"
#include "src/formats/read_once.hpp"

namespace tessera::charmm {
namespace {

using Arguments = std::span<const std::string_view>;

/// Splits at blanks outside double quotes, which are removed.
std::vector<std::string_view> quoted_words(std::string_view text) {
  std::vector<std::string_view> found;
  for (text = trimmed(text); !text.empty(); text = trimmed(text)) {
    const std::size_t end = text.starts_with('"') ? text.find('"', 1) : std::string_view::npos;
    if (end == std::string_view::npos) {
      found.push_back(take_word(text));
    } else {
      found.push_back(text.substr(1, end - 1));
      text.remove_prefix(end + 1);
    }
  }
  return found;
}

/// The word after `keyword`, or an empty one.
std::string_view value_of(Arguments arguments, std::string_view keyword) {
  const auto found = std::ranges::find(arguments, keyword, upper_case);
  return arguments.end() - found > 1 ? found[1] : std::string_view();
}

/// The order in which CHARMM-GUI reads its folder.
enum class Rank : std::uint8_t { topology, main_parameters, other_parameters, materials, water, other_stream };

/// Nothing for a file of another kind.
std::optional<Rank> rank_of(std::string_view file_name) {
  std::string name = upper_case(file_name);
  if (name.ends_with(".GZ")) name.resize(name.size() - 3);
  const auto has = [&](std::string_view part) { return name.find(part) != std::string::npos; };
  if (name.ends_with(".RTF")) return Rank::topology;
  if (name.ends_with(".PRM") || name.ends_with(".PAR")) {
    return has("PAR_ALL") ? Rank::main_parameters : Rank::other_parameters;
  }
  if (!name.ends_with(".STR")) return std::nullopt;
  if (has("MOREIONS") || has("NANO_LIG") || has("POLYMER")) return Rank::materials;
  return has("WATER_IONS") ? Rank::water : Rank::other_stream;
}

/// Moves past the ENDIF of the current branch, or its ELSE if `to_else`.
void skip_branch(Statements& statements, bool to_else) {
  const Place start = statements.place();
  for (int depth = 0; statements.next();) {
    const std::vector<std::string_view>& fields = statements.fields();
    if (fields[0] == "IF" && fields.back() == "THEN") ++depth;
    if (fields[0] == "ENDIF" && depth-- == 0) return;
    if (fields[0] == "ELSE" && depth == 0 && to_else) return;
  }
  start.fail("this branch has no ENDIF");
}

void skip_to_label(Statements& statements, const std::string& label) {
  const Place start = statements.place();
  while (statements.next()) {
    const std::vector<std::string_view>& fields = statements.fields();
    if (is_keyword(fields[0], "LABEL") && fields.back() == label) return;
  }
  start.fail(fmt::format("no label {} follows; loops are not supported", in_quotes(label)));
}

/// The names in a folder. Each is followed by a slash, which no name contains.
std::string list_folder(const std::filesystem::path& folder) {
  std::string names;
  std::error_code error;
  for (const auto& file : std::filesystem::directory_iterator(folder, error))
    names += file.path().filename().string() + '/';
  if (error) Place{folder.native()}.fail("cannot open: " + error.message());
  return names;
}

}  // namespace

void StreamReader::read(const std::filesystem::path& path) {
  if (input_file_type(path) == std::filesystem::file_type::directory) {
    read_folder(path);
    return;
  }
  const Source* source = includes_->open(path, Place{path.native()}, 0);
  if (source == nullptr) Place{path.native()}.fail("cannot open: there is no such file");
  run(*source);
}

void StreamReader::read_folder(const std::filesystem::path& folder) {
  std::vector<std::pair<Rank, std::filesystem::path>> files;
  std::istringstream names(read_once("names", folder, [&] { return list_folder(folder); }));
  for (std::string name; std::getline(names, name, '/');) {
    if (const std::optional<Rank> rank = rank_of(name); rank && !name.starts_with('.'))
      files.emplace_back(*rank, folder / name);
  }
  if (files.empty()) Place{folder.native()}.fail("holds no .rtf, .prm, .par or .str files");
  std::ranges::sort(files);
  for (const auto& [rank, path] : files) {
    unordered_ = rank == Rank::main_parameters;
    if (const Source* source = includes_->open(path, Place{folder.native()}, 0)) run(*source);
  }
  unordered_ = false;
}

const Source& StreamReader::open(std::string_view name, const Place& from) {
  const std::optional<std::string> path = substituted(name, from);
  if (!path) from.fail(fmt::format("the file name {} depends on a variable that is not set", in_quotes(name)));
  const Source* source = includes_->open(std::filesystem::path(from.file).parent_path() / *path, from, depth_);
  if (source == nullptr) source = includes_->open(*path, from, depth_);
  if (source == nullptr) from.fail("cannot find " + in_quotes(*path));
  return *source;
}

void StreamReader::run(const Source& source) {
  ++depth_;
  Statements statements(source);
  while (statements.next() && execute(statements)) {
  }
  --depth_;
}

bool StreamReader::execute(Statements& statements) {
  const Place place = statements.place();
  const std::string text(statements.text());
  const Words all = quoted_words(text);
  const std::string first(statements.fields()[0]);
  const bool names_file =
      std::ranges::count(std::array<std::string_view, 6>{"STREAM", "STRE", "OPEN", "READ", "SET", "IF"}, first) > 0;
  if (!names_file && rank_of(text)) {  // a line of a list of files
    run(open(text, place));
    return true;
  }
  if (first == "MASS") {
    parameters_->read_mass(statements.fields(), place);
    return true;
  }
  if (const bool topology = starts_topology_block(statements); topology || starts_parameter_block(statements)) {
    statements.put_back();
    read_block(statements, topology);
    return true;
  }

  Arguments arguments = all;
  bool certain = true;
  while (!arguments.empty() && upper_case(arguments[0]) == "IF") {
    if (arguments.size() < 5) place.fail("expected a comparison and a command after IF");
    const std::optional<bool> truth = holds(arguments.subspan(1, 3), place);
    arguments = arguments.subspan(upper_case(arguments[4]) == "THEN" ? 5 : 4);
    if (truth == false) {
      if (arguments.empty()) skip_branch(statements, true);
      return true;
    }
    certain = certain && truth.has_value();
  }
  return command(statements, arguments, certain);
}

bool StreamReader::command(Statements& statements, Arguments arguments, bool certain) {
  const Place place = statements.place();
  const std::string name = arguments.empty() ? "THEN" : upper_case(arguments[0]);
  const auto is = [&](std::string_view keyword) { return is_keyword(name, keyword); };
  constexpr std::array without_effect{"BOMLEV", "BOMBLEV", "WRNLEV", "PRNLEV", "IOFORMAT", "ECHO", "CLOSE", "LABEL"};
  if (std::ranges::any_of(without_effect, is)) return true;
  if (is("SET") && arguments.size() > 1) {
    const Arguments value = arguments.subspan(arguments.size() > 2 && arguments[2] == "=" ? 3 : 2);
    variables_[upper_case(arguments[1])] =
        certain ? substituted(fmt::format("{}", fmt::join(value, " ")), place) : std::nullopt;
    return true;
  }
  if (!certain) {
    place.fail("the outcome of this condition depends on a CHARMM session; set its variable in an earlier stream file");
  }
  if (is("RETURN") || is("STOP")) return false;
  if (is("READ")) {
    read_command(statements, arguments);
  } else if (is("OPEN")) {
    units_[std::string(value_of(arguments, "UNIT"))] = value_of(arguments, "NAME");
  } else if (is("STREAM") && arguments.size() > 1) {
    run(open(arguments[1], place));
  } else if (is("GOTO")) {
    skip_to_label(statements, upper_case(arguments.back()));
  } else if (is("ELSE")) {
    skip_branch(statements, false);
  } else if (!is("THEN") && !is("ENDIF") && !is("END")) {
    place.fail("not a command or section of CHARMM parameter files: " + in_quotes(statements.text()));
  }
  return true;
}

void StreamReader::read_command(Statements& statements, Arguments arguments) {
  const Place place = statements.place();
  const std::string kind = arguments.size() > 1 ? upper_case(arguments[1]) : "";
  const bool topology = is_keyword(kind, "RTF");
  if (!topology && !is_keyword(kind, "PARAMETER")) place.fail("only READ RTF and READ PARAMETER are supported");
  std::string name(value_of(arguments, "NAME"));
  if (const std::string_view unit = value_of(arguments, "UNIT"); name.empty() && !unit.empty() && unit != "5") {
    const auto opened = units_.find(unit);
    if (opened == units_.end()) place.fail(fmt::format("unit {} is not open", in_quotes(unit)));
    name = opened->second;
  }
  if (name.empty()) {
    read_block(statements, topology);
  } else {
    run(open(name, place));
  }
}

void StreamReader::read_block(Statements& statements, bool topology) {
  if (topology) {
    read_topology_block(statements, *parameters_);
  } else if (!read_parameter_block(statements, *parameters_, {++blocks_, unordered_})) {
    notes_->push_back(statements.place().text() + ": the parameters have no END; check that the file is not cut off");
  }
}

std::optional<std::string> StreamReader::substituted(std::string_view word, const Place& place) const {
  std::string result;
  while (!word.empty()) {
    const std::size_t mark = std::min(word.find_first_of("@?"), word.size());
    result += word.substr(0, mark);
    if (mark == word.size()) break;
    if (word[mark] == '?') return std::nullopt;
    word.remove_prefix(mark + 1);
    const bool asks_if_set = word.starts_with('?'), braced = word.starts_with('{');
    word.remove_prefix(asks_if_set || braced ? 1 : 0);
    const std::size_t end = std::min(word.find_first_of("}/.@ "), word.size());
    const auto variable = variables_.find(upper_case(word.substr(0, end)));
    word.remove_prefix(braced && end < word.size() ? end + 1 : end);
    if (variable != variables_.end() ? !variable->second : !asks_if_set) return std::nullopt;
    const std::string value = !asks_if_set ? *variable->second : variable != variables_.end() ? "1" : "0";
    includes_->spend(value.size(), place);
    result += value;
  }
  return result;
}

std::optional<bool> StreamReader::holds(Arguments condition, const Place& place) const {
  // A bare word on the left is the name of a variable.
  const bool bare = condition[0].find_first_of("@?") == std::string_view::npos && !parse_real(condition[0]);
  const std::optional<std::string> left = substituted(fmt::format("{}{}", bare ? "@" : "", condition[0]), place);
  const std::optional<std::string> right = substituted(condition[2], place);
  if (!left || !right) return std::nullopt;
  const std::optional<double> a = parse_real(*left), b = parse_real(*right);
  const std::partial_ordering order =
      a && b ? *a <=> *b : std::partial_ordering(upper_case(*left) <=> upper_case(*right));
  std::string relation = upper_case(condition[1]);
  std::erase(relation, '.');
  if (relation == "EQ") return std::is_eq(order);
  if (relation == "NE") return std::is_neq(order);
  if (relation == "GT") return std::is_gt(order);
  if (relation == "GE") return std::is_gteq(order);
  if (relation == "LT") return std::is_lt(order);
  if (relation == "LE") return std::is_lteq(order);
  place.fail("unknown comparison " + in_quotes(condition[1]));
}

}  // namespace tessera::charmm
