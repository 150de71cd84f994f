#include "src/formats/output/trajectory.hpp"

#include <cstring>

#include "src/formats/output/file.hpp"
#include "src/formats/output/xtc_packing.hpp"
#include "src/formats/source.hpp"
#include "tests/formats/support.hpp"

namespace tessera {
namespace {

void write_frames(TrajectoryWriter& writer, std::int64_t interval, int first, int last) {
  for (int frame = first; frame < last; ++frame) {
    const std::vector<Float3> positions = {{1, 2, 3}, {4, 5, static_cast<float>(frame)}};
    writer.write({frame * interval, cell_from_lengths({3, 4, 5}, {90, 90, 60}), positions});
  }
  writer.sync();
}

TEST(Trajectory, CuttingBackAndAppendingGivesTheUndisturbedFileInEveryFormat) {
  const test::ScratchFolder folder;
  const TrajectoryShape shape{.atoms = 2, .interval = 10, .dt = 0.002, .has_cell = true};
  for (const std::string_view format : trajectory_formats()) {
    const auto whole = folder.path() / "whole", resumed = folder.path() / "resumed";
    auto writer = open_trajectory(format, whole, shape);
    writer->cut_back(0);
    write_frames(*writer, shape.interval, 0, 4);

    writer = open_trajectory(format, resumed, shape);
    writer->cut_back(0);
    write_frames(*writer, shape.interval, 0, 2);
    const std::int64_t size = writer->size();
    write_frames(*writer, shape.interval, 2, 7);
    writer.reset();
    std::filesystem::resize_file(resumed, std::filesystem::file_size(resumed) - 5);
    writer = open_trajectory(format, resumed, shape);
    writer->cut_back(size);
    write_frames(*writer, shape.interval, 2, 4);
    writer.reset();
    EXPECT_EQ(load_file(resumed).bytes, load_file(whole).bytes) << format;
  }
}

TEST(Netcdf, HeadersKeepTheLengthsThatEarlierCheckpointsCountOn) {
  const test::ScratchFolder folder;
  for (const auto& [has_cell, bytes] : {std::pair{true, 784}, {false, 448}}) {
    const auto writer = open_trajectory("nc", folder.path() / "a.nc", {22, 1, 0.002, has_cell});
    writer->cut_back(0);
    EXPECT_EQ(writer->size(), bytes);
    EXPECT_EQ(writer->changing_bytes(), bytes);
  }
}

template <class T>
T value_at(const std::string& bytes, std::size_t offset) {
  T value;
  std::memcpy(&value, bytes.substr(offset, sizeof value).data(), sizeof value);
  return value;
}

TEST(Dcd, HasAngstromsCosinesAndStepsThatSaturate) {
  const test::ScratchFolder folder;
  const std::int64_t interval = 1'500'000'000;
  const auto writer = open_trajectory("dcd", folder.path() / "a.dcd", {2, interval, 0.002, true});
  writer->cut_back(0);
  write_frames(*writer, interval, 0, 3);
  const std::string bytes = load_file(folder.path() / "a.dcd").bytes;
  EXPECT_EQ(value_at<std::int32_t>(bytes, 8), 3);
  EXPECT_EQ(value_at<std::int32_t>(bytes, 16), interval);
  EXPECT_EQ(value_at<std::int32_t>(bytes, 20), INT32_MAX);
  EXPECT_NEAR(value_at<float>(bytes, 44), 0.002 * 20.455, 1e-6);
  EXPECT_THAT((value_at<std::array<double, 6>>(bytes, 200)),
              testing::Pointwise(testing::DoubleNear(1e-9), {30.0, 0.5, 40.0, 0.0, 0.0, 50.0}));
  EXPECT_THAT((value_at<std::array<float, 2>>(bytes, 256)), testing::ElementsAre(10, 40));
}

TEST(Xtc, StepsWrapAt31BitsAndTimesGoOn) {
  const test::ScratchFolder folder;
  const std::int64_t interval = (std::int64_t{1} << 31) + 7;
  const auto writer = open_trajectory("xtc", folder.path() / "a.xtc", {2, interval, 0.5, true});
  writer->cut_back(0);
  write_frames(*writer, interval, 1, 2);
  const std::string step_and_time("\0\0\0\7\x4e\x80\0\0", 8);  // the float is 2^30
  EXPECT_EQ(load_file(folder.path() / "a.xtc").bytes.substr(8, 8), step_and_time);
}

TEST(Xtc, ComponentsGoOneByOneOnceTheySpan24Bits) {
  // 25 + 1 + 1 bits for each point. The first is followed by a set flag and the length code 00001, the second by a
  // clear flag.
  const std::vector<Int3> points = {{-1, 5, 5}, {0xffffff, 5, 5}};
  EXPECT_EQ(pack_points(points).bytes, std::string("\0\0\0\x10\xc0\0\0\0", 8));
}

TEST(Xtc, RefusesWhatItsIntegersCannotHold) {
  const test::ScratchFolder folder;
  const auto writer = open_trajectory("xtc", folder.path() / "a.xtc", {10, 1, 0.002, false});
  EXPECT_THROW(writer->write({0, {}, std::vector<Float3>(10, {3e6, 0, 0})}), OutputError);
  EXPECT_EQ(writer->size(), 0);
}

}  // namespace
}  // namespace tessera
