"""Temperature groups, centre-of-mass groups, annealing and atoms that are frozen by axis."""

import statistics
import unittest

import numpy as np
from beads import scattered, write_beads
from harness import DIPEPTIDE, ProgramTest, flags, kill_with_ranks
from trajectories import read_trr

BOLTZMANN = 0.008314462618  # kJ/mol/K


def repeated(name: str, *values: str) -> list[str]:
    return [word for value in values for word in (f"--{name}", value)]


class GasTest(ProgramTest):
    def gas(self, count: int) -> list[str]:
        return [
            *write_beads(self.folder, scattered(count, seed=3)),
            *flags(electrostatics="reaction-field", cutoff=0.5),
        ]


class TemperatureGroups(GasTest):
    def test_each_group_has_the_canonical_kinetic_energy_of_its_own_temperature(self) -> None:
        groups = repeated(
            "temperature-group", "index 1 to 10, 100", "index 11 to 30, 500, 0.02", "index 31 to 40, 9, off"
        )
        job = [*self.gas(60), *groups, *flags(remove_com_motion="false", energy_every=20, steps=20000, dt="4fs")]
        for thermostat, speed in (("langevin", flags(friction=20)), ("v-rescale", flags(thermostat_time=0.05))):
            with self.subTest(thermostat):
                self.result("run", *job, *speed, thermostat=thermostat, output=thermostat)
                rows = self.rows(thermostat)[10:]
                for group, kelvin, freedom in ((1, 100, 30), (2, 500, 60), (4, 300, 60)):
                    series = [row[f"temperature_{group}"] / kelvin for row in rows]
                    self.assertAlmostEqual(statistics.fmean(series), 1, delta=0.04)  # four standard errors
                    self.assertAlmostEqual(statistics.variance(series) * freedom / 2, 1, delta=0.2)
                self.assertEqual(len({row["temperature_3"] for row in rows}), 1)

    def test_groups_that_follow_the_bath_leave_langevin_dynamics_as_it_is(self) -> None:
        self.result("run", *DIPEPTIDE, steps=20, trajectory_every=20, output="plain")
        self.result("run", *DIPEPTIDE, steps=20, trajectory_every=20, temperature_group="water", output="groups")
        self.assert_same_files("plain", "groups", ("dcd",))

    def test_degrees_of_freedom_are_shared_as_the_centres_of_mass_are(self) -> None:
        groups = [*flags(temperature_group="index 1 to 10", com_group="index 1 to 20", thermostat="v-rescale")]
        job = [*self.gas(50), *groups, *flags(trr_every=1, trajectory_velocities="true")]
        self.assertEqual(self.result("info", *job)["degrees_of_freedom"], 144)
        self.result("run", *job, steps=0, output="a")
        (row,), (frame,) = self.rows("a"), read_trr(self.folder / "a.trr")
        for group, atoms, freedom in ((1, slice(10), 28.5), (2, slice(10, 50), 115.5)):
            expected = 12 * (frame.velocities[atoms] ** 2).sum() / BOLTZMANN / freedom
            self.assertAlmostEqual(row[f"temperature_{group}"] / expected, 1, delta=1e-5)

    def test_each_com_group_comes_to_rest(self) -> None:
        job = [*self.gas(50), *repeated("com-group", "index 1 to 5", "index 6 to 20")]
        self.result("run", *job, steps=100, trr_every=50, trajectory_velocities="true", output="a")
        _, between, removed = read_trr(self.folder / "a.trr")
        for atoms in (slice(5), slice(5, 20), slice(20, 50)):
            self.assertGreater(np.linalg.norm(between.velocities[atoms].mean(axis=0)), 1e-2)
            np.testing.assert_allclose(removed.velocities[atoms].mean(axis=0), 0, atol=1e-6)

    def test_groups_that_cannot_be_are_refused(self) -> None:
        for words, cause in (
            (repeated("temperature-group", "water", "all"), "is in groups 1 and 2"),
            (repeated("temperature-group", "hydrogen"), "must be in the same group"),
            (repeated("temperature-group", "water, 5:300 1:200"), "times must rise"),
            (flags(temperature_group="water, 300", temperatures="300 310", exchange_every=5), "write bath"),
            (flags(annealing="0:300 1:310", replicas=2, exchange_every=5), "constant temperatures"),
        ):
            self.assertIn(cause, self.error(2, "run", *DIPEPTIDE, *words, steps=0))


class Annealing(GasTest):
    def test_the_bath_and_a_group_follow_their_points(self) -> None:
        # So much friction that each step draws new velocities at the temperature of its start.
        job = [*self.gas(4000), *flags(friction=1e4, energy_every=1, annealing="0:0 14fs:700 26fs:100 repeat")]
        job += flags(temperature_group="index 1 to 2000, 10fs:200 22fs:500 22fs:50 42fs:400")
        self.result("run", *job, steps=30, output="one")
        for step, row in enumerate(self.rows("one")[1:]):
            own = np.interp(step, (5, 11), (200, 500)) if step < 11 else np.interp(step, (11, 21), (50, 400))
            for column, kelvin in (
                ("temperature_1", own),
                ("temperature_2", np.interp(step % 13, (0, 7, 13), (0, 700, 100))),
            ):
                self.assertAlmostEqual(row[column], kelvin, delta=0.075 * kelvin + 1e-3, msg=f"{column}, step {step}")
        for steps, ranks in ((7, 2), (16, 1), (30, 3)):
            self.result("run", *job, steps=steps, output="many", ranks=ranks)
        self.assert_same_files("one", "many")


