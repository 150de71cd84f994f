#include "src/engine/ensemble/ladder.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/error.hpp"
#include "core/numeric/random.hpp"

namespace tessera {

Ladder::Ladder(int states) : rungs_(states) {
  for (int state = 0; state < states; ++state) rungs_[state].walker = state;
  note_ends();
}

int Ladder::state_of(int walker) const {
  return static_cast<int>(std::ranges::find(rungs_, walker, &Rung::walker) - rungs_.begin());
}

std::optional<int> Ladder::partner(int state, std::int64_t attempt) const {
  if (rungs_.size() == 2) return 1 - state;  // there is no odd pair to take turns with
  const int other = (state + attempt) % 2 == 1 ? state + 1 : state - 1;
  return other >= 0 && other < std::ssize(rungs_) ? std::optional(other) : std::nullopt;
}

void Ladder::decide(std::int64_t attempt, std::span<const SwapEnergies> energies, std::uint64_t seed,
                    std::int64_t step) {
  for (int pair = 0; pair + 1 < std::ssize(rungs_); ++pair) {
    if (partner(pair, attempt) != pair + 1) continue;
    Rung &lower = rungs_[pair], &upper = rungs_[pair + 1];
    const SwapEnergies &a = energies[lower.walker], &b = energies[upper.walker];
    const double cost = (a.offered - a.held) + (b.offered - b.held);
    ++lower.attempts;
    if (!(uniform<double>(random_words(seed, Purpose::exchange, step, pair).word[0]) < std::exp(-cost))) continue;
    ++lower.accepted;
    std::swap(lower.walker, upper.walker);
    std::swap(lower.round_trips, upper.round_trips);
    std::swap(lower.heading, upper.heading);
  }
  note_ends();
}

void Ladder::note_ends() {
  if (std::exchange(rungs_.front().heading, Heading::up) == Heading::down) ++rungs_.front().round_trips;
  if (rungs_.back().heading == Heading::up) rungs_.back().heading = Heading::down;
}

std::vector<double> Ladder::acceptance() const {
  std::vector<double> shares;
  for (const Rung& rung : std::span(rungs_).first(rungs_.size() - 1)) {
    shares.push_back(static_cast<double>(rung.accepted) /
                     static_cast<double>(std::max<std::int64_t>(rung.attempts, 1)));
  }
  return shares;
}

std::vector<std::int64_t> Ladder::round_trips() const {
  std::vector<std::int64_t> trips(rungs_.size());
  for (const Rung& rung : rungs_) trips.at(rung.walker) = rung.round_trips;
  return trips;
}

std::string Ladder::bytes() const {
  return {reinterpret_cast<const char*>(rungs_.data()), std::span(rungs_).size_bytes()};
}

void Ladder::restore(std::string_view bytes) {
  if (bytes.size() != std::span(rungs_).size_bytes()) throw InputError("the checkpoint has another number of states");
  std::memcpy(rungs_.data(), bytes.data(), bytes.size());
}

}  // namespace tessera
