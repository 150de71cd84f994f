#include "comm/memory/space.hpp"

#include "comm/mpi/watchdog.hpp"

namespace tessera::comm {
namespace {

template <class Done>
void wait_until(Done done, const std::function<void()>& check) {
  // A kernel that times out knows which rank was late, so it gets to report first.
  constexpr std::chrono::seconds grace{2};
  const auto idle = [&] {
    if (done()) return true;
    check();
    keep_heartbeat();
    return false;
  };
  if (!poll_until(idle, wait_limit() + grace)) fail_waiting_for(-1);
}

}  // namespace

void wait_for(Space& space, Stream stream, const std::function<void()>& check) {
  wait_until([&] { return space.is_idle(stream); }, check);
}

void wait_for_event(Space& space, void* event, const std::function<void()>& check) {
  wait_until([&] { return space.has_happened(event); }, check);
}

}  // namespace tessera::comm
