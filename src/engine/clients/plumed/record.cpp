#include "src/engine/clients/plumed/record.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <sstream>

#include "core/error.hpp"
#include "src/engine/runtime/existing_files.hpp"

namespace tessera {
namespace {

/// Lines of a quoted name, a size, and the checksum of the last 4096 bytes. It does not say which files are rewritten.
PlumedRecord parse_older(std::istream& lines) {
  PlumedRecord record{.has_stepped = true};
  std::string path;
  for (ContentMark mark; lines >> std::quoted(path) >> mark.size >> mark.checksum;) {
    mark.from = std::max<std::int64_t>(mark.size - 4096, 0);
    if (!was_rewritten(path)) record.growing[path] = mark;
  }
  return record;
}

/// A PLUMED that continues a file starts with a new heading. Closing a compressed file adds a few bytes.
bool was_continued(const std::string& path, std::int64_t size) {
  constexpr std::int64_t closing_bytes = 32;
  if (path.ends_with(".gz")) return size_on_disk(path) > size + closing_bytes;
  return size > 0 && std::ifstream(path).seekg(size).get() == '#';
}

}  // namespace

std::string PlumedRecord::text() const {
  std::ostringstream lines;
  lines << "stepped " << has_stepped << '\n';
  for (const auto& [kind, files] : {std::pair("input ", &inputs), std::pair("growing ", &growing)}) {
    for (const auto& [path, mark] : *files) {
      lines << kind << std::quoted(path) << ' ' << mark.size << ' ' << mark.checksum << '\n';
    }
  }
  for (const auto& [path, content] : rewritten) {
    lines << "rewritten " << std::quoted(path) << ' ' << std::quoted(content) << '\n';
  }
  return lines.str();
}

PlumedRecord PlumedRecord::parse(const std::string& text) {
  std::istringstream lines(text);
  if (!text.starts_with("stepped ")) return parse_older(lines);
  PlumedRecord record;
  std::string kind, path;
  lines >> kind >> record.has_stepped;
  while (lines >> kind >> std::quoted(path)) {
    if (kind == "rewritten") {
      lines >> std::quoted(record.rewritten[path]);
    } else {
      ContentMark& mark = (kind == "input" ? record.inputs : record.growing)[path];
      lines >> mark.size >> mark.checksum;
    }
  }
  return record;
}

bool PlumedRecord::is_saved_state(const std::string& path) const {
  return std::ranges::any_of(rewritten, [&](const auto& state) {
    return size_on_disk(path) == std::ssize(state.second) && read_start(path) == state.second;
  });
}

void PlumedRecord::check_inputs() const {
  for (const auto& [path, mark] : inputs) {
    if (mark_of(path) == mark || is_saved_state(path)) continue;
    throw InputError(fmt::format(
        "its input {} has changed since the checkpoint was written; restore it, or choose another --output", path));
  }
}

void PlumedRecord::restore_outputs(bool finished, Log& log) const {
  for (const auto& [path, mark] : growing) {
    if (starts_as_marked(path, mark)) continue;
    const std::int64_t size = size_on_disk(path);
    throw InputError(fmt::format(
        "{} {} when the checkpoint was written; restore it, perhaps from a bck.* file of PLUMED's, and resume in the "
        "folder in which the run began",
        path,
        size < mark.size ? fmt::format("has {} bytes, but had {}", size, mark.size) : "no longer starts as it did"));
  }
  for (const auto& [path, mark] : growing) {
    if (size_on_disk(path) <= mark.size) continue;
    if (finished && was_continued(path, mark.size)) {
      const std::filesystem::path backup = backup_name(path);
      std::filesystem::copy_file(path, backup);
      log.warn(fmt::format("{} was continued after this run had finished, and is kept as {}", path, backup.string()));
    }
    OutputFile(path).cut_back(mark.size);
  }
  for (const auto& [path, content] : rewritten) {
    if (read_start(path) == content) continue;
    move_to_backup(path, "has changed since the checkpoint, which restores it", log);
    OutputFile(path).append(content);
  }
}

bool was_rewritten(const std::filesystem::path& path) {
  std::error_code missing;
  return std::filesystem::exists(path.parent_path() / ("bck.last." + path.filename().string()), missing);
}

}  // namespace tessera
