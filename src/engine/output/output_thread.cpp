#include "src/engine/output/output_thread.hpp"

#include <algorithm>
#include <utility>

#include "src/formats/output/file.hpp"

namespace tessera {

OutputThread::~OutputThread() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void OutputThread::post(std::function<void()> job, Size size) {
  const int most = size == Size::large ? 3 : 4096;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return std::ranges::count(jobs_, size, &Job::size) < most; });
  jobs_.push_back({std::move(job), size});
  changed_.notify_all();
}

bool OutputThread::has_failed() {
  const std::scoped_lock lock(mutex_);
  return failure_ != nullptr;
}

void OutputThread::drain() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return jobs_.empty(); });
  if (failure_) std::rethrow_exception(failure_);
}

void OutputThread::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return closing_ || !jobs_.empty(); });
    if (jobs_.empty()) return;
    std::function<void()> job = std::move(jobs_.front().work);
    std::exception_ptr failure = failure_;
    lock.unlock();
    try {
      if (!failure) job();
    } catch (const OutputError&) {
      failure = std::current_exception();
    }
    job = nullptr;
    lock.lock();
    failure_ = failure;
    jobs_.pop_front();
    changed_.notify_all();
  }
}

}  // namespace tessera
