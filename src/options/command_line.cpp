#include "src/options/command_line.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/program_options.hpp>
#include <cctype>
#include <sstream>

#include "core/error.hpp"
#include "src/formats/text.hpp"
#include "src/options/ini_file.hpp"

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
                        "an INI file of options; may be repeated, and later files win. Or an mdp, mdin or NAMD file");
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
