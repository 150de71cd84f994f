// Every transport is a node of peers, which may be this rank alone, and a network for the other ranks.
#include "comm/transport.hpp"

#include <fmt/core.h>

#include <optional>

#include "comm/memory/space.hpp"
#include "comm/network.hpp"
#include "comm/node/node.hpp"
#include "comm/node/node_window.hpp"
#include "comm/node/peer_sum.hpp"
#include "comm/routed_channel.hpp"
#include "core/error.hpp"

namespace tessera {
namespace comm {
namespace {

class RoutedTransport final : public Transport {
 public:
  RoutedTransport(const World& world, TransportKind kind, Memory memory)
      : world_(world), space_(memory == Memory::host ? make_host_space() : make_device_space()), node_{world.rank()} {
    if (world.size() == 1) return;
    const Node node = find_node(world);
    ranks_per_node_ = regular_node_size(world, node);
    if (kind == TransportKind::p2p || kind == TransportKind::automatic) {
      attempt("p2p", kind, [&] { join_node(node, kind); });
    }
    if (spans_world(node_)) {
      peer_sum_.emplace(node_, *space_, traffic_);
      return;
    }
    if (memory == Memory::device && kind != TransportKind::mpi) {
      attempt("nccl", kind, [&] { network_ = make_nccl_network(world, *space_); });
    }
    if (!network_) network_ = make_mpi_network(world, *space_, memory);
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
      traffic_.bytes += static_cast<std::int64_t>(values.size_bytes()) * messages / ranks;
      traffic_.messages += messages;
    }
  }

  void wait(Stream stream) override {
    if (world_.size() == 1) {
      space_->synchronize(stream);
      return;
    }
    wait_for(*space_, stream, [this] {
      if (network_) network_->check_health();
    });
  }

  bool recordable() const override { return !network_; }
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

  void join_node(const Node& node, TransportKind kind) {
    if (kind == TransportKind::p2p && !spans_world(node)) throw Unavailable("the ranks are on several nodes");
    require_mappings(world_, node, *space_);
    node_ = node;
    maps_windows_ = has_peer_atomics(world_, node, *space_);
    if (!maps_windows_)
      remarks_ += "; no atomics between the GPUs, which need NVLink and must be visible to each other";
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
}  // namespace comm

std::unique_ptr<Transport> make_transport(const World& world, TransportKind kind, Memory memory) {
  if (kind == TransportKind::nccl && memory == Memory::host) {
    throw InputError("transport nccl needs the cuda back end; on the CPU use transport auto, p2p or mpi");
  }
  return std::make_unique<comm::RoutedTransport>(world, kind, memory);
}

}  // namespace tessera
