#include <cmath>
#include <memory>

#include "tests/engine/context/support.hpp"

namespace tessera {
namespace {

using namespace test;
using testing::HasSubstr;

constexpr const char* with_maps = "tests/data/amber/ff19sb-opc/case.ini";
constexpr const char* phi = "index 5, index 7, index 9, index 15";

/// A context of an ensemble with exchanges.
struct Walker {
  Walker(const World& world, const char* ini, const Values& values) : job(world, unheard(), options_of(ini, values)) {
    job.exchanges = true;
    context = std::make_unique<Context>(job);
    context->load();
  }
  Context* operator->() const { return context.get(); }

  Job job;
  std::unique_ptr<Context> context;
};

Hamiltonian hamiltonian_of(const char* ini, const Values& values) {
  return Hamiltonian::from_bytes(Walker(test_world(), ini, values)->own_hamiltonian().bytes());
}

Values operator+(Values a, const Values& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

/// The solute has a net charge, and state 0 has force constants of zero.
Values state(int k) {
  const auto times = [k](double value) { return std::to_string(k * value); };
  return {{"cutoff", "0.8"},
          {"temper", "index 1 to 14 or index 23 to 223"},
          {"solute-temperature", std::to_string(300 + 150 * k)},
          {"restrain-positions", "name CA, " + times(300)},
          {"restrain-distance", "index 2, index 19, " + times(0.2) + ", " + times(100)},
          {"restrain-dihedral", std::string(phi) + ", " + times(-40) + ", " + times(5)},
          {"client", "pull distance 'index 5' 'index 17' k=" + times(200) + " target=" + times(0.15)}};
}

TEST(Hamiltonians, AContextUnderAnotherStateHasTheBitsOfThatStatesOwn) {
  for (const char* barostat : {"monte-carlo", "c-rescale"}) {
    const Values npt = {{"barostat", barostat}, {"barostat-every", "10"}};
    const Walker own(test_world(), with_maps, state(2) + npt), guest(test_world(), with_maps, state(0) + npt);
    guest->set_hamiltonian(own->own_hamiltonian());
    own->step(25);
    guest->step(25);
    EXPECT_EQ(guest->potential_energy(), own->potential_energy());
    EXPECT_EQ(guest->observe().pressure.trace(), own->observe().pressure.trace());
    expect_same_bits(guest->state(), own->state());
  }
}

TEST(Hamiltonians, EnergiesUnderOtherStatesAreThoseOfRunningUnderThem) {
  std::vector<Hamiltonian> states;
  for (int k = 0; k < 4; ++k) states.push_back(hamiltonian_of(with_maps, state(k)));
  require_swappable(states);
  const Walker walker(test_world(), with_maps, state(1));
  walker->step(13);
  std::vector<double> direct;
  for (const Hamiltonian& hamiltonian : states) {
    walker->set_hamiltonian(hamiltonian);
    direct.push_back(walker->potential_energy());
    EXPECT_NEAR(walker->energies().potential, direct.back(), 1e-8);
  }
  EXPECT_GT(std::abs(direct[3] - direct[2]), 100);
  for (std::size_t present = 0; present < states.size(); ++present) {
    walker->set_hamiltonian(states[present]);
    const std::vector<double> all = walker->potential_energies(states);
    EXPECT_THAT(all, testing::Pointwise(testing::DoubleNear(0.01), direct));
    EXPECT_EQ(all[present], direct[present]);
    EXPECT_EQ(walker->potential_energies(std::span(states).subspan(2, 1)).front(), all[2]);
  }
}

TEST(Hamiltonians, LookingAtOtherStatesLeavesTheTrajectoryAlone) {
  const std::vector<Hamiltonian> states = {hamiltonian_of(with_maps, state(0)), hamiltonian_of(with_maps, state(3))};
  const Walker watched(test_world(), with_maps, state(1)), left_alone(test_world(), with_maps, state(1));
  for (const int steps : {3, 7, 10}) {
    watched->step(steps);
    watched->potential_energies(states);
  }
  watched->step(10);
  left_alone->step(30);
  expect_same_bits(watched->state(), left_alone->state());
}

// The swaps fall between rebuilds, where atoms and halos hold charges of their own. A restored context reads them anew.
TEST(Hamiltonians, SwapsHaveTheSameBitsOnAnyRanksAndAfterRestoring) {
  const Hamiltonian hot = hamiltonian_of(with_maps, state(3)), cold = hamiltonian_of(with_maps, state(0));
  const Walker walker(test_world(), with_maps, state(1));
  walker->step(13);
  const Snapshot before = walker->snapshot();
  walker->set_hamiltonian(hot);
  const Snapshot swapped = walker->snapshot();
  walker->step(14);
  const double energy = walker->potential_energies({&cold, 1}).front();
  const State end = walker->state();

  walker->restore(before);
  walker->step(14);
  const State unswapped = walker->state();
  if (!test_world().is_root()) return;
  const World alone;
  const Walker other(alone, with_maps, state(1));
  other->restore(swapped);
  other->step(14);
  EXPECT_EQ(other->potential_energies({&cold, 1}).front(), energy);
  expect_same_bits(other->state(), end);

  const Walker steady(alone, with_maps, state(1));
  steady->step(27);
  expect_same_bits(steady->state(), unswapped);
  EXPECT_FALSE(unswapped.positions == end.positions);
}

TEST(Hamiltonians, PositionsArePulledToTheOtherStatesReference) {
  const Values held = {{"restrain-positions", "all, 50"}};
  const Values elsewhere = {{"coordinates", project_file("examples/alanine/alanine.rst7.gz")}};
  const Walker walker(test_world(), in_vacuum, held), other(test_world(), in_vacuum, held + elsewhere);
  const double change = walker->potential_energies({&other->own_hamiltonian(), 1}).front() - walker->potential_energy();
  const State here = walker->state(), there = other->state();
  if (!test_world().is_root()) return;
  double squares = 0;
  for (std::size_t atom = 0; atom < here.positions.size(); ++atom) {
    squares += norm2(here.positions[atom] - there.positions[atom]);
  }
  EXPECT_GT(squares, 0.01);
  EXPECT_NEAR(change, 50 * squares / 2, 1e-3);
}

TEST(Hamiltonians, APullThatHasNotBegunAddsNothing) {
  const auto pull = [](const std::string& force) {
    return Values{{"client", "from=5 pull distance 'index 5' 'index 17' force=" + force}};
  };
  const Hamiltonian strong = hamiltonian_of(in_vacuum, pull("300"));
  const Walker walker(test_world(), in_vacuum, pull("100"));
  walker->step(4);
  EXPECT_EQ(walker->potential_energies({&strong, 1}).front(), walker->potential_energy());
  walker->step(1);
  const double change = walker->potential_energies({&strong, 1}).front() - walker->potential_energy();
  const State now = walker->state();
  if (test_world().is_root()) {
    EXPECT_NEAR(change, -200 * norm(now.positions[4] - now.positions[16]), 1e-3);
  }
}

TEST(Hamiltonians, WhatCannotBeSwappedIsRefusedByName) {
  const auto refusal_of = [](const Values& a, const Values& b) {
    const Hamiltonian states[] = {hamiltonian_of(in_vacuum, a), hamiltonian_of(in_vacuum, b)};
    EXPECT_EQ(unswappable_difference(states[0], states[1]).has_value(),
              unswappable_difference(states[1], states[0]).has_value());
    return refusal([&] { require_swappable(states); });
  };
  const auto pull = [](const std::string& rest) { return Values{{"client", "pull distance 'index 5' " + rest}}; };
  EXPECT_THAT(refusal_of({}, {{"constraints", "h-bonds"}}), HasSubstr("0 and 1 differ in constraints (none and h-b"));
  EXPECT_THAT(refusal_of({}, {{"topology", data_file("amber/chamber/system.prmtop.gz")},
                              {"coordinates", data_file("amber/chamber/system.rst7.gz")}}),
              HasSubstr("the topology"));
  EXPECT_THAT(refusal_of({{"temper", "index 1"}}, {{"temper", "index 2"}}), HasSubstr("the atoms that temper selects"));
  EXPECT_THAT(refusal_of({{"restrain-positions", "name CA, 5"}}, {{"restrain-positions", "name CB, 5"}}),
              HasSubstr("the atoms whose positions are restrained"));
  EXPECT_THAT(refusal_of({}, {{"restrain-dihedral", std::string(phi) + ", 0, 5"}}), HasSubstr("dihedral restraints"));
  EXPECT_THAT(refusal_of({}, pull("'index 9' k=1 target=1")), HasSubstr("the number of clients (0 and 1)"));
  EXPECT_THAT(refusal_of(pull("'index 9' k=1 target=1"), pull("'index 15' k=1 target=1")),
              HasSubstr("the groups of client 1"));
  EXPECT_THAT(refusal_of(pull("'index 9' k=1 target=1 rate=1"), pull("'index 9' k=2 target=1 rate=1")),
              HasSubstr("the moving well of client 1"));
  const Values elsewhere = {{"coordinates", project_file("examples/alanine/alanine.rst7.gz")}};
  EXPECT_THAT(refusal_of(pull("'index 9' k=1"), pull("'index 9' k=2") + elsewhere),
              HasSubstr("their starting coordinates (a pull has target=start)"));

  const Walker walker(test_world(), in_vacuum, {});
  const Hamiltonian tempered = hamiltonian_of(in_vacuum, {{"temper", "all"}, {"solute-temperature", "400"}});
  EXPECT_THAT(refusal([&] { walker->set_hamiltonian(tempered); }), HasSubstr("the atoms that temper selects"));
  EXPECT_TRUE(walker->own_hamiltonian() == hamiltonian_of(in_vacuum, {{"temperature", "400"}, {"seed", "2"}}));
}

}  // namespace
}  // namespace tessera
