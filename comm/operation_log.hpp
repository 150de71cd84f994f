// Counts what a rank asks of its device, its links and the other ranks, for `tessera bench`.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tessera {

enum class Operation : std::uint8_t {
  launch,            // a kernel, or a copy to the device
  transport_launch,  // a kernel by which a transport signals, awaits or sums
  stream_order,      // one stream waits for another
  wait,              // the host waits for the device
  collective,        // among the hosts of all ranks
  exchange           // among those of a few neighbours
};
/// By Operation.
inline constexpr std::array<std::string_view, 6> operation_names = {"launches", "transport_launches", "stream_orders",
                                                                    "waits",    "collectives",        "exchanges"};

/// What a rank sends in one round of messages between back-end memories.
struct RoundCounts {
  std::int64_t bytes = 0, messages = 0;
  std::int64_t network_bytes = 0, network_messages = 0;  // those of them that do not go by `p2p`
};

struct PhaseCounts {
  std::string phase;
  std::array<std::int64_t, operation_names.size()> operations{};
  std::vector<RoundCounts> rounds;
};

/// While a log lives, it counts the operations of its thread. Logs do not nest.
class OperationLog {
 public:
  /// While it lives, operations count towards this phase, or not at all if the name is empty. Others count as "other".
  class Phase {
   public:
    explicit Phase(std::string_view name);
    ~Phase();
    Phase(const Phase&) = delete;
    Phase& operator=(const Phase&) = delete;

   private:
    std::string_view outer_;
  };

  OperationLog();
  ~OperationLog();
  OperationLog(const OperationLog&) = delete;
  OperationLog& operator=(const OperationLog&) = delete;

  const std::vector<PhaseCounts>& phases() const { return phases_; }

  /// Without a log these do nothing.
  static void count(Operation operation);
  static void count(const RoundCounts& round);

 private:
  static PhaseCounts* present_phase();

  std::vector<PhaseCounts> phases_;
};

}  // namespace tessera
