#include "src/engine/run/final_structures.hpp"

#include <fmt/format.h>

#include "src/engine/checkpoint/resumption.hpp"
#include "src/engine/output/final_structure.hpp"
#include "src/engine/run/claims.hpp"
#include "src/engine/runtime/agreement.hpp"
#include "src/formats/output/structure.hpp"

namespace tessera {
namespace {

constexpr std::string_view option = "final-structure";

void check(Job& job, const std::filesystem::path& file) {
  if (!names_structure_format(file)) {
    job.options.fail(option,
                     fmt::format("{} must end in one of {}", file.string(), fmt::join(structure_extensions(), " ")));
  }
  claim_named_output(job, option, file);
}

}  // namespace

FinalStructures::FinalStructures(Job& job)
    : job_(job), files_(job.options.texts(option).begin(), job.options.texts(option).end()) {
  on_root(job.world, [&] {
    for (const std::filesystem::path& file : files_) check(job, file);
  });
}

void FinalStructures::write(const RunSettings& settings, const Problem& problem) const {
  if (files_.empty()) return;
  on_root(job_.world, [&] {
    job_.files.confirm_locks();
    Log unheard(false);  // the run has already said so if it went back to the previous checkpoint
    const auto checkpoint = open_newest_checkpoint(settings.file("chk"), unheard);
    if (!checkpoint) throw OutputError(settings.file("chk").string() + " has gone, so there is no final structure");
    write(*checkpoint, settings, problem);
  });
}

void FinalStructures::write(CheckpointReader& checkpoint, const RunSettings& settings, const Problem& problem) const {
  require_same_run(checkpoint, settings.identity);
  write_final_structures(files_, checkpoint, settings, problem, job_.log);
}

}  // namespace tessera
