#include "tests/comm/rig/rig.hpp"

namespace tessera::transport_test {
namespace {

class HostRunner final : public Runner {
 public:
  Stream stream(int /*lane*/) override { return nullptr; }
  void run(const Job& job, int count, Stream /*stream*/) override {
    std::visit(
        [&](const auto& body) {
          for (int i = 0; i < count; ++i) body(i);
        },
        job);
  }
  void replay(int times, Stream /*stream*/, const std::function<void()>& work) override {
    for (int i = 0; i < times; ++i) work();
  }
};

}  // namespace

const std::vector<Variant>& variants() {
  using enum TransportKind;
  static const std::vector<Variant> all = {
      {"host_mpi", mpi, Memory::host},       {"host_mpi_staged", mpi, Memory::host, 1024, true},
      {"host_p2p", p2p, Memory::host},       {"host_nodes", automatic, Memory::host, 2},
      {"device_mpi", mpi, Memory::device},   {"device_p2p", p2p, Memory::device},
      {"device_nccl", nccl, Memory::device}, {"device_nodes", automatic, Memory::device, 2},
  };
  return all;
}

Rig::Rig(const Variant& variant, const World& ranks) : world(ranks) {
  if (variant.memory == Memory::host) {
    space = comm::make_host_space();
    runner = std::make_unique<HostRunner>();
  } else {
    space = comm::make_device_space();
#ifdef TESSERA_CUDA
    runner = make_device_runner();
#endif
  }
  const ScopedVariable nodes("TESSERA_RANKS_PER_NODE", std::to_string(variant.ranks_per_node));
  const ScopedVariable staging("TESSERA_MPI_STAGING", variant.staged ? "1" : "0");
  transport = make_transport(world, variant.kind, variant.memory);
}

std::vector<std::int32_t> Rig::download(const std::byte* source, std::size_t words, Stream stream) const {
  std::vector<std::int32_t> values(words);
  transport->wait(stream);
  space->copy(reinterpret_cast<std::byte*>(values.data()), {source, words * sizeof(std::int32_t)}, stream);
  transport->wait(stream);
  return values;
}

Scorer::Scorer(Rig& rig, int lane)
    : rig_(rig), stream_(rig.runner->stream(lane)), score_(rig.space->allocate(sizeof(Score))) {
  const Score start{.round = 1000 * lane};
  rig.space->upload(score_.get(), std::as_bytes(std::span(&start, 1)));
}

void Scorer::compare(const Job& comparison, int count) {
  run(comparison, count);
  compared_ += count;
}

void Scorer::repeat(int times, const std::function<void()>& work) {
  const std::int64_t before = compared_;
  const auto counted = [&] {
    compared_ = before;
    work();
  };
  if (rig_.transport->recordable()) {
    rig_.runner->replay(times, stream_, counted);
  } else {
    HostRunner().replay(times, stream_, counted);
  }
  compared_ = before + times * (compared_ - before);
}

std::int64_t Scorer::wrong_words() const { return compared_ - rig_.download(score_.get(), 2, stream_)[1]; }

void CheckedChannel::plan(const Words& words) {
  std::vector<std::int64_t> send(world().size()), receive(world().size());
  for (int other = 0; other < world().size(); ++other) {
    send[other] = std::int64_t{4} * words(world().rank(), other);
    receive[other] = std::int64_t{4} * words(other, world().rank());
  }
  channel_->plan(send, receive);
  words_ = words;
}

void CheckedChannel::pack() {
  const int self = world().rank();
  run(NextRound{score()}, 1);
  std::byte* const* outboxes = channel_->outboxes();
  for (int to = 0; to < world().size(); ++to) run(Pack{outboxes, self, to, score()}, words_(self, to));
}

void CheckedChannel::check(Inbox inbox) {
  const int self = world().rank();
  for (int from = 0; from < world().size(); ++from) {
    compare(CompareMessage{inbox, from, self, score()}, words_(from, self));
  }
}

}  // namespace tessera::transport_test
