#include "src/options/placeholders.hpp"

#include <fmt/core.h>

#include "src/options/value_types.hpp"

namespace tessera {
namespace {

constexpr std::size_t longest_name = std::string_view("replica:03").size();

bool names_column(std::string_view name) {
  return !name.empty() && name.size() <= 2 && name.front() != '0' &&
         name.find_first_not_of("0123456789") == std::string_view::npos;
}

}  // namespace

std::string fill_placeholders(std::string_view text, const PlaceholderValues& value_of) {
  std::string filled;
  while (!text.empty()) {
    const std::size_t end = text.front() == '{' ? text.substr(0, longest_name + 2).find('}') : std::string_view::npos;
    const std::string_view name = end == std::string_view::npos ? "" : text.substr(1, end - 1);
    const bool is_placeholder = names_column(name) || !replica_placeholder(name, 0).empty();
    filled += is_placeholder ? value_of(name) : std::string(1, text.front());
    text.remove_prefix(is_placeholder ? end + 1 : 1);
  }
  return filled;
}

bool has_placeholder(std::string_view text) {
  return fill_placeholders(text, [](std::string_view) { return ""; }) != text;
}

std::string replica_placeholder(std::string_view name, int replica) {
  if (folded(name) == "replica") return std::to_string(replica);
  return folded(name) == "replica:03" ? fmt::format("{:03}", replica) : "";
}

}  // namespace tessera
