// Puts time limits on a network library that has none, such as NCCL.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "comm/network.hpp"

namespace tessera::comm {

/// The network starts on trial: each call into the library runs in a thread that can be left behind, and a failure is
/// only noted. After `accept`, calls are direct and a failure ends the job.
///
/// The library's kernels wait for other ranks without a limit, and almost any CUDA call can block behind them: freeing,
/// uploading, loading a kernel, or launching into a full queue. So an accepted network is watched by a thread of its
/// own, which does not depend on where the rank's main thread is.
class SupervisedNetwork final : public Network {
 public:
  /// `library` reports failures by throwing std::runtime_error. The limit applies to each call and wait of the trial.
  SupervisedNetwork(std::unique_ptr<Network> library, Space& space, std::chrono::milliseconds trial_limit);
  ~SupervisedNetwork() override;
  SupervisedNetwork(const SupervisedNetwork&) = delete;
  SupervisedNetwork& operator=(const SupervisedNetwork&) = delete;

  void connect() override;
  std::unique_ptr<Exchange> make_exchange() override;
  void sum(std::span<std::int32_t> values, Stream stream) override;
  void check_health() override;
  bool recordable() const override { return library_->recordable(); }
  std::string describe() const override { return library_->describe(); }

  /// During the trial: waits for the stream, and returns this rank's first failure so far, or nothing.
  std::string wait_on_trial(Stream stream);
  void accept();
  /// Ends a failed trial, and stops the library's kernels. Ends the job if they go on blocking the space's own stream.
  void abandon() override;
  /// Whether a call never returned. It may yet use the buffers that it was given, so they must not be freed.
  bool has_stuck_call() const { return has_stuck_call_; }

 private:
  class SupervisedExchange;

  /// `work` must own all that it uses, other than back-end memory.
  void call_on_trial(std::function<void()> work);
  template <class Work>
  void call_directly(Work work);
  void watch(const std::stop_token& stop);

  std::shared_ptr<Network> library_;
  Space& space_;
  std::chrono::milliseconds trial_limit_;
  bool on_trial_ = true, has_stuck_call_ = false;
  std::string failure_;
  std::atomic<std::uint64_t> calls_ = 0;
  std::jthread watcher_;
};

}  // namespace tessera::comm
