#include "src/engine/runtime/shared_input.hpp"

#include <fmt/core.h>

#include <new>
#include <stdexcept>
#include <string>

#include "core/error.hpp"
#include "src/engine/runtime/agreement.hpp"
#include "src/formats/read_once.hpp"

namespace tessera {
namespace {

/// The root broadcasts each question with its answer, and at the end an empty question. The other ranks pass over
/// what they have not asked for, so all stay in step however far each one's work gets.
class BroadcastRelay final : public InputRelay {
 public:
  explicit BroadcastRelay(const World& world) : world_(world) {}

  std::string answer(std::string_view question, const std::filesystem::path& path, const Read& read) override {
    const std::string wanted = fmt::format("{} of {}", question, path.string());
    if (world_.is_root()) {
      Entry entry{wanted, read()};
      if (!broadcast(entry)) throw std::bad_alloc();
      return std::move(entry.answer);
    }
    while (!has_ended_) {
      if (Entry entry; broadcast(entry) && entry.question == wanted) return std::move(entry.answer);
    }
    // If the root has failed to read it, the root's own error is the one that is reported.
    throw InputError(fmt::format(
        "{}: the first rank reads all input, and has not read this; give every rank the same options", path.string()));
  }

  void end() {
    while (!has_ended_) {
      Entry empty;
      broadcast(empty);
    }
  }

 private:
  struct Entry {
    std::string question, answer;
  };

  /// Returns whether an answer has reached all ranks, which it cannot if one of them lacks the memory.
  bool broadcast(Entry& entry) {
    world_.broadcast(entry.question);
    has_ended_ = entry.question.empty();
    if (has_ended_) return false;
    std::size_t size = entry.answer.size();
    world_.broadcast(std::span(&size, 1));
    bool fits = true;
    try {
      entry.answer.resize(size);
    } catch (const std::bad_alloc&) {
      fits = false;
    }
    if (world_.reduce(fits ? 1 : 0, Reduction::min) == 0) return false;
    world_.broadcast(std::span<char>(entry.answer));
    return true;
  }

  const World& world_;
  bool has_ended_ = false;
};

}  // namespace

void read_together(const World& world, const std::function<void()>& work) {
  if (world.size() == 1) return agree(world, work);
  agree(world, [&] {
    BroadcastRelay relay(world);
    try {
      work();
    } catch (const std::runtime_error&) {
      relay.end();
      throw;
    }
    relay.end();
  });
}

}  // namespace tessera
