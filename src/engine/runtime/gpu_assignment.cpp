#include "src/engine/runtime/gpu_assignment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <map>
#include <stdexcept>
#include <utility>

namespace tessera {
namespace {

/// A bus ID, and a count that tells apart the MIG instances behind it.
using Gpu = std::pair<std::string, std::ptrdiff_t>;

Gpu gpu_at(const VisibleGpus& visible, int index) {
  return {visible[index], std::count(visible.begin(), visible.begin() + index, visible[index])};
}

const VisibleGpus& nearest_list(const std::vector<VisibleGpus>& ranks, std::size_t rank) {
  for (std::size_t distance = 0; distance < ranks.size(); ++distance) {
    if (distance <= rank && !ranks[rank - distance].empty()) return ranks[rank - distance];
    if (rank + distance < ranks.size() && !ranks[rank + distance].empty()) return ranks[rank + distance];
  }
  throw std::invalid_argument("no rank sees a GPU");
}

/// One link in a chain of moves: `rank` takes its GPU `index`, and so makes room for the move `cause`, if any.
struct Move {
  int rank, index, cause;
};

/// Places one more rank. It may take a GPU whose user moves on to another, and so on; of all such chains, this follows
/// the shortest that ends on a GPU with the fewest users.
void place_next(const std::vector<VisibleGpus>& ranks, std::vector<int>& choices) {
  const auto newcomer = static_cast<int>(choices.size());
  std::map<Gpu, std::vector<int>> users;
  for (int rank = 0; rank < newcomer; ++rank) users[gpu_at(ranks[rank], choices[rank])].push_back(rank);

  std::vector<Move> moves;  // one for each GPU within reach, in breadth-first order
  const auto target = [&](const Move& move) { return gpu_at(ranks[move.rank], move.index); };
  const auto add_moves_of = [&](int rank, int cause) {
    for (int index = 0; index < std::ssize(ranks[rank]); ++index) {
      if (std::ranges::count(moves, gpu_at(ranks[rank], index), target) == 0) moves.push_back({rank, index, cause});
    }
  };
  add_moves_of(newcomer, -1);
  int best = 0;
  for (int move = 0; move < std::ssize(moves); ++move) {
    const std::vector<int>& displaced = users[target(moves[move])];
    if (displaced.size() < users[target(moves[best])].size()) best = move;
    for (const int rank : displaced) add_moves_of(rank, move);
  }

  choices.emplace_back();
  for (int move = best; move >= 0; move = moves[move].cause) choices[moves[move].rank] = moves[move].index;
}

}  // namespace

std::vector<int> assign_gpus(const std::vector<VisibleGpus>& ranks) {
  std::vector<VisibleGpus> lists;
  std::vector<int> choices;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    lists.push_back(nearest_list(ranks, rank));
    place_next(lists, choices);
  }
  return choices;
}

std::vector<std::string> describe_gpu_use(const std::vector<VisibleGpus>& ranks, const std::vector<int>& choices) {
  std::map<Gpu, int> users;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    for (int index = 0; index < std::ssize(ranks[rank]); ++index) {
      users[gpu_at(ranks[rank], index)] += index == choices[rank] ? 1 : 0;
    }
  }
  std::vector<std::string> shared, idle, sentences;
  for (const auto& [gpu, count] : users) {
    if (count > 1) shared.push_back(fmt::format("{} by {} ranks", gpu.first, count));
    if (count == 0) idle.push_back(gpu.first);
  }
  if (!shared.empty()) sentences.push_back(fmt::format("Shared GPUs: {}", fmt::join(shared, ", ")));
  // A rank that cannot be asked may be using those that look idle.
  if (!idle.empty() && std::ranges::none_of(ranks, &VisibleGpus::empty)) {
    sentences.push_back(fmt::format("Idle GPUs: {}", fmt::join(idle, ", ")));
  }
  return sentences;
}

}  // namespace tessera
