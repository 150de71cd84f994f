#include "src/cli/final_structures.hpp"

#include <fmt/format.h>

#include "src/cli/groups/groups.hpp"
#include "src/engine/agreement.hpp"
#include "src/engine/final_structure.hpp"
#include "src/formats/output/structure.hpp"

namespace tessera {
namespace {

constexpr std::string_view option = "final-structure";

void check(const Options& options, const std::filesystem::path& file) {
  if (!names_structure_format(file)) {
    options.fail(option,
                 fmt::format("{} must end in one of {}", file.string(), fmt::join(structure_extensions(), " ")));
  }
  require_folder_of(options, option, file);
  if (std::error_code missing; std::filesystem::is_directory(file, missing)) {
    options.fail(option, fmt::format("{} is a folder", file.string()));
  }
  for (const Options::Entry& entry : options.entries()) {
    if (entry.option.name == option) continue;
    for (const std::string& value : entry.values) {
      if (std::error_code missing; !std::filesystem::equivalent(value, file, missing)) continue;
      options.fail(option,
                   fmt::format("{} is also given as {}; choose another name", file.string(), entry.option.name));
    }
  }
}

}  // namespace

FinalStructures::FinalStructures(Job& job)
    : job_(job), files_(job.options.texts(option).begin(), job.options.texts(option).end()) {
  on_root(job.world, [&] {
    for (const std::filesystem::path& file : files_) check(job.options, file);
  });
}

void FinalStructures::write(const Problem& problem) const {
  on_root(job_.world, [&] { write_final_structures(files_, job_.options.text("output") + ".chk", problem, job_.log); });
}

}  // namespace tessera
