// Host memory. Shared blocks are anonymous files that peers open through /proc: unlike MPI's shared windows, one rank's
// can grow alone, /dev/shm does not limit them, and a crash leaves nothing behind.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

#include "comm/memory/space.hpp"
#include "comm/mpi/watchdog.hpp"
#include "comm/probe/pattern.hpp"

namespace tessera::comm {
namespace {

int checked(int result, const std::string& what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

class File {
 public:
  explicit File(int descriptor) : descriptor_(descriptor) {}
  ~File() { close(descriptor_); }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

struct FileHandle {
  pid_t process;
  int descriptor;
  dev_t device;
  ino_t inode;
  std::size_t bytes;
};
static_assert(sizeof(FileHandle) <= sizeof(Handle));

/// `kept_open` lives as long as the mapping. Only the owner needs that, and a node's worth of descriptors for every
/// window would pass the usual limit.
Block map_file(const File& file, std::size_t bytes, const std::shared_ptr<File>& kept_open = nullptr) {
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0);
  checked(data == MAP_FAILED ? -1 : 0, "cannot map shared memory");
  return {static_cast<std::byte*>(data), [kept_open, bytes](std::byte* mapped) { munmap(mapped, bytes); }};
}

class HostSpace final : public Space {
 public:
  Block allocate(std::size_t bytes) override { return {new std::byte[bytes], std::default_delete<std::byte[]>()}; }
  Block allocate_staging(std::size_t bytes) override { return allocate(bytes); }

  SharedBlock allocate_shared(std::size_t bytes) override {
    const std::string what = "cannot create shared memory";
    const auto file = std::make_shared<File>(checked(memfd_create("tessera", MFD_CLOEXEC), what));
    checked(ftruncate(file->descriptor(), static_cast<off_t>(bytes)), what);
    struct stat status {};
    checked(fstat(file->descriptor(), &status), what);
    const FileHandle handle{getpid(), file->descriptor(), status.st_dev, status.st_ino, bytes};
    SharedBlock shared{map_file(*file, bytes, file)};
    std::memcpy(shared.handle.data(), &handle, sizeof handle);
    return shared;
  }

  Block map(const Handle& handle) override {
    FileHandle theirs{};
    std::memcpy(&theirs, handle.data(), sizeof theirs);
    const std::string path = fmt::format("/proc/{}/fd/{}", theirs.process, theirs.descriptor);
    struct stat status {};
    checked(stat(path.c_str(), &status), path);
    if (status.st_dev != theirs.device || status.st_ino != theirs.inode) {
      throw std::runtime_error("the ranks are in different process namespaces");
    }
    return map_file(File(checked(open(path.c_str(), O_RDWR | O_CLOEXEC), path)), theirs.bytes);
  }

  void upload(std::byte* target, std::span<const std::byte> bytes) override { std::ranges::copy(bytes, target); }
  void copy(std::byte* target, std::span<const std::byte> bytes, Stream /*stream*/) override { upload(target, bytes); }

  void meet(const Meeting& meeting, Meet what, Stream /*stream*/) override {
    const std::span peers(meeting.peers, meeting.peer_count);
    if (what != Meet::await) {
      ++*meeting.round;
      for (const Peer& peer : peers) signal_peer(meeting, peer, *meeting.round);
    }
    if (what == Meet::signal) return;
    for (const Peer& peer : peers) {
      const auto signalled = [&] { return has_signalled(peer, *meeting.round); };
      if (!trial_limit_) {
        if (!poll_until(signalled)) fail_waiting_for(static_cast<int>(peer.rank));
      } else if (!late_rank_ && !poll_until(signalled, std::chrono::ceil<std::chrono::seconds>(*trial_limit_))) {
        late_rank_ = static_cast<int>(peer.rank);
      }
    }
  }

  void move(const Move& move, Stream /*stream*/) override { move(0, 1); }
  bool is_idle(Stream /*stream*/) override { return true; }
  void synchronize(Stream /*stream*/) override {}
  bool has_happened(void* /*event*/) override { return true; }
  void synchronize_event(void* /*event*/) override {}

  Stream own_stream() override { return nullptr; }
  void run(const Pattern& pattern, Stream /*stream*/) override { pattern(0, 1); }
  void set_trial_limit(std::optional<std::chrono::milliseconds> limit) override { trial_limit_ = limit; }
  std::optional<int> take_late_rank() override { return std::exchange(late_rank_, std::nullopt); }
  void attach_thread() override {}

  bool known_to_mpi() const override { return true; }
  std::string location() const override { return "host"; }
  bool has_atomics_on(const std::string& /*location*/) const override { return true; }

 private:
  std::optional<std::chrono::milliseconds> trial_limit_;
  std::optional<int> late_rank_;
};

}  // namespace

std::unique_ptr<Space> make_host_space() { return std::make_unique<HostSpace>(); }

}  // namespace tessera::comm
