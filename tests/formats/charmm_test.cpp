// The rules and refusals of PSF and parameter files. The cases in tests/data/charmm compare energies with OpenMM.
#include <fmt/format.h>

#include "core/bonded/forms/angle.hpp"
#include "core/bonded/forms/bond.hpp"
#include "core/bonded/forms/dihedral.hpp"
#include "core/bonded/forms/improper.hpp"
#include "core/bonded/forms/pair14.hpp"
#include "core/bonded/forms/urey_bradley.hpp"
#include "core/numeric/units.hpp"
#include "src/formats/charmm/topology.hpp"
#include "tests/formats/support.hpp"

namespace tessera::charmm {
namespace {

using test::refusal, test::replaced;
using testing::ElementsAre, testing::HasSubstr, testing::IsEmpty, testing::Pair;
using units::kcal;

/// The chain A-B-B2-H, and a lone pair on its first atom.
constexpr std::string_view psf = R"(PSF

       1 !NTITLE
 REMARKS 3 !NBOND in a title

       5 !NATOM
       1 SEG  7A   RES  A1   A     -0.400000       12.0000           0
       2 SEG  7A   RES  B2   B      0.100000       14.0000           0
       3 SEG  8    RES  B3   B2     0.100000       11.9840           0
       4 SEG  8    RES  Q4   HA     0.250000        3.0240           0
       5 SEG  8    RES  LP   LP    -0.050000        0.0000           0

       3 !NBOND: bonds
       1       2       2       3       3       4

       1 !NTHETA: angles
       1       2       3

       1 !NPHI: dihedrals
       1       2       3       4

       1 !NIMPHI: impropers
       4       3       2       1

       1       3 !NUMLP NUMLPH
       2       1   F   1.64000       0.00000       0.00000
       5       1       2
)";

constexpr std::string_view prm = R"(* A title
*
ATOMS
MASS 11 A  12.0
MASS 12 B  14.0
MASS 13 B2 14.0
MASS 14 HA  1.008
MASS 15 LP  0.0
BONDS
A  B  100 1.5
B2 B  200 1.4 ! a remark
B2 HA 300 1.0
ANGLES
B2 B A 50 110 10 2.4
DIHEDRALS
X B B2 X 1.0 3 0
IMPROPER
A X X HA 20 0 15
NONBONDED nbxmod 5 -
  e14fac 0.5
A  0 -0.10 2.0 0 -0.01 1.9
B  0 -0.20 1.8
B2 0 -0.20 1.8
HA 0 -0.04 1.3
LP 0  0    0
END
)";

/// Reads `stream` after the parameters above.
System parse(std::string_view structure, std::string_view stream = "", std::string_view parameters = prm) {
  const auto load = [&](const std::filesystem::path& path) -> std::optional<Source> {
    if (path != "p.prm" && path != "s.str") return std::nullopt;
    return Source{path.string(), std::string(path == "p.prm" ? parameters : stream)};
  };
  return parse_topology({"t.psf", std::string(structure)}, {.parameters = {"p.prm", "s.str"}}, Includes(load));
}

std::string fault(std::string_view structure, std::string_view stream = "", std::string_view parameters = prm) {
  return refusal([&] { parse(structure, stream, parameters); });
}

std::string block(std::string_view lines) {
  return fmt::format("read para card flex append\n* title\n*\n{}\nEND\n", lines);
}

/// Periodicities and force constants in kcal/mol.
std::vector<std::pair<int, double>> dihedral_terms(const System& system) {
  std::vector<std::pair<int, double>> terms;
  for (const Dihedral::Term& dihedral : system.terms.of<Dihedral>())
    terms.emplace_back(dihedral.periodicity, dihedral.k / kcal);
  return terms;
}

auto digest(const System& s) {
  return std::tuple(s.atoms.at(3).charge, s.atoms[3].hydrogen, s.residues.size(), s.terms.of<Bond>().at(2).k,
                    s.exclusions, s.terms.of<UreyBradley>().at(0).k, dihedral_terms(s),
                    s.terms.of<Pair14>().at(0).charge_product, s.sites.at(0).parents);
}

