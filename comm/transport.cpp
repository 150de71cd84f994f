// Every transport is a node of peers, which may be this rank alone, and a network for the other ranks.
#include "comm/transport.hpp"

#include <fmt/core.h>

#include <optional>
#include <utility>

#include "comm/hardware.hpp"
#include "comm/memory/space.hpp"
#include "comm/network.hpp"
#include "comm/node/node.hpp"
#include "comm/node/node_window.hpp"
#include "comm/node/peer_sum.hpp"
#include "comm/operation_log.hpp"
#include "comm/probe/probes.hpp"
#include "comm/routed_channel.hpp"
#include "core/error.hpp"

namespace tessera {
namespace comm {
namespace {

class RoutedTransport final : public Transport {
 public:
  RoutedTransport(const World& world, TransportKind kind, Hardware hardware)
      : world_(world), space_(std::move(hardware.space)), node_{world.rank()} {
    if (world.size() == 1) return;
    const Node node = find_node(world);
    ranks_per_node_ = regular_node_size(world, node);
    const std::chrono::milliseconds limit = probe_limit(world);
    bool may_try_nccl = hardware.make_nccl && kind != TransportKind::mpi;
    const auto try_nccl = [&] {
      if (!std::exchange(may_try_nccl, false)) return;
      attempt("nccl", kind,
              [&] { network_ = probe_network(world, node_, *space_, hardware.make_nccl(world, *space_), limit); });
    };

    if (kind == TransportKind::p2p || kind == TransportKind::automatic) {
      const bool has_atomics = has_peer_atomics(world, node, *space_);
      if (!has_atomics)
        remarks_ += "; no atomics between the GPUs, which need NVLink and must be visible to each other";
      // CUDA guarantees the mailboxes' flags only between GPUs with native atomics, and no probe can prove them safe.
      if (!has_atomics && kind == TransportKind::automatic) try_nccl();
      if (!network_) attempt("p2p", kind, [&] { join_node(node, kind, has_atomics, limit); });
    }
    if (spans_world(node_)) {
      peer_sum_.emplace(node_, *space_, traffic_);
      return;
    }
    try_nccl();
    if (!network_) network_ = make_mpi_network(world, *space_, hardware.memory);
  }

  std::unique_ptr<Window> make_window() override {
    auto window = std::make_unique<NodeWindow>(maps_windows_ ? node_ : Node{node_.rank}, *space_);
    window->reserve(0);
    return window;
  }

  std::unique_ptr<Channel> make_channel() override {
    return std::make_unique<RoutedChannel>(node_, *space_, network_ ? network_->make_exchange() : nullptr, traffic_);
  }

  void sum(std::span<std::int32_t> values, Stream stream) override {
    if (values.empty()) return;
    if (peer_sum_) (*peer_sum_)(values, stream);
    if (network_) {
      network_->sum(values, stream);
      // The library does not tell, so this is what a ring sends.
      const std::int64_t ranks = world_.size(), messages = 2 * (ranks - 1);
      const std::int64_t bytes = static_cast<std::int64_t>(values.size_bytes()) * messages / ranks;
      OperationLog::count({bytes, messages, bytes, messages});
      traffic_.bytes += bytes;
      traffic_.messages += messages;
    }
  }

  void wait(Stream stream) override {
    if (world_.size() == 1) {
      space_->synchronize(stream);
      return;
    }
    wait_for(*space_, stream, [this] { check_health(); });
  }

  void wait_for_event(void* event) override {
    if (world_.size() == 1) {
      space_->synchronize_event(event);
      return;
    }
    comm::wait_for_event(*space_, event, [this] { check_health(); });
  }

  bool has_network() const override { return network_ != nullptr; }
  bool recordable() const override { return !network_ || network_->recordable(); }
  int ranks_per_node() const override { return ranks_per_node_; }
  Traffic traffic() const override { return traffic_; }

  std::string describe() const override {
    if (world_.size() == 1) return "none (one rank)";
    if (!network_) return "p2p" + remarks_;
    if (node_.peers.empty()) return network_->describe() + remarks_;
    return fmt::format("p2p within a node of {} ranks, {} between nodes{}", node_.peers.size() + 1,
                       network_->describe(), remarks_);
  }

 private:
  bool spans_world(const Node& node) const { return std::ssize(node.peers) + 1 == world_.size(); }

  void check_health() {
    if (network_) network_->check_health();
  }

  /// Only `auto` may do without.
  template <class Work>
  void attempt(const char* name, TransportKind kind, Work work) {
    try {
      work();
    } catch (const Unavailable& reason) {
      if (kind != TransportKind::automatic) {
        throw InputError(fmt::format("transport {} is not available: {}; use transport auto", name, reason.what()));
      }
      remarks_ += fmt::format("; no {}: {}", name, reason.what());
    }
  }

  void join_node(const Node& node, TransportKind kind, bool has_atomics, std::chrono::milliseconds limit) {
    if (kind == TransportKind::p2p && !spans_world(node)) throw Unavailable("the ranks are on several nodes");
    require_mappings(world_, node, *space_);
    probe_mailboxes(world_, node, *space_, has_atomics, limit);
    node_ = node;
    maps_windows_ = has_atomics;
  }

  const World& world_;
  std::unique_ptr<Space> space_;
  Node node_;
  int ranks_per_node_ = 1;
  bool maps_windows_ = false;
  Traffic traffic_;
  std::optional<PeerSum> peer_sum_;
  std::unique_ptr<Network> network_;
  std::string remarks_;
};

}  // namespace

Hardware real_hardware(Memory memory) {
  if (memory == Memory::host) return {memory, make_host_space(), nullptr};
  return {memory, make_device_space(), make_nccl_network};
}

std::unique_ptr<Transport> make_transport_on(const World& world, TransportKind kind, Hardware hardware) {
  return std::make_unique<RoutedTransport>(world, kind, std::move(hardware));
}

}  // namespace comm

std::unique_ptr<Transport> make_transport(const World& world, TransportKind kind, Memory memory) {
  if (kind == TransportKind::nccl && memory == Memory::host) {
    throw InputError("transport nccl needs the cuda back end; on the CPU use transport auto, p2p or mpi");
  }
  return comm::make_transport_on(world, kind, comm::real_hardware(memory));
}

}  // namespace tessera
