// The marks by which one value of an option differs between replicas: {replica}, {replica:03}, and {1} to {99}.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace tessera {

/// Gives the text for a placeholder, whose name is what stands between its braces. It may throw InputError.
using PlaceholderValues = std::function<std::string(std::string_view name)>;

/// Replaces each placeholder once, so the values may hold braces. Other text in braces stays.
std::string fill_placeholders(std::string_view text, const PlaceholderValues& value_of);

bool has_placeholder(std::string_view text);

/// The text for {replica} or {replica:03}, and nothing for a column of the table.
std::string replica_placeholder(std::string_view name, int replica);

}  // namespace tessera