TEST(Psf, ConvertsEveryTerm) {
  const System system = parse(psf);
  EXPECT_DOUBLE_EQ(system.terms.of<Bond>().at(0).k, 2 * 100 * kcal * 100);
  EXPECT_DOUBLE_EQ(system.terms.of<Angle>().at(0).k, 2 * 50 * kcal);
  EXPECT_DOUBLE_EQ(system.terms.of<UreyBradley>().at(0).length, 0.24);
  EXPECT_DOUBLE_EQ(system.terms.of<Improper>().at(0).angle, 15 * units::degree);
  EXPECT_DOUBLE_EQ(system.terms.of<Pair14>().at(0).charge_product, 0.5 * -0.4 * 0.25);
  EXPECT_NEAR(system.terms.of<Pair14>()[0].lj.c6, 2 * 0.02 * kcal * std::pow(0.32, 6), 1e-15);
  EXPECT_EQ(system.residues.at(0).number, 7);
  EXPECT_TRUE(system.atoms[3].hydrogen);  // although its mass is repartitioned
  EXPECT_THAT(system.notes, IsEmpty());
}

TEST(Psf, DialectsAndWaysOfSavingChangeNothing) {
  std::string numeric(psf);
  for (const auto& [name, number] : {std::pair{"A     -", "11    -"},
                                     {"B      0", "12     0"},
                                     {"B2     0", "13     0"},
                                     {"HA  ", "14  "},
                                     {"LP    -", "15    -"}}) {
    numeric = replaced(numeric, name, number);
  }
  const std::string optional_sections = "0 !NDON: donors\n\n0 !NNB\n\n0 0 0 0 0\n\n1 !MOLNT\n1 1 1 1 1\n\n1 3 !NUMLP";
  for (const std::string& variant :
       {numeric, replaced(psf, "PSF", "PSF EXT CMAP CHEQ XPLOR"), replaced(psf, "  ", " "), replaced(psf, "SEG", "   "),
        replaced(psf, "\n", " \r\n"), replaced(psf, "\n\n", "\n"), replaced(psf, "1       3 !NUMLP", optional_sections),
        replaced(psf, "1 !NPHI: dihedrals\n", "2 !NPHI\n1 2 3 4"), std::string(psf.substr(0, psf.size() - 1))}) {
    EXPECT_EQ(digest(parse(variant)), digest(parse(psf))) << variant;
  }
  for (const std::string& variant :
       {replaced(prm, "\n", " \r\n"), replaced(replaced(prm, "DIHEDRALS", "dihe"), "B2 HA", "b2\tha"),
        replaced(replaced(replaced(prm, "ANGLES", "THETAS"), "IMPROPER", "IMPHI"), "NONBONDED", "NBON")}) {
    EXPECT_EQ(digest(parse(psf, "", variant)), digest(parse(psf))) << variant;
  }
}

TEST(Psf, TheFlagsOfAutogenerationChangeNothing) {
  EXPECT_EQ(digest(parse(std::string(psf) + "\n5 !AUTOGEN\n0 0 8 0 0\n")), digest(parse(psf)));
}

TEST(Psf, ALonePairSharesItsHostsExclusionsAndPairs) {
  const System system = parse(psf);
  EXPECT_EQ(system.exclusions.size(), 10);
  EXPECT_THAT(system.terms.of<Pair14>().at(1).atoms, ElementsAre(3, 4));
  EXPECT_EQ(system.sites.at(0).rule.kind, SiteKind::fixed_distance);
  EXPECT_DOUBLE_EQ(system.sites[0].rule.p[2], -0.164);
}

TEST(Psf, AnExplicitExclusionRemovesAOneFourPair) {
  EXPECT_EQ(parse(replaced(psf, "1       3 !NUMLP", "1 !NNB\n4\n1 1 1 1 1\n1 3 !NUMLP")).terms.of<Pair14>().size(), 1);
}

