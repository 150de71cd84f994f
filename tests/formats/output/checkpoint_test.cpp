#include "src/formats/output/checkpoint.hpp"

#include "src/formats/output/file.hpp"
#include "src/formats/source.hpp"
#include "tests/formats/support.hpp"

namespace tessera {
namespace {

class Checkpoint : public testing::Test {
 protected:
  void write(std::int64_t step) const {
    Sections sections;
    sections.put("step", step);
    sections.content["empty"] = "";
    write_checkpoint(path, sections, std::as_bytes(std::span(atoms)));
  }
  static std::int64_t step_of(const std::filesystem::path& file) {
    return CheckpointReader(file).sections().get<std::int64_t>("step");
  }

  test::ScratchFolder folder;
  std::filesystem::path path = folder.path() / "run.chk";
  std::vector<int> atoms = {10, 11, 12, 13};
};

TEST_F(Checkpoint, GivesBackSectionsAndAnyPartOfTheAtoms) {
  write(std::int64_t{1} << 40);
  EXPECT_TRUE(is_checkpoint(path));
  CheckpointReader reader(path);
  EXPECT_EQ(reader.sections().get<std::int64_t>("step"), std::int64_t{1} << 40);
  EXPECT_THROW(reader.sections().get<int>("step"), InputError);
  EXPECT_EQ(reader.atom_bytes(), 16);
  for (const int first : {2, 0}) {
    std::vector<int> part(2);
    reader.read_atoms(std::int64_t{4} * first, std::as_writable_bytes(std::span(part)));
    EXPECT_THAT(part, testing::ElementsAre(10 + first, 11 + first));
  }
}

TEST_F(Checkpoint, KeepsExactlyThePreviousOne) {
  for (int step = 0; step < 5; ++step) write(step);
  EXPECT_EQ(step_of(path), 4);
  EXPECT_EQ(step_of(previous_checkpoint(path)), 3);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 2);
}

TEST_F(Checkpoint, AFullDiskLeavesBothAsTheyWere) {
  write(1);
  write(2);
  std::filesystem::create_symlink("/dev/full", path.string() + ".new");
  EXPECT_THROW(write(3), OutputError);
  EXPECT_EQ(step_of(path), 2);
  EXPECT_EQ(step_of(previous_checkpoint(path)), 1);
}

TEST_F(Checkpoint, EveryChangedByteAndEveryCutIsNoticed) {
  write(1);
  const std::string sound = load_file(path).bytes;
  for (std::size_t at = 0; at < sound.size(); ++at) {
    std::string changed = sound;
    changed[at] ^= 0x10;
    EXPECT_THROW(CheckpointReader(folder.write("changed", changed)), DamagedCheckpoint) << at;
    EXPECT_THROW(CheckpointReader(folder.write("cut", sound.substr(0, at))), DamagedCheckpoint) << at;
  }
}

}  // namespace
}  // namespace tessera
