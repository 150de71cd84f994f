"""Surface tension, constant area, and a pressure for each axis."""

import itertools
import math
import statistics
import unittest

from beads import scattered, write_beads
from harness import ProgramTest, flags

BAROSTATS = {
    "c-rescale": flags(barostat="c-rescale", barostat_time=0.5, barostat_every=5, rebuild_interval=5),
    "monte-carlo": flags(barostat="monte-carlo", barostat_every=5, rebuild_interval=5),
}
COMMON = flags(electrostatics="reaction-field", cutoff=0.5, friction=5, dt="10fs", energy_every=10, trajectory_every=0)
SIDE, SPACING = 8, 0.35
EDGE = SIDE * SPACING
BOX = ((EDGE, 0, 0), (0, EDGE, 0), (0, 0, EDGE))


class Tension(ProgramTest):
    def sheet_in_gas(self) -> list[str]:
        """A taut net of springs that spans the cell in x and y. The gas has a pressure of about 750 bar."""
        nodes = list(itertools.product(range(SIDE), repeat=2))
        bonds = "".join(
            f"{SIDE * i + j + 1} {SIDE * ((i + di) % SIDE) + (j + dj) % SIDE + 1} 1 0.325 5000\n"
            for (i, j), (di, dj) in itertools.product(nodes, ((0, 1), (1, 0)))
        )
        points = [[SPACING * i, SPACING * j, 1] for i, j in nodes] + scattered(400, seed=1, width=EDGE)
        return [*write_beads(self.folder, points, BOX, sections="[ bonds ]\n" + bonds), *COMMON]

    def run_rows(self, barostat: str, name: str, steps: int = 15000, **options: object) -> list[dict[str, float]]:
        self.result("run", *self.sheet_in_gas(), *BAROSTATS[barostat], steps=steps, output=name, **options)
        return self.rows(name)[steps // 100 :]

    def assert_height_balances(self, rows: list[dict[str, float]]) -> None:
        """The height is too slow for blocks. The bound is four standard errors of the Monte Carlo barostat."""
        self.assertAlmostEqual(statistics.fmean(row["pressure_zz"] for row in rows), 750, delta=110)

    def assert_mean(self, series: list[float], expected: float, greatest_error: float) -> None:
        """Within four standard errors over 20 blocks, which must be small enough to tell."""
        size = len(series) // 20
        means = [statistics.fmean(series[k * size : (k + 1) * size]) for k in range(20)]
        error = statistics.stdev(means) / math.sqrt(20)
        self.assertLess(error, greatest_error)
        self.assertAlmostEqual(statistics.fmean(means), expected, delta=4 * error)

    def test_the_pressure_tensor_shows_the_surface_tension(self) -> None:
        for barostat in BAROSTATS:
            with self.subTest(barostat):
                rows = self.run_rows(barostat, barostat, pressure=750, surface_tension="300mN/m", compressibility=1e-4)
                tension = [
                    r["cell_c"] / 2 * (r["pressure_zz"] - (r["pressure_xx"] + r["pressure_yy"]) / 2) for r in rows
                ]
                self.assert_mean(tension, 3000, 40)
                self.assert_height_balances(rows)

    def test_each_axis_has_its_own_pressure(self) -> None:
        for barostat in BAROSTATS:
            with self.subTest(barostat):
                rows = self.run_rows(barostat, barostat, pressure_xyz="-1000 -1600 750", compressibility=1e-4)
                for axis, pressure in (("xx", -1000), ("yy", -1600)):
                    self.assert_mean([row[f"pressure_{axis}"] for row in rows], pressure, 40)
                self.assert_height_balances(rows)

    def test_held_axes_keep_their_length(self) -> None:
        for name, barostat, options, held in (
            ("area", "c-rescale", {"pressure_coupling": "z"}, "ab"),
            ("area-mc", "monte-carlo", {"pressure_coupling": "z"}, "ab"),
            ("height", "monte-carlo", {"pressure_coupling": "xy", "surface_tension": 100}, "c"),
            ("y", "c-rescale", {"compressibility_xyz": "1e-4 0 2e-4"}, "b"),
        ):
            rows = self.run_rows(barostat, name, 200, pressure=750, **options)
            for edge in "abc":
                self.assertEqual({row[f"cell_{edge}"] for row in rows} == {round(EDGE, 9)}, edge in held, name)

    def test_settings_that_contradict_the_coupling_are_refused(self) -> None:
        job = [*self.sheet_in_gas(), *flags(barostat="c-rescale", steps=0)]
        for options, cause in (
            (flags(surface_tension=5, pressure_coupling="z"), "changes the area"),
            (flags(pressure_xyz="1 2 3", pressure_coupling="semi-isotropic"), "whose values differ"),
            (flags(pressure_xyz="1 2"), "three numbers"),
            (flags(pressure_xyz="1 2 3", replicas=2, exchange_every=5), "no enthalpy"),
        ):
            self.assertIn(cause, self.error(2, "run", *job, *options))


if __name__ == "__main__":
    unittest.main()