TEST(Psf, BuildsNamdsFourSiteWaterFromItsBonds) {
  const System system = parse(R"(PSF NAMD
4 !NATOM
1 W 1 TIP4 OH2 B2 0 16 0
2 W 1 TIP4 OM LP -1.04 0 0
3 W 1 TIP4 H1 HA 0.52 1 0
4 W 1 TIP4 H2 HA 0.52 1 0
3 !NBOND
1 3 1 4 1 2
1 !NTHETA
3 1 4
0 !NPHI
0 !NIMPHI)",
                              block("BONDS\nB2 LP 0 0.15\nANGLES\nHA B2 HA 55 60"));
  EXPECT_THAT(system.sites.at(0).parents, ElementsAre(0, 2, 3));
  EXPECT_DOUBLE_EQ(system.sites[0].rule.p[2], 0.015);
  EXPECT_NEAR(system.waters.at(0).hh, 0.1, 1e-12);
}

TEST(Psf, RefusesWhatItCannotSimulate) {
  EXPECT_EQ(fault(replaced(psf, "PSF", "PSF EXT DRUDE")), "t.psf:1: Drude particles are not supported");
  EXPECT_THAT(fault(replaced(psf, "LP   LP  ", "DA1  DRUD")), HasSubstr("t.psf:11: Drude particles"));
  EXPECT_THAT(fault(replaced(psf, "   F ", "   T ")), HasSubstr("t.psf:26: of lone pairs, only"));
  EXPECT_EQ(fault(std::string(psf) + "1 !NUMANISO\n"), "t.psf:28: the section '!NUMANISO' is not supported");
  EXPECT_THAT(fault(replaced(psf, "3 !NBOND:", "2 !NBOND:")), HasSubstr("t.psf:14: the !NBOND section has more"));
  EXPECT_THAT(fault(replaced(psf, "HA  ", "99  ")), HasSubstr("t.psf:10: no MASS record names type 99"));
  EXPECT_EQ(fault(psf, "", replaced(prm, "A  B  100 1.5", "")),
            "t.psf:14: no bond parameters for types A B: atom 1 (A1 of RES 7), atom 2 (B2 of RES 7)");
}

TEST(Psf, RefusesEveryCut) {
  for (std::size_t size = 0; size + 1 < psf.size(); ++size) {
    EXPECT_THAT(fault(psf.substr(0, size)), HasSubstr("t.psf")) << size;
  }
}

TEST(CharmmParameters, NeverAddsAWildcardOrARepeatedPeriodicity) {
  EXPECT_THAT(dihedral_terms(parse(psf)), ElementsAre(Pair(3, 1)));
  const std::string exact = block("DIHE\nA B B2 HA 2 1 0\nHA B2 B A 4 2 0\nA B B2 HA 8 1 0");
  const System system = parse(psf, exact);
  EXPECT_THAT(dihedral_terms(system), ElementsAre(Pair(1, 8), Pair(2, 4)));
  EXPECT_THAT(system.notes, ElementsAre("s.str:7: overrides the parameters at s.str:6"));
  EXPECT_THAT(dihedral_terms(parse(psf, exact + block("DIHE\nA B B2 HA 16 6 0"))), ElementsAre(Pair(6, 16)));
}

TEST(CharmmParameters, ReportsOnlyOverridesThatMatter) {
  EXPECT_THAT(parse(psf, prm).notes, IsEmpty());
  EXPECT_THAT(parse(psf, block("BONDS\nA A 1 1\nA A 2 2\nA HA 1.0.0")).notes, IsEmpty());
  EXPECT_THAT(parse(psf, block("BONDS\nB A 1 1")).notes, ElementsAre("s.str:5: overrides the parameters at p.prm:10"));
  EXPECT_THAT(fault(psf, block("BONDS\nB A 1,5 1")), HasSubstr("s.str:5: expected two types, a force constant"));
}

TEST(CharmmParameters, NbfixPartsEqualTypesAndHasItsOwnOneFourValues) {
  const System system = parse(psf, block("NBFIX\nB2 A -0.5 3.0\nA ABSENT -1 1\nA HA -0.3 2.0 -0.7 1.0"));
  EXPECT_NEAR(system.lj[1].c6, 2 * std::sqrt(0.02) * kcal * std::pow(0.38, 6), 1e-15);
  EXPECT_NEAR(system.lj[2].c6, 2 * 0.5 * kcal * std::pow(0.3, 6), 1e-15);
  EXPECT_NEAR(system.lj[3].c6, 2 * 0.3 * kcal * std::pow(0.2, 6), 1e-15);
  EXPECT_NEAR(system.terms.of<Pair14>().at(0).lj.c6, 2 * 0.7 * kcal * std::pow(0.1, 6), 1e-15);
}

