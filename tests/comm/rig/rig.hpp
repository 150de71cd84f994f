// A transport with the means to work in its memory, and a channel whose every word is checked.
#pragma once

#include <cstdlib>
#include <functional>
#include <memory>
#include <ostream>
#include <span>
#include <string>
#include <vector>

#include "comm/memory/space.hpp"
#include "tests/comm/rig/jobs.hpp"
#include "tests/support/test_world.hpp"

namespace tessera::transport_test {

class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) { setenv(name, value.c_str(), 1); }
  ~ScopedVariable() { unsetenv(name_); }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;

 private:
  const char* name_;
};

struct Variant {
  std::string name;
  TransportKind kind;
  Memory memory;
  int ranks_per_node = 1024;
  bool staged = false;
};

inline void PrintTo(const Variant& variant, std::ostream* out) { *out << variant.name; }

const std::vector<Variant>& variants();

struct Rig {
  explicit Rig(const Variant& variant, const World& ranks = test_world());

  /// Waits for the stream.
  std::vector<std::int32_t> download(const std::byte* source, std::size_t words, Stream stream) const;

  const World& world;
  std::unique_ptr<comm::Space> space;
  std::unique_ptr<Runner> runner;
  std::unique_ptr<Transport> transport;
};

/// Counts the words that should have been found right, and those that were.
class Scorer {
 public:
  Scorer(Rig& rig, int lane);
  const World& world() const { return rig_.world; }
  Stream stream() const { return stream_; }
  Score* score() const { return reinterpret_cast<Score*>(score_.get()); }
  void run(const Job& job, int count) { rig_.runner->run(job, count, stream_); }
  void compare(const Job& comparison, int count);
  void compare(const std::int32_t* values, int count, int first, int end, int to) {
    compare(Compare{values, first, end, to, score()}, count);
  }
  /// Replays `work` if the transport allows that, and otherwise repeats it.
  void repeat(int times, const std::function<void()>& work);
  /// Waits for the stream.
  std::int64_t wrong_words() const;

 private:
  Rig& rig_;
  Stream stream_;
  comm::Block score_;
  std::int64_t compared_ = 0;
};

class CheckedChannel : public Scorer {
 public:
  using Words = std::function<int(int from, int to)>;

  explicit CheckedChannel(Rig& rig, int lane = 0) : Scorer(rig, lane), channel_(rig.transport->make_channel()) {}
  void plan(const Words& words);
  void start() {
    pack();
    channel_->start(stream());
  }
  void finish() { check(channel_->finish(stream())); }
  void round() {
    pack();
    check(channel_->exchange(stream()));
  }

 private:
  void pack();
  void check(Inbox inbox);

  std::unique_ptr<Channel> channel_;
  Words words_;
};

}  // namespace tessera::transport_test
