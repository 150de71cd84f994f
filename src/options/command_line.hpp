// Reading options from the words of a command line, and describing them for --help.
#pragma once

#include <string>
#include <vector>

#include "src/options/options.hpp"

namespace tessera {

struct Arguments {
  Options options;
  bool wants_help = false, wants_version = false;
};

/// `words` are those after the command's name. The INI files that they name are read too. Throws InputError.
Arguments parse_arguments(const std::vector<OptionGroup>& groups, const std::vector<std::string>& words);

/// The options' part of --help.
std::string describe_options(const std::vector<OptionGroup>& groups);

}  // namespace tessera
