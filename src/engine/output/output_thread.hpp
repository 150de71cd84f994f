// Writing files beside the step loop.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace tessera {

/// Runs jobs in order on one thread. Once one fails with an OutputError, the rest are dropped.
class OutputThread {
 public:
  OutputThread() : thread_([this] { work(); }) {}
  /// Finishes the jobs first.
  ~OutputThread();

  /// Blocks while a few jobs are waiting, since each may hold all atoms.
  void post(std::function<void()> job);
  bool has_failed();
  /// Waits for all jobs, and throws what one of them threw.
  void drain();

 private:
  void work();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;  // the first is running
  std::exception_ptr failure_;
  bool closing_ = false;
  std::thread thread_;  // last, so that it starts when the rest exists
};

}  // namespace tessera
