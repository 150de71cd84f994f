#include "src/engine/runtime/file_lock.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <optional>
#include <system_error>
#include <utility>

#include "core/error.hpp"
#include "src/engine/runtime/lock_holder.hpp"
#include "src/formats/output/file.hpp"

namespace tessera {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

constexpr Seconds beat_interval = 1s;
/// A holder on another node counts as dead after this long without a heartbeat.
constexpr Seconds longest_silence = 20s;
/// The file's age counts towards that silence, but clocks differ, so the file is always watched for a few beats.
constexpr Seconds shortest_watch = 5s;
/// The ranks of a job that has just been killed may outlive their launcher by a moment.
constexpr Seconds patience = 2s;

/// A lock's file, open for one look or one write. Network file systems pass changes on when a file is opened or closed.
class OpenLock {
 public:
  OpenLock(const fs::path& path, int flags) : descriptor_(::open(path.c_str(), flags | O_CLOEXEC, 0666)) {}
  ~OpenLock() {
    if (is_open()) ::close(descriptor_);
  }
  OpenLock(const OpenLock&) = delete;
  OpenLock& operator=(const OpenLock&) = delete;

  bool is_open() const { return descriptor_ >= 0; }
  /// Nothing if it cannot be read.
  std::optional<std::string> read() const {
    std::string text(1024, '\0');
    const ssize_t count = ::pread(descriptor_, text.data(), text.size(), 0);
    return count < 0 ? std::nullopt : std::optional(text.substr(0, count));
  }
  bool write(const std::string& holder, std::int64_t beats) const {
    const std::string text = fmt::format("{}heartbeat {}\n", holder, beats);
    return ::pwrite(descriptor_, text.data(), text.size(), 0) == std::ssize(text);
  }

 private:
  int descriptor_;
};

[[noreturn]] void fail(const fs::path& path, int error) {
  throw InputError(fmt::format("cannot write {}: {}", path.string(), std::generic_category().message(error)));
}

}  // namespace

FileLock::FileLock(fs::path path) : path_(std::move(path)), holder_(LockHolder::this_process().text()) {
  while (!create()) {
    if (errno != EEXIST) fail(path_, errno);
    wait_for_holder();
  }
  heart_ = std::thread([this] { beat_until_released(); });
}

FileLock::~FileLock() {
  {
    const std::scoped_lock guard(mutex_);
    released_ = true;
  }
  release_.notify_all();
  heart_.join();
  if (renew(false)) ::unlink(path_.c_str());
}

/// On failure, errno has the cause.
bool FileLock::create() {
  const OpenLock file(path_, O_WRONLY | O_CREAT | O_EXCL);
  if (!file.is_open()) return false;
  if (file.write(holder_, beats_)) return true;
  ::unlink(path_.c_str());
  return false;
}

/// Returns once the file is gone. If two jobs take over at the same moment, one finds that out when it confirms.
void FileLock::wait_for_holder() const {
  std::error_code missing;
  const auto written = fs::last_write_time(path_, missing);
  const Seconds age = missing ? Seconds(0) : Seconds(fs::file_time_type::clock::now() - written);
  const Seconds watch = std::clamp(longest_silence - age, shortest_watch, longest_silence);
  const auto start = std::chrono::steady_clock::now();
  const auto look = [&] { return OpenLock(path_, O_RDONLY).read().value_or(""); };
  const std::string first = look();

  for (; fs::exists(fs::symlink_status(path_, missing)); std::this_thread::sleep_for(50ms)) {
    const std::string text = look();
    const std::optional<LockHolder> holder = LockHolder::parse(text);
    if (!holder && !text.empty()) {
      throw InputError(fmt::format("{} is in the way, and is not a lock; move it", path_.string()));
    }
    const auto life = holder ? holder->life() : LockHolder::Life::unknown;
    const Seconds waited = std::chrono::steady_clock::now() - start;
    const bool lives = life == LockHolder::Life::alive || (holder && text != first);
    if (life == LockHolder::Life::dead || (!lives && waited > watch)) {
      if (::unlink(path_.c_str()) != 0 && errno != ENOENT) fail(path_, errno);
      return;
    }
    if (lives && waited > patience) {
      throw InputError(fmt::format("another job is running with the same output: {} holds {}", holder->description(),
                                   path_.string()));
    }
  }
}

/// Whether the lock is still this job's. A file that somebody has deleted is made again, and one that cannot be read
/// just now proves nothing.
bool FileLock::renew(bool beat) {
  if (lost_) return false;
  const OpenLock file(path_, O_RDWR);
  if (!file.is_open()) {
    lost_ = errno == ENOENT && !create() && errno == EEXIST;
  } else if (const std::optional<std::string> text = file.read()) {
    lost_ = !text->starts_with(holder_);
    if (beat && !lost_) file.write(holder_, ++beats_);
  }
  return !lost_;
}

void FileLock::confirm() {
  const std::scoped_lock guard(mutex_);
  if (renew(false)) return;
  throw OutputError(fmt::format("another job has taken over {}, so this one writes no more", path_.string()));
}

void FileLock::beat_until_released() {
  std::unique_lock guard(mutex_);
  while (!release_.wait_for(guard, beat_interval, [&] { return released_; })) renew(true);
}

}  // namespace tessera