TEST(CharmmParameters, RefusesOtherPhysics) {
  EXPECT_THAT(fault(psf, block("NONBONDED e14fac 1.0\nHA 0 -0.04 1.3")),
              HasSubstr("s.str:5: e14fac is 1 here, but 0.5"));
  EXPECT_THAT(fault(psf, block("NONBONDED eps 4.0")), HasSubstr("s.str:4: a dielectric constant"));
  EXPECT_THAT(fault(psf, block("NBTHOLE\nA B 1.3")), HasSubstr("s.str:5: the section 'NBTHOLE' is not supported"));
  EXPECT_THAT(fault(psf, block("BOND A B 100 1.5")), HasSubstr("X-PLOR's format"));
  EXPECT_THAT(fault(psf, block("CMAP\nA B B B B B B A 4\n1 2 3")), HasSubstr("s.str:5: the CMAP grid has too few"));
}

TEST(CharmmStream, ReadsEveryBlockAndFollowsKnownConditions) {
  const std::string stream = R"(* A stream
*
set nat ?NATC
if "@NAT" ne "?NATC" if @nat ne 0 set app append
bomlev -1
read rtf card @app
36 1
RESI RES 0.0
BOND A1 B2
END
)" + block("BONDS\nB B2 7 1") +
                             "set model 2\nif model eq 1 then\n" + block("BONDS\nA B 1 1") + "else\n" +
                             block("BONDS\nA B 2 1") + "endif\ngoto over\nnonsense\nlabel over\nreturn\nnonsense";
  const System system = parse(psf, stream);
  EXPECT_DOUBLE_EQ(system.terms.of<Bond>().at(0).k, 2 * 200 * kcal);
  EXPECT_DOUBLE_EQ(system.terms.of<Bond>()[1].k, 7 * 200 * kcal);
  EXPECT_DOUBLE_EQ(parse(psf, replaced(stream, "model 2", "model = 1")).terms.of<Bond>().at(0).k, 200 * kcal);
  EXPECT_THAT(fault(psf, replaced(stream, "model 2", "model ?NATC")),
              HasSubstr("s.str:18: the outcome of this condition"));
  EXPECT_THAT(fault(psf, "scalar charge set 0"), HasSubstr("s.str:1: not a command"));
  EXPECT_THAT(fault(psf, "stream s.str"), HasSubstr("nested over 64 deep"));
}

TEST(CharmmStream, TakesFoldersListsAndScripts) {
  const test::ScratchFolder folder;
  const std::filesystem::path structure = folder.write("t.psf", psf);
  folder.write("top par/par_all36.prm", prm);
  folder.write("top par/a.str", block("BONDS\nA B 3 1"));
  folder.write("top par/tip216.crd", "not parameters");
  const auto stiffness = [&](const std::filesystem::path& parameters) {
    return tessera::read_topology({structure, {parameters}}).terms.of<Bond>().at(0).k / (200 * kcal);
  };
  EXPECT_DOUBLE_EQ(stiffness(folder.path() / "top par"), 3);
  EXPECT_DOUBLE_EQ(stiffness(folder.write("openmm/toppar.str", "../top par/a.str\n\n../top par/par_all36.prm\n")), 100);
  EXPECT_DOUBLE_EQ(stiffness(folder.write("toppar.str", R"(open read card unit 20 name "top par/par_all36.prm"
read para card unit 20 flex
stream "top par/a.str")")),
                   3);
  folder.write("top par/par_all22.prm", replaced(prm, "200 1.4", "201 1.4"));
  EXPECT_THAT(refusal([&] { stiffness(folder.path() / "top par"); }), HasSubstr("par_all36.prm:11: differs from"));
}

}  // namespace
}  // namespace tessera::charmm
