#include <fmt/core.h>

#include "src/engine/output/energy_table.hpp"
#include "src/engine/output/trajectory.hpp"
#include "src/engine/run/commands.hpp"
#include "tests/engine/context/support.hpp"

namespace tessera {
namespace {

using namespace test;
using testing::ElementsAre;
using testing::HasSubstr;

/// The reporter of docs/library.md.
class VolumeTable final : public Reporter {
 public:
  explicit VolumeTable(std::int64_t interval) : Reporter(interval, ReportFile{"volume.csv", "the table of volumes"}) {}

  std::string header(const Problem& /*problem*/) const override { return "step,volume\n"; }

  void report(ReportedStep& now, Report& report) override {
    const double volume = now.simulation().geometry().cell.volume();
    report.texts.push_back({*file(), fmt::format("{},{}\n", now.step(), volume)});
  }
};

TEST(Library, TheExampleOfTheManualRuns) {
  Log log(false);
  Context context(test_world(), log, options_of("examples/peptide/run.ini"));
  context.minimize({.steps = 10, .tolerance = 100});

  std::vector<double> temperatures;
  context.add_reporter(make_callback_reporter(
      10, [&](ReportedStep& now) { temperatures.push_back(now.simulation().observe().temperature); }));
  context.step(20);

  const Snapshot branch_point = context.snapshot();
  context.set_temperature(350);
  context.step(20);
  const State hot = context.state();

  context.restore(branch_point);
  context.step(20);
  EXPECT_EQ(temperatures.size(), 8);
  EXPECT_GT(temperatures[4], temperatures[7]);
  EXPECT_EQ(hot.step, 40);
}

TEST(Reporters, AreCalledOnceAtEachOfTheirSteps) {
  Context context(test_world(), unheard(), options_of(in_water));
  std::vector<std::int64_t> steps;
  context.add_reporter(make_callback_reporter(7, [&](ReportedStep& now) { steps.push_back(now.step()); }));
  for (const int count : {7, 0, 3, 12}) context.step(count);
  EXPECT_THAT(steps, ElementsAre(0, 7, 14, 21));
}

/// Runs the command to `steps`, with a table of volumes besides its own files.
RunResult run_to(const std::string& prefix, const char* steps) {
  Job job(
      test_world(), unheard(),
      options_of(in_water, {{"output", prefix}, {"steps", steps}, {"energy-every", "10"}, {"trajectory-every", "20"}}));
  Reporters more;
  more.push_back(std::make_unique<VolumeTable>(5));
  return run_command(job, std::move(more));
}

TEST(Reporters, WriteTheSameFilesInAContextAsInARunThatResumes) {
  const ScratchFolder folder;
  const std::string run = on_all_ranks(folder, "run"), stepped = on_all_ranks(folder, "stepped");
  EXPECT_TRUE(run_to(run, "23").finished);
  if (test_world().is_root()) std::ofstream(run + ".volume.csv", std::ios::app) << "written after the checkpoint\n";
  EXPECT_EQ(run_to(run, "40").step, 40);
  {
    Context context(test_world(), unheard(), options_of(in_water, {{"output", stepped}}));
    context.add_reporter(make_energy_table(10));
    context.add_reporter(make_trajectory("dcd", 20));
    context.add_reporter(std::make_unique<VolumeTable>(5));
    context.step(40);
  }
  if (!test_world().is_root()) return;
  EXPECT_THAT(content_of(run + ".volume.csv"), testing::StartsWith("step,volume\n0,"));
  for (const char* extension : {".csv", ".dcd", ".volume.csv"}) {
    EXPECT_TRUE(content_of(run + extension) == content_of(stepped + extension)) << extension;
  }
}

TEST(Reporters, TakeNoFileThatExistsOrHasAnotherRole) {
  const ScratchFolder folder;
  const auto table = folder.write("a.csv", "precious");
  Context context(test_world(), unheard(), options_of(in_water, {{"output", on_all_ranks(folder, "a")}}));
  EXPECT_THAT(refusal([&] { context.add_reporter(make_energy_table(10)); }), HasSubstr("a.csv exists"));
  EXPECT_EQ(content_of(table), "precious");
  context.add_reporter(std::make_unique<VolumeTable>(5));
  EXPECT_THAT(refusal([&] { context.add_reporter(std::make_unique<VolumeTable>(7)); }), HasSubstr("a.volume.csv"));
}

}  // namespace
}  // namespace tessera
