// PDB, CRD and NAMD's restart files.
#include <algorithm>
#include <bit>

#include "src/formats/input.hpp"
#include "tests/formats/support.hpp"

namespace tessera {
namespace {

using test::refusal, test::replaced;
using testing::ElementsAre, testing::HasSubstr;

MATCHER_P(IsNear, expected, "") { return norm(arg - expected) < 1e-9; }

Coordinates read(std::string_view bytes) { return read_coordinates(test::ScratchFolder().write("file", bytes)); }

std::string fault(std::string_view bytes) {
  return refusal([&] { read(bytes); });
}

constexpr std::string_view pdb = R"(REMARK serial numbers as programs write them past 99999
CRYST1   40.000   50.000   60.000  90.00  90.00  60.00 P 1           1
MODEL        1
ATOM  186a0  N   MET A2710      10.000-200.500   3.000  1.00  0.00      PROA
ATOM  A0001 HD21AMET AA000       1.000   2.000   3.000  0.60
ATOM  A0002 HD21BMET AA000       7.000   7.000   7.000  0.40
TER
HETATM*****  OH2 TIP3W****    -100.000-100.0001000.000
ATOM 100003  H1  TIP3W10000      4.000   5.000   6.000
ENDMDL
MODEL        2
ATOM      1  N   MET A   1       0.000   0.000   0.000
CONECT*****186a0)";

TEST(Pdb, IgnoresSerialsAndTakesTheFirstModelAndLocation) {
  for (const std::string& text : {std::string(pdb), replaced(pdb, "\n", " \r\n")}) {
    const Coordinates found = read(text);
    EXPECT_THAT(found.names, ElementsAre("N", "HD21", "OH2", "H1"));
    EXPECT_THAT(found.positions, ElementsAre(IsNear(Double3{1, -20.05, 0.3}), IsNear(Double3{0.1, 0.2, 0.3}),
                                             IsNear(Double3{-10, -10, 100}), IsNear(Double3{0.4, 0.5, 0.6})));
    EXPECT_NEAR(found.cell.value_or(Cell{}).bx, 2.5, 1e-12);
  }
}

TEST(Pdb, KnowsPlaceholders) {
  EXPECT_FALSE(read(replaced(pdb, "40.000   50.000   60.000", " 1.000    1.000    1.000")).cell);
  EXPECT_THAT(fault(replaced(pdb, "   4.000   5.000   6.000", "9999.0009999.0009999.000")),
              HasSubstr(":9: the atom has no"));
  EXPECT_THAT(fault(replaced(pdb, "-200.500", "********")), HasSubstr(":4: expected a coordinate"));
  EXPECT_THAT(fault(pdb.substr(0, pdb.find("6.000\nENDMDL") + 3)), HasSubstr(":9: the line ends within"));
}

constexpr std::string_view narrow_crd = R"(* title
*
    2
    1    1 ALA  N   -100.12345-200.00000   3.00000 PROA 1      0.00000
    2    1 ALA  HT1    1.00000   2.00000   3.00000 PROA 1      0.00000)";

constexpr std::string_view wide_crd = R"(* title
*
         2  EXT
         1         1  ALA       N            -100.1234500000     -200.0000000000        3.0000000000  PROA      1               0.0000000000
         2         1  ALA       HT1             1.0000000000        2.0000000000        3.0000000000  PROA      1               0.0000000000
)";

TEST(Crd, ReadsNarrowAndWide) {
  for (const std::string& text : {std::string(narrow_crd), std::string(wide_crd), replaced(narrow_crd, "\n", " \r\n"),
                                  replaced(wide_crd, "  ", " ")}) {
    const Coordinates found = read(text);
    EXPECT_THAT(found.names, ElementsAre("N", "HT1"));
    EXPECT_THAT(found.positions, ElementsAre(IsNear(Double3{-10.012345, -20, 0.3}), IsNear(Double3{0.1, 0.2, 0.3})));
  }
  EXPECT_THAT(fault(replaced(wide_crd, "2  EXT", "3  EXT")), HasSubstr("ends after 2 of 3 atoms"));
}

/// Two atoms, with the values 1 to 6.
std::string namd_binary(bool swapped) {
  std::string bytes;
  const auto append = [&](auto value) {
    auto raw = std::bit_cast<std::array<char, sizeof value>>(value);
    if (swapped) std::ranges::reverse(raw);
    bytes.append(raw.data(), raw.size());
  };
  append(std::int32_t{2});
  for (int value = 1; value <= 6; ++value) append(static_cast<double>(value));
  return bytes;
}

TEST(NamdRestart, ReadsEitherByteOrder) {
  const test::ScratchFolder folder;
  for (const bool swapped : {false, true}) {
    Coordinates found = read(namd_binary(swapped));
    EXPECT_THAT(found.positions.at(1), IsNear(Double3{0.4, 0.5, 0.6}));
    read_velocities(folder.write("a.vel", namd_binary(swapped)), found);
    EXPECT_THAT(found.velocities.at(0), IsNear(2.045482706 * Double3{1, 2, 3}));
    EXPECT_THAT(fault(namd_binary(swapped).substr(0, 40)), HasSubstr("of 2 atoms cannot have 40 bytes"));
  }
}

TEST(NamdRestart, TakesVelocitiesFromAPdbAndChecksTheirCount) {
  const test::ScratchFolder folder;
  Coordinates found = read(pdb);
  read_velocities(folder.write("a.vel", pdb), found);
  EXPECT_THAT(found.velocities.at(1), IsNear(Double3{0.1, 0.2, 0.3}));
  EXPECT_THAT(refusal([&] { read_velocities(folder.write("b.vel", namd_binary(false)), found); }),
              HasSubstr("has 2 velocities, but there are 4 atoms"));
}

TEST(NamdRestart, TurnsTheSystemWithAGeneralCell) {
  const Double3 a{5, -1, -1}, b{-1, 5, -1}, c{-1, -1, 5};
  Coordinates found{{0.25 * a + 0.5 * b + 0.75 * c}, {b}};
  read_extended_system(test::data_file("charmm/octahedron.xsc"), found);
  const Cell cell = found.cell.value_or(Cell{});
  EXPECT_NEAR(cell.volume(), dot(cross(a, b), c), 1e-9);
  EXPECT_THAT(cell.inverse()(found.positions[0]), IsNear(Double3{0.25, 0.5, 0.75}));
  EXPECT_THAT(cell.inverse()(found.velocities[0]), IsNear(Double3{0, 1, 0}));
}

TEST(NamdRestart, KeepsAnUprightCellAndRefusesAShortOne) {
  const test::ScratchFolder folder;
  Coordinates found{{{1, 2, 3}}};
  read_extended_system(folder.write("a.xsc", "#$LABELS step\r\n100 40 0 0 0 50 0 0 0 60 1 1 1\r\n"), found);
  EXPECT_EQ(found.cell, (Cell{4, 0, 5, 0, 0, 6}));
  EXPECT_EQ(found.positions[0], (Double3{1, 2, 3}));
  EXPECT_THAT(refusal([&] { read_extended_system(folder.write("b.xsc", "#\n100 40 0 0 0 50 0 0 0 6"), found); }),
              HasSubstr("b.xsc:2: expected three cell vectors"));
}

}  // namespace
}  // namespace tessera
