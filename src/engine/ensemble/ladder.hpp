// Which walker holds which state, and the rule by which neighbours exchange them (Sugita and Okamoto, Chem. Phys. Lett.
// 314, 141, 1999). Even and odd pairs take turns, which carries walkers furthest (Lingenheil et al., Chem. Phys. Lett.
// 478, 80, 2009).
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tessera {

/// A walker's reduced energies, (U + pV) / kT, in the state that it holds and in that of its partner.
struct SwapEnergies {
  double held = 0, offered = 0;
};

/// Every rank keeps the same ladder. Walker k starts in state k.
class Ladder {
 public:
  explicit Ladder(int states);

  int walker_in(int state) const { return static_cast<int>(rungs_.at(state).walker); }
  int state_of(int walker) const;
  /// The state with which `state` may be exchanged in this attempt. Attempts count from one.
  std::optional<int> partner(int state, std::int64_t attempt) const;
  /// Accepts or rejects each pair of the attempt. `energies` are by walker.
  void decide(std::int64_t attempt, std::span<const SwapEnergies> energies, std::uint64_t seed, std::int64_t step);

  /// By pair of neighbours; zero for one that has had no attempt.
  std::vector<double> acceptance() const;
  /// By walker: how often it has gone from the first state to the last and back.
  std::vector<std::int64_t> round_trips() const;

  /// For checkpoints.
  std::string bytes() const;
  /// Throws InputError if the bytes are for another number of states.
  void restore(std::string_view bytes);

 private:
  enum class Heading : std::int64_t { unknown, up, down };

  /// A state, and the walker that is in it. Checkpoints store it as it lies in memory.
  struct Rung {
    std::int64_t attempts = 0, accepted = 0;  // with the next state
    std::int64_t walker = 0, round_trips = 0;
    Heading heading = Heading::unknown;
  };

  void note_ends();

  std::vector<Rung> rungs_;
};

}  // namespace tessera
