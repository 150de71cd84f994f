#include "src/cli/arguments.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/program_options.hpp>
#include <cctype>
#include <sstream>

#include "core/error.hpp"
#include "src/formats/text.hpp"

namespace tessera {
namespace {

namespace po = boost::program_options;
using Words = ValueType::Words;

constexpr unsigned help_width = 100, least_help_column = 64;

std::string help_for(const Option& option) {
  std::string help(option.help);
  if (!option.type.choices.empty()) help += fmt::format(". One of: {}", fmt::join(option.type.choices, ", "));
  if (!option.fallback.empty() && option.type.words != Words::none) help += fmt::format(" [{}]", option.fallback);
  return help;
}

po::options_description describe(const std::vector<OptionGroup>& groups) {
  po::options_description all(help_width, least_help_column), general("General", help_width, least_help_column);
  general.add_options()("config,c", po::value<std::string>()->value_name("FILE"),
                        "an INI file of options; may be repeated, and later files win");
  general.add_options()("help,h", "show this help");
  general.add_options()("version", "show the version");
  all.add(general);
  for (const OptionGroup& group : groups) {
    po::options_description part(std::string(group.title), help_width, least_help_column);
    for (const Option& option : group.options) {
      const std::string name(option.name), help = help_for(option);
      if (option.type.words == Words::none) {
        part.add_options()(name.c_str(), help.c_str());
        continue;
      }
      auto* value = po::value<std::string>()->value_name(option.type.hint);
      part.add_options()(name.c_str(), option.type.words == Words::one ? value : value->multitoken(), help.c_str());
    }
    all.add(part);
  }
  return all;
}

bool is_quote(char c) { return c == '"' || c == '\''; }

/// Text that is pasted from a web page or a word processor has spaces that cannot be told from a blank, or cannot be
/// seen at all. Outside quotes, the first kind becomes a blank and the second is dropped.
std::string with_plain_blanks(std::string_view line) {
  constexpr std::string_view spaces[] = {"\u00A0", "\u1680", "\u2000", "\u2001", "\u2002", "\u2003",
                                         "\u2004", "\u2005", "\u2006", "\u2007", "\u2008", "\u2009",
                                         "\u200A", "\u202F", "\u205F", "\u3000"};
  constexpr std::string_view invisible[] = {"\u200B", "\u2060", "\uFEFF"};
  std::string plain;
  while (!line.empty()) {
    const auto comes_next = [&](std::string_view character) { return line.starts_with(character); };
    std::size_t length = 1;
    if (const auto* space = std::ranges::find_if(spaces, comes_next); space != std::end(spaces)) {
      length = space->size();
      plain += ' ';
    } else if (const auto* hidden = std::ranges::find_if(invisible, comes_next); hidden != std::end(invisible)) {
      length = hidden->size();
    } else {
      const bool opens = is_quote(line[0]) && plain.find_last_of(" \t=") + 1 == plain.size();
      if (const std::size_t end = opens ? line.find(line[0], 1) : 0; end != std::string_view::npos) length = end + 1;
      plain += line.substr(0, length);
    }
    line.remove_prefix(length);
  }
  return plain;
}

/// A comment starts with '#' or ';' outside quotes, at the start of the line or after a blank.
std::string_view without_comment(std::string_view line) {
  for (std::size_t at = 0; at < line.size(); ++at) {
    const bool starts_word = at == 0 || std::isspace(static_cast<unsigned char>(line[at - 1])) != 0;
    if (starts_word && (line[at] == '#' || line[at] == ';')) return line.substr(0, at);
    if (is_quote(line[at]) && (starts_word || line[at - 1] == '=')) {
      if (const std::size_t end = line.find(line[at], at + 1); end != std::string_view::npos) at = end;
    }
  }
  return line;
}

std::string_view without_quotes(std::string_view text) {
  const bool quoted = text.size() >= 2 && is_quote(text.front()) && text.find(text.front(), 1) == text.size() - 1;
  return quoted ? text.substr(1, text.size() - 2) : text;
}

/// Boost's INI parser reports no line numbers, and takes a '#' in a path for a comment.
void read_ini(const std::filesystem::path& path, int layer, Options& options) {
  constexpr std::size_t most_bytes = std::size_t{16} << 20;
  const Source source = load_file(path, most_bytes);
  for (LineCursor cursor(source); cursor.next();) {
    const std::string plain = with_plain_blanks(cursor.current());
    const std::string_view line = trimmed(without_comment(plain));
    if (line.empty() || (line.starts_with('[') && line.ends_with(']'))) continue;
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos) cursor.fail(fmt::format("expected NAME = VALUE, found {}", in_quotes(line)));
    options.set(folded(trimmed(line.substr(0, equals))), without_quotes(trimmed(line.substr(equals + 1))), layer,
                cursor.text(), path.parent_path());
  }
}

}  // namespace

Arguments parse_arguments(const std::vector<OptionGroup>& groups, const std::vector<std::string>& words) {
  Arguments arguments{Options(groups)};
  Options& options = arguments.options;
  const po::options_description description = describe(groups);
  std::vector<po::option> flags;
  try {
    constexpr int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    flags = po::command_line_parser(words).options(description).style(style).run().options;
  } catch (const po::unknown_option& error) {
    const std::string name = error.get_option_name();
    options.fail_unknown(std::string_view(name).substr(std::min(name.find_first_not_of('-'), name.size())), "");
  } catch (const po::error& error) {
    throw InputError(error.what());
  }

  int layer = 0;
  for (const po::option& flag : flags) {
    if (flag.string_key.empty()) {
      throw InputError(fmt::format("{} follows no option; an INI file needs -c", in_quotes(flag.value.at(0))));
    }
    arguments.wants_help |= flag.string_key == "help";
    arguments.wants_version |= flag.string_key == "version";
    if (flag.string_key == "config") read_ini(flag.value.at(0), layer++, options);
  }
  for (const po::option& flag : flags) {
    const auto entry = std::ranges::find(options.entries(), flag.string_key, [](auto& e) { return e.option.name; });
    if (entry == options.entries().end()) continue;
    std::vector<std::string> values = flag.value;
    if (entry->option.type.words == Words::none) values = {value::spelling(true)};
    if (entry->option.type.words == Words::joined) values = {fmt::format("{}", fmt::join(flag.value, " "))};
    for (const std::string& text : values) options.set(flag.string_key, text, layer, "");
  }
  return arguments;
}

std::string describe_options(const std::vector<OptionGroup>& groups) {
  std::ostringstream text;
  text << describe(groups);
  return text.str();
}

}  // namespace tessera
