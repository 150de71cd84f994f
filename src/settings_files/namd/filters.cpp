#include "src/settings_files/namd/filters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace tessera::settings_files::namd {
namespace {

constexpr std::size_t most_bytes = std::size_t{64} << 20;

[[noreturn]] void refuse(std::string_view what) {
  throw InputError(
      fmt::format("exec {}: no programs are started. Only tr to lower case and sed with s/TEXT/TEXT/g are understood",
                  in_quotes(what)));
}

std::string substitute(std::string_view text, const std::string& command) {
  const std::size_t middle = command.find('/', 2), end = command.size() - 2;
  if (!command.starts_with("s/") || !command.ends_with("/g") || middle >= end || middle == 2) refuse(command);
  const std::string from = command.substr(2, middle - 2), to = command.substr(middle + 1, end - middle - 1);
  const bool is_pattern = from.find_first_of("\\.*[^") != std::string::npos || from.ends_with('$');
  if (is_pattern || to.find_first_of("\\&/") != std::string::npos) refuse(command);
  std::string result;
  for (std::size_t at = 0; (at = text.find(from)) != std::string_view::npos; text.remove_prefix(at + from.size())) {
    result.append(text.substr(0, at)).append(to);
    if (result.size() > most_bytes) throw InputError("exec sed: the result is larger than 64 MiB");
  }
  return result.append(text);
}

std::string run_sed(std::span<const std::string> arguments, std::string text, const ScriptFiles& files) {
  std::vector<std::string> commands;
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    if (arguments[k] == "-e" && k + 1 < arguments.size()) {
      commands.push_back(arguments[++k]);
    } else if (commands.empty()) {
      commands.push_back(arguments[k]);
    } else {
      text += files.read(arguments[k]).bytes;
    }
  }
  for (const std::string& command : commands) text = substitute(text, command);
  return text;
}

std::string run_filter(const std::vector<std::string>& words, std::string text, const ScriptFiles& files) {
  if (!words.empty() && words.front() == "sed") return run_sed(std::span(words).subspan(1), std::move(text), files);
  if (words != std::vector<std::string>{"tr", "[:upper:]", "[:lower:]"}) refuse(words.empty() ? "" : words.front());
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

}  // namespace

std::string run_filters(std::span<const std::string> words, ScriptFiles& files) {
  std::vector<std::vector<std::string>> filters(1);
  std::string text, output;
  for (std::size_t k = 0; k < words.size(); ++k) {
    if (words[k] == "|") {
      filters.emplace_back();
    } else if (words[k] == "<" && k + 1 < words.size()) {
      text = files.read(words[++k]).bytes;
    } else if (words[k] == ">" && k + 1 < words.size()) {
      output = words[++k];
    } else {
      filters.back().push_back(words[k]);
    }
  }
  for (const std::vector<std::string>& filter : filters) text = run_filter(filter, std::move(text), files);
  if (output.empty()) return text;
  files.write(output, std::move(text));
  return {};
}

}  // namespace tessera::settings_files::namd
