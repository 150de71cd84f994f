// A lock between jobs that holds across nodes.
//
// flock does not: under Lustre's localflock and NFS's local_lock it succeeds on every node at once. So the lock is a
// file that is created exclusively, names its holder, and ends in a count that the holder raises every second.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <string>
#include <thread>

namespace tessera {

class FileLock {
 public:
  /// Takes over from a holder that is dead, or whose count stands still. Throws InputError if the holder lives.
  explicit FileLock(std::filesystem::path path);
  /// Removes the file, unless it is now another job's.
  ~FileLock();

  /// Throws OutputError if another job has taken over, as it may while this one is suspended.
  void confirm();
  /// Whether another job had taken the lock over at the last heartbeat or `confirm`.
  bool is_lost() const { return lost_; }

 private:
  bool create();
  void wait_for_holder() const;
  bool renew(bool beat);
  void beat_until_released();

  std::filesystem::path path_;
  std::string holder_;
  std::int64_t beats_ = 0;
  std::atomic<bool> lost_ = false;
  bool released_ = false;
  std::mutex mutex_;
  std::condition_variable release_;
  std::thread heart_;
};

}  // namespace tessera
