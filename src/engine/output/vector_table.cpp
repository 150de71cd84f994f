#include "src/engine/output/vector_table.hpp"

#include <fmt/core.h>

namespace tessera {
namespace {

class VectorTable final : public Reporter {
 public:
  VectorTable(const std::string& name, std::int64_t interval)
      : Reporter(interval, ReportFile{name + ".csv", "the run's table of " + name}), name_(name) {}

  std::string header(const Problem& /*problem*/) const override { return "step,atom,x,y,z\n"; }

  void report(ReportedStep& now, Report& report) override {
    std::string rows;
    for (std::int64_t atom = 1; const Double3& exact : now.simulation().term_output(name_)) {
      const Float3 vector = vec_cast<float>(exact);
      rows += fmt::format("{},{},{},{},{}\n", now.step(), atom++, vector.x, vector.y, vector.z);
    }
    report.texts.push_back({*file(), std::move(rows)});
  }

 private:
  std::string name_;
};

}  // namespace

std::unique_ptr<Reporter> make_vector_table(const std::string& name, std::int64_t interval) {
  return std::make_unique<VectorTable>(name, interval);
}

}  // namespace tessera
