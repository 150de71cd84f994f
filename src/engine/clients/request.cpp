#include "src/engine/clients/request.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "core/error.hpp"
#include "src/engine/setup/schedule.hpp"
#include "src/formats/text.hpp"
#include "src/options/value_types.hpp"

namespace tessera {
namespace {

constexpr std::size_t longest_name = 64;

bool is_plain(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '-'; }

/// These would make PREFIX.NAME.EXTENSION one of the run's own files.
bool is_reserved(std::string_view name) { return name == "chk" || name == "atoms"; }

std::vector<std::string> quoted_words(std::string_view text) {
  std::vector<std::string> found;
  for (text = trimmed(text); !text.empty(); text = trimmed(text)) {
    std::string& word = found.emplace_back();
    while (!text.empty() && std::isspace(static_cast<unsigned char>(text.front())) == 0) {
      const bool is_quote = text.front() == '"' || text.front() == '\'';
      const std::size_t last = is_quote ? text.find(text.front(), 1) : 0;
      if (last == std::string_view::npos) throw InputError(fmt::format("a quote is not closed in {}", in_quotes(text)));
      word += is_quote ? text.substr(1, last - 1) : text.substr(0, 1);
      text.remove_prefix(last + 1);
    }
  }
  return found;
}

void take_step(std::string_view key, std::string_view text, std::optional<double> dt, ClientRequest& request) {
  try {
    const std::string count = value::steps(0, most_steps).canonical(text, {});
    if (!dt && count.ends_with("ps")) {
      (key == "from" ? request.from_time : request.until_time) = count;
    } else {
      (key == "from" ? request.from : request.until) = parse_steps(count, dt.value_or(1));
    }
  } catch (const InputError&) {
    throw InputError(fmt::format("{}: expected the number of a step, or a time, found {}", key, in_quotes(text)));
  }
}

/// Returns false if the word is no setting.
bool take_setting(std::string_view word, std::optional<double> dt, ClientRequest& request) {
  const std::size_t equals = word.find('=');
  const std::string_view key = word.substr(0, equals), value = word.substr(equals + 1);
  if (equals == std::string_view::npos || !is_plain_name(key)) return false;
  if (key == "name") {
    if (!is_plain_name(value) || is_reserved(value)) {
      throw InputError(
          fmt::format("a name has up to {} letters, digits, '_' and '-', and is not chk or atoms; found {}",
                      longest_name, in_quotes(value)));
    }
    request.name = value;
  } else if (key == "from" || key == "until") {
    take_step(key, value, dt, request);
  } else if (key == "folder") {
    request.folder /= value;
  } else {
    throw InputError(fmt::format("expected name=, from=, until=, folder= or the library, found {}", in_quotes(word)));
  }
  return true;
}

}  // namespace

std::int64_t parse_steps(std::string_view text, double dt) {
  std::string count = value::steps(0, most_steps).canonical(text, {});
  if (count.ends_with("ps")) count = fmt::format("{:.0f}", value::parse_quantity(count, value::time) / dt);
  return std::stoll(value::integer(0, most_steps).canonical(count, {}));
}

ClientRequest parse_client_request(std::string_view text, std::optional<double> dt) {
  ClientRequest request;
  for (std::string& word : quoted_words(text)) {
    if (!request.words.empty() || !take_setting(word, dt, request)) request.words.push_back(std::move(word));
  }
  if (request.words.empty() || request.words.front().empty()) {
    throw InputError(fmt::format("{} names no library or built-in client", in_quotes(text)));
  }
  if (request.until <= request.from) throw InputError("until must be a later step than from");
  return request;
}

std::string quoted_word(std::string_view word) {
  if (!word.empty() && word.find_first_of(" \t\n\v\f\r'\"") == std::string_view::npos) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\"'\"'") : std::string(1, c);
  return quoted + '\'';
}

std::string ClientRequest::text() const {
  std::string all;
  if (!name.empty()) all += fmt::format("name={} ", name);
  if (from > 0) all += fmt::format("from={} ", from);
  if (until != never) all += fmt::format("until={} ", until);
  if (!from_time.empty()) all += fmt::format("from={} ", from_time);
  if (!until_time.empty()) all += fmt::format("until={} ", until_time);
  for (const std::string& word : words) all.append(quoted_word(word)).append(" ");
  all.pop_back();
  return all;
}

bool is_plain_name(std::string_view name) {
  return !name.empty() && name.size() <= longest_name && std::ranges::all_of(name, is_plain);
}

std::string default_client_name(const ClientRequest& request) {
  std::string name = std::filesystem::path(request.words.front()).filename().string();
  if (name.starts_with("lib")) name.erase(0, 3);
  name.erase(std::ranges::find_if_not(name, is_plain), name.end());
  return is_plain_name(name) && !is_reserved(name) ? name : "client";
}

}  // namespace tessera
