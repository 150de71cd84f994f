#include <omp.h>

#include <cmath>

#include "cpu/executor/instruction_set.hpp"
#include "src/formats/input.hpp"
#include "tests/engine/context/support.hpp"

namespace tessera {
namespace {

using namespace test;
using testing::HasSubstr;

const Values npt = {{"barostat", "monte-carlo"}, {"barostat-every", "10"}};

TEST(Contexts, TakeTurnsInOneProcessWithTheBitsOfLoneRuns) {
  const Values other_machine = {{"instruction-set", "baseline"}, {"threads", "2"}};
  const int threads = omp_get_max_threads(), instructions = cpu::chosen_instruction_set().level;
  Context first(test_world(), unheard(), options_of(polarizable));
  Context second(test_world(), unheard(), options_of(in_water, other_machine));
  for (int turn = 0; turn < 3; ++turn) {
    first.step(2);
    second.step(17);
    EXPECT_TRUE(std::isfinite(second.energies().potential));
  }
  EXPECT_EQ(omp_get_max_threads(), threads);
  EXPECT_EQ(cpu::chosen_instruction_set().level, instructions);
  const State states[] = {first.state(), second.state()};
  if (!test_world().is_root()) return;
  expect_same_bits(states[0], lone_run(options_of(polarizable), 6));
  expect_same_bits(states[1], lone_run(options_of(in_water, other_machine), 51));
}

TEST(Contexts, OnEachHalfOfASplitWorldHaveTheBitsOfLoneRuns) {
  const int half = test_world().rank() % 2, steps = half == 0 ? 60 : 35;
  const auto options = [&] { return options_of(in_water, half == 0 ? npt : Values{{"seed", "2"}}); };
  const World part = test_world().split(half);
  Context context(part, unheard(), options());
  context.step(steps);
  const State state = context.state();
  if (part.is_root()) expect_same_bits(state, lone_run(options(), steps));
}

InMemoryInput read_dipeptide() {
  return {read_topology({.topology = data_file("amber/dipeptide/system.prmtop.gz")}),
          read_coordinates(data_file("amber/dipeptide/system.rst7.gz"))};
}

TEST(InMemory, ASystemHasTheBitsOfItsFiles) {
  const Values settings = {{"seed", "1"}, {"threads", "1"}, {"restrain-positions", "not water, 500"}};
  auto [system, coordinates] = read_dipeptide();
  Context context(test_world(), unheard(), make_options(settings), std::move(system), std::move(coordinates));
  context.step(40);
  const State state = context.state();
  if (test_world().is_root()) expect_same_bits(state, lone_run(options_of(in_water, settings), 40));
}

TEST(InMemory, MistakesAreRefused) {
  const auto refusal_of = [](const std::function<void(InMemoryInput&)>& spoil, const Values& values = {}) {
    InMemoryInput input = read_dipeptide();
    spoil(input);
    return refusal([&] { Context(test_world(), unheard(), make_options(values), input.system, input.coordinates); });
  };
  EXPECT_THAT(refusal_of([](auto& in) { in.system.atoms[3].lj_type = 99; }), HasSubstr("Lennard-Jones type 99"));
  EXPECT_THAT(refusal_of([](auto& in) { in.system.exclusions.push_back({0, -2}); }), HasSubstr("the index -2"));
  EXPECT_THAT(refusal_of([](auto& in) { in.coordinates.cell->by = 0; }), HasSubstr("positive lengths"));
  EXPECT_THAT(refusal_of([](auto& in) {
                in.coordinates = {.positions = {{0, 0, 0}}};
              }),
              HasSubstr("coordinates in memory"));
  EXPECT_THAT(refusal_of([](auto&) {}, {{"topology", "a.prmtop"}}), HasSubstr("given in memory"));
}

TEST(State, CarriesEnergiesAndForcesToAnotherContext) {
  Context giver(test_world(), unheard(), options_of(in_water, npt));
  Context taker(test_world(), unheard(), options_of(in_water));
  giver.step(60);
  const State given = giver.state();
  EXPECT_FALSE(given.cell == taker.state().cell);
  taker.set_state(given);
  expect_same_bits(taker.state(), given);
  const std::vector<Double3> expected = giver.forces(), found = taker.forces();
  EXPECT_EQ(std::ssize(found), test_world().is_root() ? taker.problem().atoms() : 0);
  double error = 0, size = 0;
  for (std::size_t atom = 0; atom < found.size(); ++atom) {
    error += norm2(found[atom] - expected[atom]);
    size += norm2(expected[atom]);
  }
  EXPECT_LE(error, 1e-6 * size);  // the lists and the mesh may differ
  EXPECT_NEAR(taker.observe().kinetic, giver.observe().kinetic, 1e-3 * giver.observe().kinetic);
  taker.step(5);
  EXPECT_EQ(taker.step_number(), 65);
}

TEST(State, WithoutVelocitiesGetsNewOnesAndOpenAxesFollowIt) {
  Context context(test_world(), unheard(), options_of(in_vacuum, {{"dt", "0.5fs"}}));
  const double potential = context.energies().potential;
  State state = context.state();
  EXPECT_FALSE(state.cell.has_value());
  state.velocities.clear();
  for (Double3& position : state.positions) position.x += 50;
  context.set_state(state);
  EXPECT_NEAR(context.energies().potential, potential, 0.01);
  EXPECT_TRUE(context.state().velocities.empty());
  context.step(0);
  EXPECT_GT(context.observe().temperature, 100);
}

TEST(State, ThatCannotBeSimulatedChangesNothing) {
  Context context(test_world(), unheard(), options_of(in_water));
  context.step(5);
  const auto refusal_of = [&](const std::function<void(State&)>& spoil) {
    State state = context.state();
    if (test_world().is_root()) spoil(state);
    return refusal([&] { context.set_state(state); });
  };
  EXPECT_THAT(refusal_of([](State& s) { s.positions.pop_back(); }), HasSubstr("positions"));
  EXPECT_THAT(refusal_of([](State& s) { s.velocities[1].y = NAN; }), HasSubstr("velocity of atom 2"));
  EXPECT_THAT(refusal_of([](State& s) { s.cell->ax = 1; }), HasSubstr("twice the cutoff"));
  EXPECT_THAT(refusal_of([](State& s) { s.positions.back().x += s.cell->ax; }), HasSubstr("another periodic image"));
  EXPECT_THAT(refusal_of([](State& s) { s.step = -1; }), HasSubstr("step"));
  context.step(5);
  const State state = context.state();
  if (test_world().is_root()) expect_same_bits(state, lone_run(options_of(in_water), 10));
}

TEST(Snapshot, GivesTheSameBitsAgainHereAndOnOtherRanks) {
  Values steered = npt;
  steered.emplace_back("client", "pull distance 'index 1-5' 'index 15-20' k=1000 rate=0.1");
  Context context(test_world(), unheard(), options_of(in_water, steered));
  const Snapshot start = context.snapshot();
  context.step(23);
  const Snapshot middle = context.snapshot();
  context.step(30);
  const State end = context.state();
  for (const Snapshot* snapshot : {&middle, &start}) {
    context.restore(*snapshot);
    context.step(53 - context.step_number());
    expect_same_bits(context.state(), end);
  }
  if (!test_world().is_root()) return;
  const World alone;
  Context other(alone, unheard(), options_of(in_water, steered));
  other.restore(middle);
  other.step(30);
  expect_same_bits(other.state(), end);
  Context stranger(alone, unheard(), options_of(in_water, {{"seed", "2"}}));
  EXPECT_THAT(refusal([&] { stranger.restore(middle); }), HasSubstr("seed was 1 and is now 2"));
}

TEST(Controls, ANewTemperatureTakesEffectAndSurvivesASnapshot) {
  for (const Values& thermostat :
       {Values{{"friction", "100"}}, Values{{"thermostat", "v-rescale"}, {"thermostat-time", "0.01"}}}) {
    Context context(test_world(), unheard(), options_of(in_water, thermostat));
    context.step(20);
    context.set_temperature(100);
    const Snapshot snapshot = context.snapshot();
    context.step(80);
    EXPECT_NEAR(context.observe().temperature, 100, 40);

    Context other(test_world(), unheard(), options_of(in_water, thermostat));
    other.restore(snapshot);
    EXPECT_EQ(other.controls().temperature.final, 100);
    other.step(80);
    expect_same_bits(other.state(), context.state());
    EXPECT_THROW(other.set_temperature(NAN), InputError);
  }
}

TEST(Minimization, LowersTheEnergyAndDynamicsGoesOn) {
  Context context(test_world(), unheard(), options_of(in_water));
  context.step(3);
  const Layout layout = context.simulation().geometry().layout;
  const double before = context.energies().potential;
  const Minimum minimum = context.minimize({.steps = 20, .tolerance = 1});
  EXPECT_EQ(minimum.reason, Minimum::step_limit);
  EXPECT_LT(context.energies().potential, before - 100);
  EXPECT_TRUE(context.simulation().geometry().layout == layout);
  context.step(2);
  EXPECT_EQ(context.step_number(), 5);
  EXPECT_GT(context.observe().temperature, 150);
}

TEST(Energies, TheTermsAddUpAndOutputsHaveTheirNames) {
  Context context(test_world(), unheard(), options_of(polarizable));
  const Energies energies = context.energies();
  double sum = 0;
  for (const auto& [name, value] : energies.terms) sum += value;
  EXPECT_DOUBLE_EQ(sum, energies.potential);
  EXPECT_FALSE(energies.model_parts.empty());
  EXPECT_EQ(std::ssize(context.term_output("dipoles")), test_world().is_root() ? context.problem().atoms() : 0);
  EXPECT_THAT(refusal([&] { context.term_output("spins"); }), HasSubstr("spins"));
}

TEST(Failures, ThrowAndLeaveEveryContextUsable) {
  Context bystander(test_world(), unheard(), options_of(in_water));
  bystander.step(10);
  EXPECT_THROW(Context(test_world(), unheard(), options_of(in_water, {{"topology", "missing.prmtop"}})), InputError);
  EXPECT_THROW(Context(test_world(), unheard(), options_of(in_water, {{"cutoff", "2.5"}})), InputError);
  EXPECT_THROW(bystander.step(-1), InputError);

  Context victim(test_world(), unheard(), options_of(in_water));
  victim.step(10);
  const Snapshot sound = victim.snapshot();
  State clash = victim.state();
  if (test_world().is_root()) {  // the last water goes almost on top of the one before it
    const std::size_t last = clash.positions.size() - 3;
    for (std::size_t atom = last; atom < last + 3; ++atom)
      clash.positions[atom] = clash.positions[atom - 3] + Double3{0.02, 0, 0};
  }
  victim.set_state(clash);
  EXPECT_THROW(victim.step(20), SimulationError);

  victim.restore(sound);
  victim.step(10);
  bystander.step(10);
  const State states[] = {victim.state(), bystander.state()};
  if (!test_world().is_root()) return;
  const State expected = lone_run(options_of(in_water), 20);
  for (const State& state : states) expect_same_bits(state, expected);
}

}  // namespace
}  // namespace tessera
