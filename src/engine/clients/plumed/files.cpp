#include "src/engine/clients/plumed/files.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <memory>

#include "core/error.hpp"
#include "src/engine/checkpoint/recorded_outputs.hpp"
#include "src/engine/runtime/existing_files.hpp"

namespace tessera {
namespace {

/// The first line, which in PLUMED's tables names the columns.
std::string heading_of(const std::string& path) {
  if (size_on_disk(path) == 0) return {};
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  std::array<char, 4096> line{};
  return file && gzgets(file.get(), line.data(), line.size()) != nullptr ? line.data() : "";
}

bool is_device(const std::string& path) {
  std::error_code missing;
  return std::filesystem::is_other(path, missing);
}

}  // namespace

PlumedFiles::PlumedFiles(FileRegistry& registry, const std::string& client, bool rehearses, const PlumedRecord& resumed)
    : registry_(registry), role_("an output of client " + client), rehearses_(rehearses) {
  if (!resumed.has_stepped) return;
  for (const auto& [path, content] : resumed.rewritten) rewritten_.insert(path);
  for (const auto& [path, mark] : resumed.growing) {
    const std::string heading = heading_of(path);
    if (heading.find(" sigma_") != std::string::npos && heading.find(" height ") != std::string::npos)
      hills_.insert(path);
  }
}

void PlumedFiles::finish_start(const std::string& script) {
  check();
  starting_ = false;
  for (const std::string& path : read_) {
    const std::string heading = heading_of(path);
    if (written_.contains(path) && heading.starts_with("#! FIELDS")) continue;  // it carries its own table on
    registry_.add_input(path, "an input of PLUMED");
    // The main file is part of the run's identity, under any name. A time series may be another walker's, and grow.
    if (path != script && size_on_disk(path) > 0 && !heading.starts_with("#! FIELDS time"))
      inputs_[path] = mark_of(path);
  }
  for (const std::string& path : written_) {
    if (registry_.keeps_client_files) {
      claim(path);
      if (rehearses_) refuse_file_of_a_run(path);
    } else {
      registry_.add_input(path, "a file that PLUMED keeps in a run");
    }
    if (rehearses_ && appended_.contains(path) && was_rewritten(path)) rewritten_.insert(path);
  }
}

void PlumedFiles::check_bias_was_read(const PlumedRecord& resumed) const {
  const auto is_state = [&](const std::string& path) {
    return written_.contains(path) ? !hills_.contains(path) : resumed.is_saved_state(path);
  };
  if (std::ranges::any_of(read_, is_state)) return;
  for (const std::string& path : hills_) {
    if (read_.contains(path)) continue;
    throw InputError(fmt::format(
        "it would go on without the bias in {}, since its GRID_RFILE or STATE_RFILE is from before this run; copy "
        "the GRID_WFILE or STATE_WFILE over that",
        path));
  }
}

void PlumedFiles::back_up_replaced(Log& log) const {
  for (const std::string& path : written_) {
    if (!appended_.contains(path) && !read_.contains(path)) move_to_backup(path, "is about to be begun anew", log);
  }
}

void PlumedFiles::check() const {
  if (refusal_) throw InputError(*refusal_);
}

void PlumedFiles::claim(const std::string& path) const {
  registry_.add_output(path, role_);
  registry_.lock(path);
}

std::map<std::string, ContentMark> PlumedFiles::mark_appended() const {
  std::map<std::string, ContentMark> marks;
  for (const std::string& path : appended_) {
    if (!rewritten_.contains(path)) marks[path] = mark_of(path);
  }
  return marks;
}

PlumedRecord PlumedFiles::record() const {
  PlumedRecord made{.has_stepped = !rehearses_, .inputs = inputs_};
  if (!registry_.keeps_client_files) return made;
  for (const std::string& path : rehearses_ ? appended_ : written_) {
    if (size_on_disk(path) > 0) OutputFile(path).sync();
    if (rewritten_.contains(path)) {
      made.rewritten[path] = read_start(path);
    } else {
      made.growing[path] = mark_of(path);
    }
  }
  return made;
}

void PlumedFiles::has_read(const std::string& path) {
  if (starting_) read_.insert(path);
}

bool PlumedFiles::may_write(const std::string& path, bool appends) {
  if (is_device(path)) return !rehearses_;
  if (starting_) written_.insert(path);
  if (starting_ && appends) appended_.insert(path);
  return appends ? may_touch(path) : may_replace(path);
}

bool PlumedFiles::may_rename(const std::string& path) { return may_replace(path); }

bool PlumedFiles::may_replace(const std::string& path) {
  if (!starting_ && !rehearses_ && written_.contains(path)) rewritten_.insert(path);
  // The restored state stays in place until PLUMED next rewrites it, which opens the file again.
  if (starting_ && rewritten_.contains(path)) return false;
  if (starting_ && hills_.contains(path)) {
    refusal_ = fmt::format("its input turns RESTART off for {}, so the run would go on without its bias", path);
  }
  return may_touch(path);
}

bool PlumedFiles::may_touch(const std::string& path) {
  if (rehearses_ || refusal_) return false;
  try {
    registry_.add_output(path, role_);
  } catch (const InputError& error) {
    refusal_ = error.what();
  }
  return !refusal_;
}

}  // namespace tessera
