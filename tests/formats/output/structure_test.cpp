#include "src/formats/output/structure.hpp"

#include "src/formats/input.hpp"
#include "src/formats/output/file.hpp"
#include "src/formats/source.hpp"
#include "tests/formats/support.hpp"

namespace tessera {
namespace {

using testing::HasSubstr;

const std::vector<System::Atom> atoms = {{.name = "LONGNAME"}};
const std::vector<System::Residue> residues = {{"RESIDUE", "SEGMENT", 1}};
const std::vector<int> molecules = {0};

TEST(Structure, NumbersWrapAndLargeValuesKeepToTheirColumns) {
  const test::ScratchFolder folder;
  std::vector<Double3> positions(100'002, {1, 2, 3});
  positions.back() = {-123.456, 1234.567, 0.5};
  const Cell cell = cell_from_lengths({4, 5, 6}, {80, 85, 70});
  for (const auto& [name, last_atom] : {
           std::pair{"a.pdb", "\nATOM      2 LONG RESI    2    -1234.5612345.67   5.000  1.00  0.00      SEGM"},
           std::pair{"a.gro", "\n    2RESIDLONGN    2-123.4561234.567   0.500\n"},
           std::pair{"a.rst7", "-1234.56000012345.670000   5.0000000\n"},
       }) {
    write_structure(folder.path() / name, {atoms, molecules, residues, positions, {}, cell});
    const std::string text = load_file(folder.path() / name).bytes;
    EXPECT_THAT(text.substr(text.size() - 200), HasSubstr(last_atom));
    const Coordinates read = read_coordinates(folder.path() / name);
    ASSERT_EQ(read.positions.size(), positions.size());
    EXPECT_LT(norm(read.positions.back() - positions.back()), 1e-9) << name;
    EXPECT_LT(norm(read.cell.value_or(Cell{})({1, 2, 3}) - cell({1, 2, 3})), 1e-4) << name;
  }
}

TEST(Structure, AFailureLeavesTheOldFileAndNothingElse) {
  const test::ScratchFolder folder;
  const auto path = folder.write("a.pdb", "old");
  const std::vector<Double3> positions = {{1e9, 0, 0}};
  EXPECT_THROW(write_structure(path, {atoms, molecules, {}, positions}), OutputError);
  EXPECT_EQ(load_file(path).bytes, "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

}  // namespace
}  // namespace tessera
