#include "src/engine/ensemble/walkers.hpp"

#include <bit>

namespace tessera {

Walkers::Walkers(ReplicaSet& replicas)
    : replicas_(replicas), exchange_every_(replicas.job().options.integer("exchange-every")) {
  if (exchange_every_ == 0) return;
  states_.emplace(replicas);
  ladder_.emplace(replicas.count());
}

Walker& Walkers::add(Replica& replica, Reporters reporters, std::int64_t last_step) {
  return local_.emplace_back(replica, std::move(reporters), last_step);
}

void Walkers::advance_to(std::int64_t step) {
  replicas_.take_turns([&](int index) { return local_[index].take_turn(step); });
}

void Walkers::for_each(const std::function<void(Walker&)>& work) {
  replicas_.take_turns([&](int index) {
    work(local_[index]);
    return false;
  });
}

// Each stage is enqueued for all walkers before the next waits for any, so the device runs them side by side.
bool Walkers::exchange(std::int64_t step) {
  const std::int64_t attempt = step / exchange_every_;
  for_each([](Walker& walker) { walker.finish_steps(); });
  replicas_.take_turns([&](int index) {
    const std::optional<int> partner = ladder_->partner(local_[index].state(), attempt);
    return partner && local_[index].weigh_offer(*states_, *partner);
  });

  std::vector<SwapEnergies> energies(replicas_.count());
  // Only one rank has each energy, so the sum of their bits hands them round unchanged.
  std::vector<std::int64_t> words(2 * energies.size() + 1);
  for (const Walker& walker : local_) {
    if (!replicas_.team().is_root()) break;
    const std::size_t number = walker.replica().number;
    words[2 * number] = std::bit_cast<std::int64_t>(walker.energies().held);
    words[2 * number + 1] = std::bit_cast<std::int64_t>(walker.energies().offered);
    words.back() += walker.is_running() ? 0 : 1;
  }
  replicas_.world().reduce(words, Reduction::sum);
  if (words.back() > 0) return false;
  for (std::size_t number = 0; number < energies.size(); ++number) {
    energies[number] = {std::bit_cast<double>(words[2 * number]), std::bit_cast<double>(words[2 * number + 1])};
  }

  ladder_->decide(attempt, energies, states_->seed(), step);
  for_each([&](Walker& walker) {
    const int state = ladder_->state_of(walker.replica().number);
    if (state != walker.state()) walker.move_to(*states_, state);
  });
  return true;
}

}  // namespace tessera
