// Host memory and a stand-in for NCCL that misbehave on request.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include "comm/hardware.hpp"
#include "comm/probe/pattern.hpp"

namespace tessera::transport_test {

/// Each rank has its own, so a test chooses which ranks are struck.
struct Faults {
  bool damages_channels = false, damages_sums = false;  // in this rank's mailboxes
  bool loses_writes = false, loses_atomics = false;     // to its peers' memory
  bool lacks_atomics = false;

  std::function<void()> on_connect = [] {}, on_finish = [] {};  // may throw or block
  bool damages_messages = false;
  std::atomic<bool> link_is_down = false;  // the network reports an error
  std::atomic<bool> is_stalled = false;    // enqueued work does not end, until the network is abandoned
  std::atomic<bool> was_abandoned = false;
};

class FaultySpace final : public comm::Space {
 public:
  explicit FaultySpace(std::shared_ptr<Faults> faults) : faults_(std::move(faults)) {}

  comm::Block map(const comm::Handle& handle) override {
    constexpr std::size_t larger_than_any_mailbox = std::size_t{64} << 20;
    return faults_->loses_writes ? real_->allocate_shared(larger_than_any_mailbox).block : real_->map(handle);
  }
  void meet(const comm::Meeting& meeting, comm::Meet what, Stream stream) override {
    real_->meet(meeting, what, stream);
    if (meeting.outboxes != nullptr ? faults_->damages_channels : faults_->damages_sums) {
      const_cast<comm::Word*>(meeting.peers[0].here[*meeting.round % 2])[7] ^= 1U;
    }
  }
  void run(const comm::Pattern& pattern, Stream stream) override {
    comm::Pattern done = pattern;
    if (faults_->loses_atomics && pattern.kind == comm::Pattern::Kind::claim) --done.count;
    real_->run(done, stream);
  }
  bool is_idle(Stream /*stream*/) override { return !faults_->is_stalled; }
  bool has_happened(void* /*event*/) override { return !faults_->is_stalled; }
  bool has_atomics_on(const std::string& /*location*/) const override { return !faults_->lacks_atomics; }

  comm::Block allocate(std::size_t bytes) override { return real_->allocate(bytes); }
  comm::Block allocate_staging(std::size_t bytes) override { return real_->allocate_staging(bytes); }
  comm::SharedBlock allocate_shared(std::size_t bytes) override { return real_->allocate_shared(bytes); }
  void upload(std::byte* target, std::span<const std::byte> bytes) override { real_->upload(target, bytes); }
  void copy(std::byte* target, std::span<const std::byte> bytes, Stream on) override { real_->copy(target, bytes, on); }
  void move(const comm::Move& move, Stream stream) override { real_->move(move, stream); }
  void synchronize(Stream /*stream*/) override {}
  void synchronize_event(void* /*event*/) override {}
  Stream own_stream() override { return nullptr; }
  void set_trial_limit(std::optional<std::chrono::milliseconds> limit) override { real_->set_trial_limit(limit); }
  std::optional<int> take_late_rank() override { return real_->take_late_rank(); }
  void attach_thread() override {}
  bool known_to_mpi() const override { return true; }
  std::string location() const override { return real_->location(); }

 private:
  std::shared_ptr<Faults> faults_;
  std::unique_ptr<comm::Space> real_ = comm::make_host_space();
};

/// Moves its data by MPI. A fault strikes after the data has moved, so no MPI request is left unmatched.
class FaultyNetwork final : public comm::Network {
 public:
  FaultyNetwork(const World& world, std::shared_ptr<Faults> faults)
      : faults_(std::move(faults)), real_(comm::make_mpi_network(world, *space_, Memory::host)) {}

  void connect() override { faults_->on_connect(); }
  std::unique_ptr<comm::Exchange> make_exchange() override {
    return std::make_unique<FaultyExchange>(real_->make_exchange(), faults_);
  }
  void sum(std::span<std::int32_t> values, Stream stream) override { real_->sum(values, stream); }
  void check_health() override {
    if (faults_->link_is_down) throw std::runtime_error("the link is down");
  }
  bool is_stalled() override { return faults_->is_stalled; }
  void abandon() override {
    faults_->is_stalled = false;
    faults_->was_abandoned = true;
  }
  std::string describe() const override { return "stand-in"; }

 private:
  class FaultyExchange final : public comm::Exchange {
   public:
    FaultyExchange(std::unique_ptr<comm::Exchange> real, std::shared_ptr<Faults> faults)
        : real_(std::move(real)), faults_(std::move(faults)) {}
    void start(std::span<const comm::Message> sends, std::span<const comm::Message> receives, Stream on) override {
      receives_ = receives;
      real_->start(sends, receives, on);
    }
    void finish(Stream stream) override {
      real_->finish(stream);
      if (faults_->damages_messages) receives_.front().bytes.back() ^= std::byte{1};
      faults_->on_finish();
    }

   private:
    std::unique_ptr<comm::Exchange> real_;
    std::shared_ptr<Faults> faults_;
    std::span<const comm::Message> receives_;
  };

  std::shared_ptr<Faults> faults_;
  std::unique_ptr<comm::Space> space_ = comm::make_host_space();
  std::unique_ptr<comm::Network> real_;
};

inline std::unique_ptr<Transport> make_faulty_transport(const World& world, TransportKind kind,
                                                        const std::shared_ptr<Faults>& faults) {
  const auto make_network = [faults](const World& ranks, comm::Space& /*space*/) {
    return std::make_unique<FaultyNetwork>(ranks, faults);
  };
  return comm::make_transport_on(world, kind, {Memory::host, std::make_unique<FaultySpace>(faults), make_network});
}

}  // namespace tessera::transport_test
