"""Static and oscillating electric fields."""

import unittest

import numpy as np
from beads import write_beads
from harness import FOUR_SITE, VACUUM, ProgramTest, flags
from trajectories import read_trr

VOLT = 96.485332123  # kJ/mol/e
MASS, DT = 12, 0.002


class Fields(ProgramTest):
    def ion(self) -> list[str]:
        """Alone in its cell, so that only the field acts on it."""
        job = write_beads(self.folder, [(3, 3, 3)], charges=[2])
        return [*job, *flags(electrostatics="reaction-field", thermostat="none", remove_com_motion="false")]

    def test_an_ion_gains_the_work_of_the_field(self) -> None:
        field = np.array((0.1, 0, -0.05))
        job = [*self.ion(), *flags(electric_field="0.1 0 -50mV/nm", trr_every=500, energy_every=500)]
        self.result("run", *job, steps=500, output="a")
        (first, last), (start, end) = self.rows("a"), read_trr(self.folder / "a.trr")
        work = 2 * VOLT * field @ (end.positions[0] - start.positions[0])
        self.assertAlmostEqual(work / ((2 * VOLT) ** 2 * (field @ field) / (2 * MASS)), 1, delta=3e-3)  # after 1 ps
        self.assertAlmostEqual((last["kinetic"] - first["kinetic"]) / work, 1, delta=1e-4)
        self.assertEqual(last["potential"], first["potential"])

    def test_each_step_feels_the_field_of_its_own_time(self) -> None:
        job = [*self.ion(), *flags(electric_field="1 2 3", electric_field_omega="40 0 150", electric_field_t0="50fs")]
        job += flags(electric_field_sigma="0 0.03 0.1", trr_every=37, trajectory_velocities="true")
        self.result("run", *job, steps=111, output="one")
        self.result("run", *job, steps=58, output="many", ranks=2)
        self.result("run", *job, steps=111, output="many")
        self.assert_same_files("one", "many", ("trr", "chk"))
        since = DT * np.arange(111)[:, None] - 0.05
        field = np.array((1, 2, 3)) * np.cos(since * (40, 0, 150)) * np.exp(-((since / (np.inf, 0.03, 0.1)) ** 2) / 2)
        expected = np.cumsum(2 * VOLT * field * DT / MASS, axis=0)[36::37]
        found = [frame.velocities[0] for frame in read_trr(self.folder / "one.trr")[1:]]
        np.testing.assert_allclose(found, expected, atol=2e-5)

    def test_it_pushes_sites_and_adds_no_energy(self) -> None:
        without = self.result("energy", *FOUR_SITE, forces="without")
        within = self.result("energy", *FOUR_SITE, electric_field="0 0 1", forces="within", ranks=2)
        self.assertEqual(within["energy"], without["energy"])
        water = (np.loadtxt(self.folder / "within") - np.loadtxt(self.folder / "without"))[-4:]
        self.assertLess(water[0, 2], -50)  # the oxygen has no charge of its own
        np.testing.assert_allclose(water.sum(axis=0), 0, atol=1e-2)

    def test_exchanges_count_its_energy_where_it_has_one(self) -> None:
        ladder = flags(temperatures="300 310", exchange_every=5, steps=10, electric_field="0 0.5 0")
        pair = write_beads(
            self.folder, [(3, 3, 3), (3, 3.2, 3)], charges=[1, -1], sections="[ constraints ]\n1 2 1 0.2"
        )
        pair += flags(electrostatics="reaction-field")
        self.result("run", *pair, *ladder, output="md")
        row, reduced = self.rows("md.r000")[0], self.rows("md.r000.mbar")[0]
        self.assertAlmostEqual(row["external"], 0.5 * VOLT * 0.2, delta=1e-4)
        self.assertAlmostEqual(reduced["u_1"] * 0.008314462618 * 310, row["potential"], delta=1e-3)
        self.assertIn("no equilibrium", self.error(2, "run", *pair, *ladder, electric_field_omega=1, output="b"))
        ion = [*write_beads(self.folder, [(3, 3, 3)], charges=[1]), *flags(electrostatics="reaction-field")]
        self.assertIn("no equilibrium", self.error(2, "run", *ion, *ladder, output="c"))

    def test_a_minimisation_goes_without_it(self) -> None:
        self.result("minimize", *VACUUM, steps=2, electric_field="0 0 1")
        self.assertIn("electric-field is not used", self.messages)


if __name__ == "__main__":
    unittest.main()
