// The names, residues and elements that coordinate files give.
#include <fmt/format.h>

#include "core/bonded/forms/bond.hpp"
#include "src/formats/atom_names.hpp"
#include "src/formats/elements.hpp"
#include "src/formats/pdb.hpp"
#include "tests/formats/support.hpp"

namespace tessera {
namespace {

using testing::ElementsAre, testing::HasSubstr;

/// `residue` fills columns 18 to 27.
std::string pdb_line(std::string_view name, std::string_view residue, std::string_view segment = "") {
  return fmt::format("ATOM      1 {:<4} {:<10}      1.000   2.000   3.000  1.00  0.00      {}\n", name, residue,
                     segment);
}

std::vector<int> residue_numbers(std::initializer_list<std::string_view> numbers) {
  std::string text;
  for (const std::string_view number : numbers) text += pdb_line("O", fmt::format("HOH W{:>4}", number));
  std::vector<int> read;
  for (const System::Residue& residue : parse_pdb({"p", text}).residues) read.push_back(residue.number);
  return read;
}

TEST(AtomNames, ResidueNumbersGoOnPastTheirColumns) {
  EXPECT_THAT(residue_numbers({"9999", "0", "1"}), ElementsAre(9999, 10000, 10001));
  EXPECT_THAT(residue_numbers({"9999", "A000", "A001"}), ElementsAre(9999, 10000, 10001));
  EXPECT_THAT(residue_numbers({"9999", "2710", "2711"}), ElementsAre(9999, 10000, 10001));
  EXPECT_THAT(residue_numbers({"-1", "7", "1"}), ElementsAre(-1, 7, 1));
}

TEST(AtomNames, SurviveACheckpoint) {
  const std::string text = pdb_line("N", "ALA A  52") + pdb_line("CA", "ALA A  52") + pdb_line("N", "ALA A  52B") +
                           pdb_line("OH2", "TIP3    7", "SOLV");
  System first{.atoms = std::vector<System::Atom>(4), .unnamed = true}, next = first;
  take_names(first, parse_pdb({"p", text}), "p");
  take_names(next, {.stored_names = store_names(first)}, "c");
  EXPECT_FALSE(next.unnamed);
  EXPECT_EQ(describe_atom(next, 1), "atom 2 (CA of ALA 52)");
  EXPECT_EQ(describe_atom(next, 3), "atom 4 (OH2 of TIP3 7)");
  ASSERT_EQ(next.residues.size(), 3);
  EXPECT_EQ(next.residues[1].chain, 'A');
  EXPECT_EQ(next.residues[1].insertion, 'B');
  EXPECT_EQ(next.residues[2].segment, "SOLV");
  next.atoms.pop_back();
  EXPECT_THAT(test::refusal([&] { take_names(next, {.stored_names = store_names(first)}, "c"); }),
              HasSubstr("damaged"));
}

/// Compares one atom, which may carry a hydrogen of the given mass.
std::string compare(const char* topology_name, double mass, const char* name, const char* symbol = "",
                    double hydrogen_mass = 0) {
  System system{.atoms = {{.name = topology_name, .mass = mass}, {.name = "HB1", .mass = hydrogen_mass}}};
  system.atoms[1].hydrogen = hydrogen_mass > 0;
  if (hydrogen_mass > 0) system.terms.of<Bond>().push_back({{0, 1}, 1, 0.1});
  return compare_elements(system, {.names = {name, "1HB"}, .elements = {symbol, ""}}, "c");
}

TEST(Elements, OtherNamesOfTheSameElementAreFine) {
  EXPECT_EQ(compare("OC1", 15.9994, "OXT"), "");
  EXPECT_EQ(compare("CA", 12.01, "CA", "CA", 1.008), "");  // the symbol was guessed from the name
  EXPECT_EQ(compare("CAL", 40.08, "CA"), "");
  EXPECT_EQ(compare("Na+", 22.99, "SOD", "S"), "");
  EXPECT_EQ(compare("K", 39.1, "POT"), "");
  EXPECT_EQ(compare("", 14.007 - 2.016, "N", "N", 3.024), "");  // as light as a carbon
  EXPECT_EQ(compare("", 14.027, "CB"), "");                     // a united atom, nearly as heavy as nitrogen
  EXPECT_EQ(compare("MW", 0, "OM"), "");
  EXPECT_EQ(compare("NC3", 72, "CHO"), "");
  EXPECT_EQ(compare("C1", 12.011, "X1"), "");
}

TEST(Elements, OtherElementsAreFound) {
  EXPECT_THAT(compare("OW", 15.9994, "HW1"), HasSubstr("atom 1 is oxygen in the topology, but 'HW1' there"));
  EXPECT_THAT(compare("NA", 22.99, "CL"), HasSubstr("sodium"));
  EXPECT_THAT(compare("CA", 40.08, "CL"), HasSubstr("calcium"));
  EXPECT_THAT(compare("", 14.007 - 2.016, "CA", "", 3.024), HasSubstr("nitrogen"));
  EXPECT_THAT(compare("C1", 12.011, "C1", "N"), HasSubstr("of element 'N'"));
}

}  // namespace
}  // namespace tessera