class Freezing(ProgramTest):
    def test_frozen_axes_stay_while_constraints_hold_and_energy_is_conserved(self) -> None:
        job = [*DIPEPTIDE, *repeated("fix-atoms", "water, z", "name CA, xy"), *flags(trr_every=200, trajectory_every=0)]
        free, frozen = (self.result("info", *words, remove_com_motion="false") for words in (DIPEPTIDE, job))
        waters = free["terms"]["waters"]
        self.assertEqual(free["degrees_of_freedom"] - frozen["degrees_of_freedom"], waters + 2)
        self.result("run", *job, steps=200, thermostat="none", energy_every=10, output="a")
        start, end = (frame.positions for frame in read_trr(self.folder / "a.trr"))
        moved, first = np.abs(end - start), len(start) - 3 * waters
        oxygens = moved[first::3]
        oxygens = oxygens[oxygens.max(axis=1) < 1]  # the others were wrapped
        self.assertEqual(oxygens[:, 2].max(), 0)
        self.assertGreater(oxygens[:, :2].mean(), 0.02)
        self.assertEqual(np.count_nonzero(moved[:first, :2].max(axis=1) == 0), 1)
        np.testing.assert_allclose(np.linalg.norm(end[first::3] - end[first + 1 :: 3], axis=1), 0.09572, atol=2e-6)
        rows = self.rows("a")[1:]
        spread = {name: statistics.stdev(row[name] for row in rows) for name in ("total", "kinetic")}
        self.assertLess(spread["total"], 0.05 * spread["kinetic"])

    def test_langevin_dynamics_gives_the_remaining_axes_its_temperature(self) -> None:
        bonds = "[ constraints ]\n" + "".join(f"{n} {n + 1} 1 0.1\n" for n in range(1, 100, 2))
        points = [[x + 0.06 * k, y, z + 0.08 * k] for x, y, z in scattered(50, seed=1) for k in range(2)]
        job = [*write_beads(self.folder, points, sections=bonds), *flags(electrostatics="reaction-field", cutoff=0.5)]
        self.result("run", *job, fix_atoms="all, xz", friction=20, steps=5000, energy_every=25, output="a")
        self.assertAlmostEqual(statistics.fmean(row["temperature"] for row in self.rows("a")[5:]), 300, delta=10)

    def test_a_barostat_may_scale_only_the_other_axes(self) -> None:
        job = [*DIPEPTIDE, *flags(fix_atoms="name CA, z", barostat="c-rescale", steps=0)]
        self.assertIn("frozen along z", self.error(2, "run", *job))
        self.result("run", *job, pressure_coupling="xy")


class Together(ProgramTest):
    JOB = (
        *DIPEPTIDE,
        *flags(
            barostat="c-rescale", barostat_every=10, surface_tension=50, lj_cutoff=0.7, lj_modifier="gromacs-switch"
        ),
        *flags(dispersion_correction="true", electric_field="0 0.1 0.2", com_group="not water"),
        *flags(restrain_positions="name CA, 500, within 0.01", energy_every=1, checkpoint_every=13),
        *flags(restrain_distance="index 2, index 19, 0 to 0.1 to 0.2 to 0.3, 100"),
        *flags(trajectory_every=7, trr_every=11, trajectory_velocities="true", trajectory_forces="true"),
    )

    def test_the_same_bits_on_any_ranks_and_across_kills(self) -> None:
        for thermostat in ("v-rescale", "langevin"):
            job = [*self.JOB, *flags(thermostat=thermostat, electric_field_omega=30, annealing="0:280 0.05:320 repeat")]
            job += flags(temperature_group="not water, 350, 0.08")
            table = f"{thermostat}.csv"
            for ranks in (3, 2):
                size = self.size(table) + 12000  # some 25 rows
                process = self.start("run", *job, steps=10**9, output=thermostat, ranks=ranks)
                self.wait_until(process, lambda table=table, size=size: self.size(table) > size)  # type: ignore[misc]
                kill_with_ranks(process)
            steps = max((self.folder / table).read_text().count("\n") + 10, 110)
            self.result("run", *job, steps=steps, output=thermostat)
            self.result("run", *job, steps=steps, output=f"whole-{thermostat}")
            self.assert_same_files(thermostat, f"whole-{thermostat}", ("csv", "dcd", "trr", "chk"))

    def test_with_exchanges_of_a_tempered_solute(self) -> None:
        job = [*self.JOB, *flags(temper="not water", temperatures="300 310 320", exchange_every=5, mbar_every=5)]
        job += flags(thermostat="v-rescale", thermostat_time=0.08, temperature_group="not water", steps=30)
        self.assertGreater(max(self.result("run", *job, output="one")["acceptance"]), 0)
        self.result("run", *job, output="many", ranks=2)
        files = ("chk", *(f"r00{k}.{end}" for k in range(3) for end in ("csv", "trr", "mbar.csv")))
        self.assert_same_files("one", "many", files)
        energies = {row["step"]: row for row in self.rows("one.r001")}
        for reduced in self.rows("one.r001.mbar"):
            row = energies[reduced["step"]]
            work = 0.0602214076 * (row["volume"] - 2 * 50 * row["cell_a"] * row["cell_b"])
            self.assertAlmostEqual(reduced["u_1"] * BOLTZMANN * 300, row["potential"] + work, delta=1e-3)


if __name__ == "__main__":
    unittest.main()
