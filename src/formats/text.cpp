#include "src/formats/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/error.hpp"

namespace tessera {
namespace {

bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

template <class Number>
std::optional<Number> parse_whole(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || stop != text.data() + text.size()) return std::nullopt;
  return value;
}

[[noreturn]] void fail_expecting(const Place& place, std::string_view what, std::string_view field) {
  field = trimmed(field);
  place.fail(fmt::format("expected {}, found {}", what, field.empty() ? "nothing" : in_quotes(field)));
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view column(std::string_view line, std::size_t first, std::size_t width) {
  return trimmed(line.substr(std::min(first, line.size()), width));
}

std::string_view take_word(std::string_view& text) {
  const std::string_view::const_iterator first = std::ranges::find_if_not(text, is_blank);
  const std::string_view::const_iterator last = std::find_if(first, text.end(), is_blank);
  text = {last, text.end()};
  return {first, last};
}

std::vector<std::string_view> words(std::string_view text) {
  std::vector<std::string_view> found;
  for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) found.push_back(word);
  return found;
}

std::string upper_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'a' && c <= 'z') c = static_cast<char>(c - 'a' + 'A');
  }
  return result;
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 200;
  std::string shown(text.substr(0, longest));
  std::ranges::replace_if(
      shown, [](char c) { return c < ' ' || c > '~'; }, '?');
  return fmt::format("'{}{}'", shown, text.size() > longest ? "..." : "");
}

std::optional<double> parse_real(std::string_view text) {
  text = trimmed(text);
  std::optional<double> value = parse_whole<double>(text);
  if (const std::size_t exponent = value ? std::string_view::npos : text.find_first_of("Dd");
      exponent != std::string_view::npos) {
    value = parse_whole<double>(std::string(text).replace(exponent, 1, 1, 'e'));
  }
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<int> parse_integer(std::string_view text) { return parse_whole<int>(trimmed(text)); }

std::string Place::text() const { return line > 0 ? fmt::format("{}:{}", file, line) : std::string(file); }

void Place::fail(std::string_view cause) const { throw InputError(fmt::format("{}: {}", text(), cause)); }

double Place::real(std::string_view field, std::string_view what) const {
  if (const std::optional<double> value = parse_real(field)) return *value;
  fail_expecting(*this, what, field);
}

int Place::integer(std::string_view field, std::string_view what) const {
  if (const std::optional<int> value = parse_integer(field)) return *value;
  fail_expecting(*this, what, field);
}

Cell Place::cell(const Double3& lengths, const Double3& degrees) const {
  try {
    return cell_from_lengths(lengths, degrees);
  } catch (const InputError& error) {
    fail(error.what());
  }
}

bool LineCursor::next() {
  if (rest_.empty()) return false;
  current_ = {rest_.begin(), std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; })};
  rest_.remove_prefix(current_.size());
  const std::size_t end = rest_.starts_with("\r\r\n") ? 3 : rest_.starts_with("\r\n") ? 2 : 1;
  rest_.remove_prefix(std::min(end, rest_.size()));
  ++line;
  return true;
}

std::string_view LineCursor::require(std::string_view what) {
  if (!next()) fail(fmt::format("the file ends before {}", what));
  return current_;
}

}  // namespace tessera
