// Sends test patterns through channels, sums and windows, and says what went wrong.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "comm/memory/space.hpp"
#include "comm/node/node.hpp"

namespace tessera::comm {

/// All members but `fault` are collective. The ranks agree after each round, and once any has found a fault, the
/// remaining tests do nothing. They throw nothing for it, since channels and windows are not freed while unwinding.
class PatternCheck {
 public:
  /// Waits for the space's own stream. Returns what went wrong on this rank, as words to follow "rank 3", or nothing.
  using Wait = std::function<std::string()>;
  using Sum = std::function<void(std::span<std::int32_t>, Stream)>;

  PatternCheck(const World& world, Space& space, Wait wait);

  /// Exchanges `words` with each of `partners`, which are ascending and name this rank in turn.
  void test_channel(Channel& channel, std::span<const int> partners, std::int64_t words);
  void test_sum(const Sum& sum);
  /// The window must be new, and mapped by the ranks of the node.
  void test_atomics(Window& window, const Node& node);

  /// The same on all ranks, and empty if all was right.
  const std::string& fault() const { return fault_; }

 private:
  /// Waits, and agrees on the outcome. `describe` gets the sender of a wrong word.
  void conclude_round(const std::function<std::string(int)>& describe);
  int* wrong_sender() const { return reinterpret_cast<int*>(wrong_sender_.get()); }

  const World& world_;
  Space& space_;
  Wait wait_;
  Stream stream_;
  Block wrong_sender_;  // in staging memory, which back-end code writes to directly
  Block summands_;
  std::uint32_t round_ = 1;
  std::string fault_;
};

/// Collective. The distinct faults of all ranks, each after the lowest rank that has it. Empty if no rank has any.
std::string gather_faults(const World& world, const std::string& own);

}  // namespace tessera::comm
