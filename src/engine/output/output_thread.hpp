// Writing files beside the step loop.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace tessera {

/// Runs jobs in order on one thread. Once one fails with an OutputError, the rest are dropped.
class OutputThread {
 public:
  /// A large job may hold values of all atoms, and a small one holds a few rows of text.
  enum class Size : std::uint8_t { small, large };

  OutputThread() : thread_([this] { work(); }) {}
  /// Finishes the jobs first.
  ~OutputThread();

  /// Blocks while three large jobs are unfinished, or thousands of small ones, if this is another of that size.
  void post(std::function<void()> job, Size size = Size::large);
  bool has_failed();
  /// Waits for all jobs, and throws what one of them threw.
  void drain();

 private:
  struct Job {
    std::function<void()> work;
    Size size;
  };

  void work();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> jobs_;  // the first is running
  std::exception_ptr failure_;
  bool closing_ = false;
  std::thread thread_;  // last, so that it starts when the rest exists
};

}  // namespace tessera
