// Options whose values are fields apart by commas, such as "name P, 1000, z".
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "src/options/options.hpp"

namespace tessera {

/// The type of such an option, which is repeatable. `form` is for the help.
ValueType field_list(std::string_view form);

/// Without the blanks around them.
std::vector<std::string_view> fields_of(std::string_view text);

/// Throws InputError, saying that `text` lacks that form.
[[noreturn]] void fail_form(std::string_view form, std::string_view text);

/// Calls `read` for each value of the option. An InputError from it gains the option's name and place.
void for_each_value(const Options& options, std::string_view name, const std::function<void(const std::string&)>& read);

}  // namespace tessera
