#include "src/engine/checkpoint/recorded_outputs.hpp"

#include <fmt/core.h>

#include <fstream>

#include "src/engine/runtime/existing_files.hpp"

namespace tessera {
namespace {

namespace fs = std::filesystem;

std::string size_section(const std::string& extension) { return "output.size." + extension; }
std::string mark_section(const std::string& extension) { return "output.mark." + extension; }

/// Empty unless there is a sound checkpoint.
Sections sections_of(const fs::path& path) {
  try {
    return CheckpointReader(path).sections();
  } catch (const InputError&) {
    return {};
  }
}

/// Older checkpoints hold only sizes.
bool starts_as_recorded(const fs::path& path, const Sections& checkpoint, const std::string& extension) {
  const std::string name = mark_section(extension);
  if (checkpoint.has(name)) return starts_as_marked(path, checkpoint.get<ContentMark>(name));
  // A table must at least end a row where it is to be cut.
  const std::int64_t size = recorded_size(checkpoint, extension);
  return size == 0 || extension != "csv" || std::ifstream(path).seekg(size - 1).get() == '\n';
}

}  // namespace

void refuse_file_of_a_run(const fs::path& path) {
  if (is_checkpoint(path)) {
    throw InputError(fmt::format("{} is a checkpoint; choose another name for the output", path.string()));
  }
  const fs::path place = place_of(path);
  const std::string name = place.filename();
  for (std::size_t dot = name.find('.', 1); dot != std::string::npos; dot = name.find('.', dot + 1)) {
    const std::string prefix = place.parent_path() / name.substr(0, dot), extension = name.substr(dot + 1);
    const Sections checkpoint = sections_of(prefix + ".chk");
    if (checkpoint.content.empty()) continue;
    if (checkpoint.has(size_section(extension)) || extension == "log" || extension == "lock" ||
        extension == "chk.prev") {
      throw InputError(fmt::format("{} belongs to the run of {}.chk; choose another name for the output", path.string(),
                                   name.substr(0, dot)));
    }
  }
}

void record_output(Sections& checkpoint, const std::string& extension, const ContentMark& mark) {
  record_size(checkpoint, extension, mark.size);
  checkpoint.put(mark_section(extension), mark);
}

void record_size(Sections& checkpoint, const std::string& extension, std::int64_t size) {
  checkpoint.put(size_section(extension), size);
}

std::vector<std::string> recorded_extensions(const Sections& checkpoint) {
  const std::string start = size_section("");
  std::vector<std::string> found;
  for (const auto& [name, size] : checkpoint.content) {
    if (name.starts_with(start)) found.push_back(name.substr(start.size()));
  }
  return found;
}

std::int64_t recorded_size(const Sections& checkpoint, const std::string& extension) {
  const std::string name = size_section(extension);
  return checkpoint.has(name) ? checkpoint.get<std::int64_t>(name) : 0;
}

void require_as_recorded(const fs::path& path, const Sections& checkpoint, const std::string& extension,
                         const fs::path& source) {
  const std::int64_t size = size_on_disk(path), recorded = recorded_size(checkpoint, extension);
  if (size >= recorded && starts_as_recorded(path, checkpoint, extension)) return;
  throw InputError(fmt::format(
      "{0} {1} when {2} was written; restore it, or choose another --output and give --coordinates {2}", path.string(),
      size < recorded ? fmt::format("has {} bytes, but had {}", size, recorded) : "no longer starts as it did",
      source.string()));
}

void refuse_unrecorded(const fs::path& path, const fs::path& checkpoint) {
  if (size_on_disk(path) == 0) return;
  throw InputError(fmt::format("{} exists, but there is no {} to resume from; move it or choose another --output",
                               path.string(), checkpoint.string()));
}

}  // namespace tessera
