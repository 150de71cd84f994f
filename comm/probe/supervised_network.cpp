#include "comm/probe/supervised_network.hpp"

#include <fmt/core.h>

#include <condition_variable>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "comm/mpi/watchdog.hpp"

namespace tessera::comm {
namespace {

using Clock = std::chrono::steady_clock;

/// The message of the exception that `work` throws, or an empty text.
template <class Work>
std::string failure_of(Work&& work) {
  try {
    work();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return {};
}

/// Runs `work` in a new thread, and returns its `failure_of`. If it takes too long, the result is absent, and the
/// thread is left to call `if_late` should the work ever end.
std::optional<std::string> call_within(std::chrono::milliseconds limit, Space& space, std::function<void()> work,
                                       std::function<void()> if_late = {}) {
  struct Outcome {
    std::mutex mutex;
    std::condition_variable ended;
    std::optional<std::string> failure;
    bool is_late = false;
  };
  const auto outcome = std::make_shared<Outcome>();
  std::thread thread([outcome, &space, work = std::move(work), if_late = std::move(if_late)] {
    std::string failure = failure_of([&] {
      space.attach_thread();
      work();
    });
    const std::lock_guard lock(outcome->mutex);
    outcome->failure = std::move(failure);
    outcome->ended.notify_one();
    if (outcome->is_late && if_late) if_late();
  });
  std::unique_lock lock(outcome->mutex);
  outcome->is_late = !outcome->ended.wait_for(lock, limit, [&] { return outcome->failure.has_value(); });
  if (outcome->is_late) {
    thread.detach();
    return std::nullopt;
  }
  lock.unlock();
  thread.join();
  return outcome->failure;
}

std::string no_answer(std::chrono::milliseconds limit) {
  return fmt::format("had no answer within {:g} s (TESSERA_PROBE_TIMEOUT)",
                     std::chrono::duration<double>(limit).count());
}

}  // namespace

template <class Work>
void SupervisedNetwork::call_directly(Work work) {
  calls_.fetch_add(1, std::memory_order_relaxed);
  const BlockingCall limited;  // the first message to a rank connects to it
  if (const std::string failure = failure_of(work); !failure.empty()) fail_job(failure);
}

class SupervisedNetwork::SupervisedExchange final : public Exchange {
 public:
  explicit SupervisedExchange(SupervisedNetwork& network)
      : network_(network), state_(std::make_shared<State>(State{network.library_->make_exchange()})) {}

  void start(std::span<const Message> sends, std::span<const Message> receives, Stream stream) override {
    if (!network_.on_trial_) return network_.call_directly([&] { state_->exchange->start(sends, receives, stream); });
    if (!network_.failure_.empty()) return;
    state_->sends.assign(sends.begin(), sends.end());
    state_->receives.assign(receives.begin(), receives.end());
    network_.call_on_trial([state = state_, stream] { state->exchange->start(state->sends, state->receives, stream); });
  }

  void finish(Stream stream) override {
    if (!network_.on_trial_) return network_.call_directly([&] { state_->exchange->finish(stream); });
    network_.call_on_trial([state = state_, stream] { state->exchange->finish(stream); });
  }

 private:
  struct State {
    std::unique_ptr<Exchange> exchange;
    std::vector<Message> sends{}, receives{};
  };

  SupervisedNetwork& network_;
  std::shared_ptr<State> state_;
};

SupervisedNetwork::SupervisedNetwork(std::unique_ptr<Network> library, Space& space,
                                     std::chrono::milliseconds trial_limit)
    : library_(std::move(library)), space_(space), trial_limit_(trial_limit) {}

SupervisedNetwork::~SupervisedNetwork() {
  watcher_ = {};
  const BlockingCall limited;  // disconnecting waits for the other ranks
  library_.reset();
}

void SupervisedNetwork::connect() {
  call_on_trial([library = library_] { library->connect(); });
}

std::unique_ptr<Exchange> SupervisedNetwork::make_exchange() { return std::make_unique<SupervisedExchange>(*this); }

void SupervisedNetwork::sum(std::span<std::int32_t> values, Stream stream) {
  if (!on_trial_) return call_directly([&] { library_->sum(values, stream); });
  call_on_trial([library = library_, values, stream] { library->sum(values, stream); });
}

void SupervisedNetwork::check_health() {
  if (const std::string failure = failure_of([&] { library_->check_health(); }); !failure.empty()) fail_job(failure);
}

void SupervisedNetwork::call_on_trial(std::function<void()> work) {
  if (!failure_.empty()) return;
  const std::optional<std::string> failure =
      call_within(trial_limit_, space_, std::move(work), [library = library_] { library->abandon(); });
  has_stuck_call_ = !failure;
  if (!failure) failure_ = no_answer(trial_limit_);
  if (failure && !failure->empty()) failure_ = "reports: " + *failure;
}

std::string SupervisedNetwork::wait_on_trial(Stream stream) {
  const Clock::time_point deadline = Clock::now() + trial_limit_;
  while (failure_.empty()) {
    const bool is_idle = space_.is_idle(stream);
    if (const std::string failure = failure_of([&] { library_->check_health(); }); !failure.empty()) {
      failure_ = "reports: " + failure;
    } else if (is_idle) {
      break;
    } else if (Clock::now() > deadline) {
      failure_ = no_answer(trial_limit_);
    }
    std::this_thread::yield();
  }
  return failure_;
}

void SupervisedNetwork::accept() {
  on_trial_ = false;
  watcher_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

void SupervisedNetwork::abandon() {
  // The library must not be torn down under a call. The thread of a stuck call does that itself, if it ever returns.
  if (!has_stuck_call_)
    has_stuck_call_ = !call_within(trial_limit_, space_, [library = library_] { library->abandon(); });
  if (!poll_until([this] { return space_.is_idle(space_.own_stream()); },
                  std::chrono::ceil<std::chrono::seconds>(trial_limit_))) {
    fail_job(fmt::format("{} failed its test and cannot be stopped; use transport mpi", describe()));
  }
}

/// Time is counted in polls and not by the clock, so suspending the whole job does not look like a stall.
void SupervisedNetwork::watch(const std::stop_token& stop) {
  constexpr std::chrono::milliseconds interval{200};
  constexpr std::chrono::seconds grace{4};  // a wait of the main thread may know more, so it gets to report first
  std::mutex unshared;
  std::unique_lock asleep(unshared);
  std::condition_variable_any alarm;
  std::uint64_t calls_seen = 0;
  std::chrono::milliseconds quiet{0};
  space_.attach_thread();
  while (!alarm.wait_for(asleep, stop, interval, [&] { return stop.stop_requested(); })) {
    check_health();
    const std::uint64_t calls = calls_.load(std::memory_order_relaxed);
    quiet = std::exchange(calls_seen, calls) == calls ? quiet + interval : std::chrono::milliseconds{0};
    if (quiet < wait_limit() + grace) continue;
    quiet = {};
    // Even this question may block, on a lock that the main thread holds inside the driver.
    const auto failure = call_within(trial_limit_, space_, [library = library_] {
      if (library->is_stalled()) fail_waiting_for(-1);
    });
    if (!failure) fail_waiting_for(-1);
    if (!failure->empty()) fail_job(*failure);
  }
}

}  // namespace tessera::comm
