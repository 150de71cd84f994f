#include "src/engine/setup/whole_molecules.hpp"

#include "tests/formats/support.hpp"

namespace tessera {
namespace {

TEST(WholeMolecules, CentresReturnToTheCellAlongPeriodicAxesOnly) {
  Problem problem{.physics = {.boundaries = {{true, true, false}}}};
  problem.model.species_of_atom = {0, 0};
  problem.model.molecule_of_atom = {0, 0};
  problem.model.molecules = 1;
  const Cell cell{4, 2, 4, 0, 0, 4};
  std::vector<AtomState> two_copies;
  for (const Double3& at : {Double3{-8.25, 0.5, 9}, Double3{-7, 0.5, 9}, Double3{1, -1, -1}, Double3{1, -2, -1}}) {
    two_copies.push_back({.position = to_counts(cell, at)});
  }
  EXPECT_THAT(whole_molecule_positions(problem, cell, two_copies),
              testing::ElementsAre(Float3{-0.25F, 0.5F, 9}, Float3{1, 0.5F, 9}, Float3{3, 3, -1}, Float3{3, 2, -1}));
}

}  // namespace
}  // namespace tessera
