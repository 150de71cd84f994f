#include "src/engine/output/client_files.hpp"

#include "src/engine/clients/force_server.hpp"

namespace tessera {
namespace {

class ClientFiles final : public Reporter {
 public:
  ClientFiles() : Reporter(0) {}

  bool is_due(const ReportedStep& now) const override { return now.problem().clients != nullptr; }

  void report(ReportedStep& now, Report& report) override {
    for (auto& [extension, bytes] : now.simulation().server()->take_output()) {
      report.texts.push_back({client_file(extension), std::move(bytes)});
    }
  }
};

}  // namespace

std::unique_ptr<Reporter> make_client_files() { return std::make_unique<ClientFiles>(); }

}  // namespace tessera
