#include "src/engine/settings/groups.hpp"
#include "src/options/command_line.hpp"
#include "tests/formats/support.hpp"

namespace tessera {
namespace {

Interactions interactions_for(Family family, const System::Preferences& wanted,
                              const std::vector<std::string>& words = {}) {
  Input input{{.family = family, .preferences = wanted},
              std::make_unique<Start>(test::data_file("amber/dipeptide/system.rst7.gz"), Int3{1, 1, 1})};
  Options options = parse_arguments(option_groups(), words).options;
  Physics physics;
  choose_forces(options, input, physics);
  return physics.interactions;
}

TEST(Defaults, TheUserComesBeforeTheFileAndTheFileBeforeItsFamily) {
  const Interactions charmm = interactions_for(Family::charmm, {});
  EXPECT_EQ(charmm.cutoff, 1.2);
  EXPECT_EQ(charmm.switch_distance, 1.0);
  EXPECT_EQ(charmm.lj_modifier, LjModifier::force_switch);
  EXPECT_FALSE(charmm.dispersion_correction);
  EXPECT_EQ(interactions_for(Family::gromacs, {}).lj_modifier, LjModifier::shift);
  EXPECT_EQ(interactions_for(Family::gromacs, {.cutoff = 1.1}).cutoff, 1.1);
  EXPECT_EQ(interactions_for(Family::gromacs, {.cutoff = 1.1}, {"--cutoff", "0.8"}).cutoff, 0.8);
}

TEST(Defaults, GiveWayToRelatedOptions) {
  EXPECT_EQ(interactions_for(Family::charmm, {}, {"--cutoff", "1"}).switch_distance, 0.8);
  EXPECT_FALSE(interactions_for(Family::amber, {}, {"--lj-modifier", "shift"}).dispersion_correction);
  EXPECT_EQ(interactions_for(Family::amber, {}, {"--switch-distance", "0.8"}).lj_modifier,
            LjModifier::potential_switch);
  EXPECT_TRUE(interactions_for(Family::gromacs, {}, {"--dispersion-correction", "true"}).dispersion_correction);
  EXPECT_EQ(interactions_for(Family::amber, {}, {"--periodic", "xy"}).electrostatics, Electrostatics::reaction_field);
}

}  // namespace
}  // namespace tessera
