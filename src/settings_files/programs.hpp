// The programs whose settings files are read.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "src/settings_files/translator.hpp"

namespace tessera::settings_files {

std::span<const Program* const> programs();

/// The program that a file is for, told from its extension and content. Null for an INI file, or if in doubt.
const Program* program_of(const Source& source);

/// The program's table of keys, in Markdown.
std::string describe_keys(const Program& program);

/// Says whose key this is and which option stands for it. Empty unless it is a key that has such an option.
std::string describe_foreign_key(std::string_view name);

}  // namespace tessera::settings_files
