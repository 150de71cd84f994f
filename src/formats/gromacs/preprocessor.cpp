#include "src/formats/gromacs/preprocessor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "src/formats/read_once.hpp"

namespace tessera::gromacs {
namespace {

constexpr int max_macro_depth = 64;

bool in_word(char c) { return (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z') || c == '_'; }

/// Removes and returns the leading characters that are, or are not, part of a word.
std::string_view take_run(std::string_view& text, bool word) {
  const auto length = std::ranges::find(text, !word, in_word) - text.begin();
  const std::string_view run = text.substr(0, length);
  text.remove_prefix(length);
  return run;
}

std::string_view without_comment(std::string_view line) { return trimmed(line.substr(0, line.find(';'))); }

/// It says where input files are, so it counts on the process that reads them.
std::string environment(const char* name) {
  return read_once("value", name, [&]() -> std::string {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets variables meanwhile
    return value != nullptr ? value : "";
  });
}

/// The force fields of the first GROMACS on the PATH.
std::string installed_force_fields() {
  return read_once("force fields", "gmx", []() -> std::string {
    const char* path = std::getenv("PATH");  // NOLINT(concurrency-mt-unsafe): nothing sets variables meanwhile
    std::istringstream folders(path != nullptr ? path : "");
    for (std::string folder; std::getline(folders, folder, ':');) {
      for (const char* name : {"gmx", "gmx_mpi", "gmx_d", "gmx_mpi_d"}) {
        std::error_code missing;
        const std::filesystem::path program = std::filesystem::canonical(std::filesystem::path(folder) / name, missing);
        const std::filesystem::path top = program.parent_path().parent_path() / "share/gromacs/top";
        if (!missing && std::filesystem::is_directory(top, missing)) return top.string();
      }
    }
    return {};
  });
}

}  // namespace

std::vector<Define> parse_defines(const std::vector<std::string>& entries) {
  std::vector<Define> defines;
  for (const std::string_view entry : entries) {
    for (std::string_view define : entry.starts_with("-D") ? words(entry) : std::vector{entry}) {
      if (define.starts_with("-D")) define.remove_prefix(2);
      const std::string_view name = define.substr(0, define.find('='));
      if (words(name).size() != 1) Place{"define"}.fail("expected NAME or NAME=VALUE, found " + in_quotes(entry));
      const std::string_view value = define.substr(std::min(name.size() + 1, define.size()));
      defines.push_back({std::string(trimmed(name)), std::string(trimmed(value))});
    }
  }
  return defines;
}

Preprocessor::Preprocessor(const Source& top, const TopologyInput& input, Includes& includes,
                           std::vector<std::string>& notes)
    : includes_(&includes), notes_(&notes), search_path_(input.include_dirs), files_{{LineCursor(top), {}}} {
  includes.admit(top);
  search_path_.push_back(std::filesystem::path(top.name).parent_path());
  std::istringstream libraries(environment("GMXLIB"));
  for (std::string folder; std::getline(libraries, folder, ':');) search_path_.emplace_back(folder);
  if (const std::string data = environment("GMXDATA"); !data.empty()) search_path_.emplace_back(data + "/top");

  for (const Define& define : parse_defines(input.defines)) macros_[define.name].value = define.value;
}

bool Preprocessor::defined(std::string_view name) {
  if (!tested_.contains(name)) tested_.emplace(name);
  return macros_.contains(name);
}

bool Preprocessor::File::active() const {
  if (conditionals.empty()) return true;
  const Conditional& inner = conditionals.back();
  return inner.outer_active && inner.condition != inner.in_else;
}

bool Preprocessor::next() {
  while (!files_.empty()) {
    File& file = files_.back();
    if (!file.cursor.next()) {
      if (!file.conditionals.empty()) file.conditionals.back().place.fail("this conditional has no #endif");
      files_.pop_back();
      continue;
    }
    place_ = file.cursor.place();
    const std::string_view text = without_comment(join_continuations(file.cursor));
    if (text.starts_with('#')) {
      obey(trimmed(text.substr(1)));
    } else if (file.active()) {
      line_.clear();
      append_expanded(text, 0);
      if (!line().empty()) return true;
    }
  }
  return false;
}

std::string_view Preprocessor::join_continuations(LineCursor& cursor) {
  std::string_view piece = trimmed(cursor.current());
  if (!piece.ends_with('\\')) return piece;
  joined_.clear();
  bool in_comment = false;
  while (piece.ends_with('\\')) {
    joined_.append(piece).back() = ' ';
    in_comment = in_comment || piece.find(';') != std::string_view::npos;
    LineCursor ahead = cursor;
    if (!ahead.next() || trimmed(ahead.current()).starts_with('#')) return joined_;
    cursor = ahead;
    piece = trimmed(cursor.current());
    if (in_comment && !without_comment(piece).empty() && files_.back().active()) {
      notes_->push_back(cursor.text() + ": ignored, as by grompp, since the comment above ends in a backslash");
    }
  }
  return joined_.append(piece);
}

void Preprocessor::obey(std::string_view directive) {
  std::string_view rest = directive;
  const std::string_view name = take_run(rest, true);
  if (obey_conditional(name, rest) || !files_.back().active()) return;
  if (name == "include") {
    include(trimmed(rest));
  } else if (name == "define" || name == "undef") {
    const std::string macro(take_word(rest));
    if (macro.empty()) place_.fail(fmt::format("#{} needs a name", name));
    macros_.erase(macro);
    if (name == "define") macros_[macro].value = trimmed(rest);
  } else if (name == "error") {
    place_.fail("#error " + in_quotes(trimmed(rest)));
  } else {
    place_.fail("unknown directive " + in_quotes(fmt::format("#{}", directive)));
  }
}

bool Preprocessor::obey_conditional(std::string_view name, std::string_view argument) {
  std::vector<Conditional>& open = files_.back().conditionals;
  if (name == "ifdef" || name == "ifndef") {
    const std::string_view macro = take_word(argument);
    if (macro.empty()) place_.fail(fmt::format("#{} needs a name", name));
    open.push_back({place_, files_.back().active(), defined(macro) == (name == "ifdef")});
  } else if (name == "if" || name == "elif") {
    place_.fail(fmt::format("#{} is not part of the format; use #ifdef or #ifndef", name));
  } else if (name == "else") {
    if (open.empty() || open.back().in_else) place_.fail("#else without #ifdef");
    open.back().in_else = true;
  } else if (name == "endif") {
    if (open.empty()) place_.fail("#endif without #ifdef");
    open.pop_back();
  } else {
    return false;
  }
  return true;
}

void Preprocessor::include(std::string_view argument) {
  const std::size_t end = argument.find(argument.starts_with('<') ? '>' : '"', 1);
  if (end == std::string_view::npos || (argument[0] != '"' && argument[0] != '<')) {
    place_.fail("expected a file name in quotes after #include, found " + in_quotes(argument));
  }
  const std::string_view name = argument.substr(1, end - 1);
  const int depth = static_cast<int>(files_.size());
  const Source* source = includes_->open(std::filesystem::path(place_.file).parent_path() / name, place_, depth);
  for (const std::filesystem::path& folder : search_path_) {
    if (source == nullptr) source = includes_->open(folder / name, place_, depth);
  }
  if (const std::string folder = source == nullptr ? installed_force_fields() : ""; !folder.empty()) {
    source = includes_->open(std::filesystem::path(folder) / name, place_, depth);
    if (source != nullptr) notes_->push_back(fmt::format("{} is taken from beside the gmx on the PATH", source->name));
  }
  if (source == nullptr) {
    place_.fail(fmt::format("cannot find {}; name its folder with include-dir or GMXLIB, or put gmx on the PATH",
                            in_quotes(name)));
  }
  files_.push_back({LineCursor(*source), {}});
}

void Preprocessor::append_expanded(std::string_view text, int depth) {
  if (depth > max_macro_depth) place_.fail(fmt::format("macros are nested over {} deep", max_macro_depth));
  while (!text.empty()) {
    line_ += take_run(text, false);
    const std::string_view word = take_run(text, true);
    const auto found = parse_integer(word) ? macros_.end() : macros_.find(word);
    // A macro without a value is only a switch, and may share its name with a molecule or a type.
    if (found == macros_.end() || found->second.value.empty() || found->second.expanding) {
      line_ += word;
      continue;
    }
    Macro& macro = found->second;
    includes_->spend(macro.value.size(), place_);
    macro.expanding = true;
    append_expanded(macro.value, depth + 1);
    macro.expanding = false;
  }
}

}  // namespace tessera::gromacs
