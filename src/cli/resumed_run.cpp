#include "src/cli/resumed_run.hpp"

#include <optional>
#include <random>

#include "src/engine/output/prefix.hpp"
#include "src/formats/output/checkpoint.hpp"

namespace tessera {
namespace {

/// Those of the newest checkpoint that can be read. What is wrong with the others is reported when the run opens them.
std::optional<Sections> sections_to_resume(const std::filesystem::path& checkpoint) {
  for (const std::filesystem::path& path : {checkpoint, previous_checkpoint(checkpoint)}) {
    try {
      Sections sections = CheckpointReader(path).sections();
      if (sections.has(failed_start_section)) return std::nullopt;  // this command starts afresh
      return sections;
    } catch (const InputError&) {
      continue;
    }
  }
  return std::nullopt;
}

}  // namespace

bool inherit_settings(Job& job) {
  Options& options = job.options;
  std::optional<Sections> sections;
  if (job.world.is_root() && (options.command() == "run" || options.command() == "minimize")) {
    sections = sections_to_resume(options.text("output") + ".chk");
  }
  const auto saved = [&](const std::string& name) {
    std::string value = sections && sections->has("option." + name) ? sections->text("option." + name) : "";
    job.world.broadcast(value);
    return value;
  };

  std::string seed = saved("seed");
  const bool resumes = !seed.empty(), has_old_defaults = resumes && saved(defaults_setting).empty();
  if (resumes) options.set_resuming();
  if (!resumes && (options.command() == "run" || options.command() == "bench")) {
    std::random_device entropy;
    seed = std::to_string(std::uniform_int_distribution<std::int64_t>(0, (std::int64_t{1} << 53) - 1)(entropy));
    job.world.broadcast(seed);
  }
  if (!seed.empty() && options.text("seed") == "random")
    options.resolve("seed", seed, resumes ? "from the checkpoint" : "drawn at random");
  if (!has_old_defaults) return false;

  const std::string reason = "as when the run began";
  options.prefer("restraint-scaling", "all", reason);
  for (const auto* name :
       {"rigid-water", "temperature", "barostat", "pressure", "pressure-coupling", "barostat-every"}) {
    if (const std::string value = saved(name); !value.empty()) options.prefer(name, value, reason);
  }
  return true;
}

}  // namespace tessera
