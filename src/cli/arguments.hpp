// Reading options from the command line and INI files, and describing them.
#pragma once

#include <string>
#include <vector>

#include "src/cli/options.hpp"

namespace tessera {

struct Arguments {
  Options options;
  bool wants_help = false, wants_version = false;
};

/// `words` follow the command. Reads the INI files that they name. Throws InputError.
Arguments parse_arguments(const std::vector<OptionGroup>& groups, const std::vector<std::string>& words);

/// The options' part of --help.
std::string describe_options(const std::vector<OptionGroup>& groups);

}  // namespace tessera
