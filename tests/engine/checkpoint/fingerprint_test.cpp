#include "src/engine/checkpoint/fingerprint.hpp"

#include "core/bonded/forms/bond.hpp"
#include "core/bonded/forms/morse_bond.hpp"
#include "core/bonded/forms/urey_bradley.hpp"
#include "tests/formats/support.hpp"

namespace tessera {
namespace {

TEST(Fingerprint, FollowsPhysicsAndNotNames) {
  System system{.atoms = {{.name = "C", .mass = 12}, {.name = "O", .mass = 16}}};
  system.terms.of<Bond>() = {{{0, 1}, 1e5, 0.12}};
  system.terms.of<MorseBond>() = {{{0, 1}, 0.12, 400, 20}};
  const auto changes = [&](const std::function<void(System&)>& edit) {
    System edited = system;
    edit(edited);
    return fingerprint(edited) != fingerprint(system);
  };
  EXPECT_FALSE(changes([](System& s) { s.atoms[0].name = "CA"; }));
  EXPECT_TRUE(changes([](System& s) { s.atoms[1].charge = 1e-4; }));
  EXPECT_TRUE(changes([](System& s) { s.terms.of<Bond>()[0].length = 0.12001; }));
  EXPECT_TRUE(changes([](System& s) { s.terms.of<MorseBond>()[0].beta = 21; }));
  EXPECT_TRUE(changes([](System& s) { s.terms.of<Bond>().swap(s.terms.of<UreyBradley>()); }));
}

}  // namespace
}  // namespace tessera
