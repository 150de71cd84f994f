// Stepping all walkers of a rank side by side, and the exchanges between those of all ranks.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>

#include "src/engine/ensemble/walker.hpp"

namespace tessera {

class Walkers {
 public:
  /// Collective. Borrows the replicas, whose contexts must be made. Throws InputError if they cannot exchange.
  explicit Walkers(ReplicaSet& replicas);

  /// Call it for each local replica in order.
  Walker& add(Replica& replica, Reporters reporters, std::int64_t last_step);
  std::deque<Walker>& local() { return local_; }

  /// Zero without exchanges, and then the next two are null.
  std::int64_t exchange_every() const { return exchange_every_; }
  const ThermodynamicStates* states() const { return states_ ? &*states_ : nullptr; }
  Ladder* ladder() { return ladder_ ? &*ladder_ : nullptr; }

  /// Enqueues all steps up to `step`, and may return before they are done. Teams do not wait for each other.
  void advance_to(std::int64_t step);
  /// Calls `work` once for each local walker, perhaps on several threads.
  void for_each(const std::function<void(Walker&)>& work);
  /// Collective. Attempts the exchanges of this step, which all walkers have reached. If any walker of the job has
  /// failed, it does nothing and returns false.
  bool exchange(std::int64_t step);

 private:
  ReplicaSet& replicas_;
  std::int64_t exchange_every_;
  std::optional<ThermodynamicStates> states_;
  std::optional<Ladder> ladder_;
  std::deque<Walker> local_;
};

}  // namespace tessera
