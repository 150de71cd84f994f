"""Flat-bottomed position restraints, linear tails, summed distances and angles between vectors."""

import math
import unittest
from collections.abc import Callable

import numpy as np
from beads import CUBE, measure, offset, scattered, slope, write_beads, write_gro
from harness import ProgramTest, flags

POINTS = np.array(scattered(12, seed=5))
REFERENCE = POINTS + np.array(scattered(12, seed=6, width=0.6)) - 0.3
GAS = flags(electrostatics="reaction-field", restraint_reference="reference.gro")
AXES = {1: "xyz", 2: "xy", 3: "x", 4: "y", 5: "z", 6: "yz", 7: "xz", 8: "xy"}
BETWEEN_ATOMS = """[ bonds ]
1 2 10 0.1 0.2 0.3 40
[ distance_restraints ]
3 4 1 0 1 0.1 0.2 0.4 2
1 5 1 1 1 0.1 0.2 9 0.5
1 6 1 1 1 0.1 0.2 9 0.5
7 8 1 1 1 0.1 0.2 9 0.5
9 10 1 1 1 0.1 0.2 9 0.5
11 12 1 1 1 0.1 0.2 9 0.5
2 9 1 2 1 6 7 8 1
[ angle_restraints ]
1 2 2 7 1 30 25 2
[ angle_restraints_z ]
8 11 1 70 15 1
"""


def well(value: float, bounds: tuple[float, float, float, float], below: float, above: float) -> float:
    r1, r2, r3, r4 = bounds
    if value < r1:
        return below * (r1 - r2) * (value - r1 + (r1 - r2) / 2)
    if value > r4:
        return above * (r4 - r3) * (value - r4 + (r4 - r3) / 2)
    return below * min(value - r2, 0) ** 2 / 2 + above * max(value - r3, 0) ** 2 / 2


def flat_bottom(d: np.ndarray, axes: str, radius: float, k: float) -> float:
    excess = math.hypot(*(d["xyz".index(axis)] for axis in axes)) - abs(radius)
    return k * excess**2 / 2 if excess * radius > 0 else 0


def between_atoms(x: np.ndarray, box: np.ndarray, k: float) -> float:
    def vector(i: int, j: int) -> np.ndarray:
        return np.array(offset(x[i - 1], x[j - 1], box.tolist()))

    def distance(i: int, j: int) -> float:
        return math.hypot(*vector(i, j))

    def angle(a: np.ndarray, b: np.ndarray) -> float:
        return math.acos(a @ b / math.hypot(*a) / math.hypot(*b))

    summed = sum(distance(i, j) ** -6 for i, j in ((1, 5), (1, 6), (7, 8), (9, 10), (11, 12))) ** (-1 / 6)
    return (
        well(distance(1, 2), (0, 0.1, 0.2, 0.3), 40, 40)
        + well(distance(3, 4), (0, 0.1, 0.2, 0.4), 2 * k, 2 * k)
        + well(summed, (0, 0.1, 0.2, 9), k / 2, k / 2)
        + well(distance(2, 9), (0, 6, 7, 8), k, k)
        + 25 * (1 - math.cos(2 * (angle(vector(1, 2), vector(2, 7)) - math.radians(30))))
        + 15 * (1 - math.cos(angle(vector(8, 11), np.array((0, 0, 1))) - math.radians(70)))
    )


class Shapes(ProgramTest):
    def beads(self, sections: str = "") -> list[str]:
        write_gro(self.folder / "reference.gro", REFERENCE.tolist(), CUBE)
        return [*write_beads(self.folder, POINTS.tolist(), sections=sections), *GAS]

    def check(self, job: list[str], energy: Callable[[np.ndarray], float]) -> list[list[float]]:
        """Returns the virial."""
        found = self.result("energy", *job, forces="forces", ranks=3)
        self.assertAlmostEqual(found["energy"]["restraint"] / energy(POINTS), 1, delta=1e-5)
        moves = np.eye(POINTS.size).reshape(-1, *POINTS.shape)
        expected = [-slope(lambda h, move=move: energy(POINTS + h * move)) for move in moves]  # type: ignore[misc]
        np.testing.assert_allclose(np.loadtxt(self.folder / "forces").ravel(), expected, rtol=1e-5, atol=1e-3)
        return found["virial"]

    def test_every_flat_bottom_of_a_topology(self) -> None:
        shapes = [(n + 1, n + 1, radius) for n in range(8) for radius in (0.02, -0.5, 0.6, -0.001)]
        lines = "".join(f"{atom} 2 {shape} {radius} 300\n" for atom, shape, radius in shapes)
        self.check(
            self.beads("[ position_restraints ]\n" + lines),
            lambda x: sum(flat_bottom((x - REFERENCE)[n - 1], AXES[g], radius, 300) for n, g, radius in shapes),
        )

    def test_flat_bottoms_and_tails_from_options(self) -> None:
        values = {
            "positions": ("index 1, 200, within 0.5A", "index 2, 100, xz, beyond 0.7"),
            "distance": (
                "index 3, index 4, 0 to 0.1 to 0.2 to 0.3, 10, 30",
                "index 5, index 6, 6 to 7 to 8 to 9, 5, 0",
            ),
            "angle": ("index 7, index 8, index 9, 0 to 1 to 2 to 3, 50",),
            "dihedral": ("index 9, index 10, index 11, index 12, -20 to -10 to 10 to 20, 7, 9",),
        }
        words = [word for kind, texts in values.items() for text in texts for word in (f"--restrain-{kind}", text)]

        def energy(x: np.ndarray) -> float:
            def of(first: int, count: int) -> float:
                return measure(x[first - 1 : first - 1 + count].tolist(), CUBE)

            degree = math.radians(1)
            return (
                flat_bottom((x - REFERENCE)[0], "xyz", 0.05, 200)
                + flat_bottom((x - REFERENCE)[1], "xz", -0.7, 100)
                + well(of(3, 2), (0, 0.1, 0.2, 0.3), 10, 30)
                + well(of(5, 2), (6, 7, 8, 9), 5, 0)
                + well(of(7, 3), (0, degree, 2 * degree, 3 * degree), 50, 50)
                + well(of(9, 4), (-20 * degree, -10 * degree, 10 * degree, 20 * degree), 7, 9)
            )

        self.check([*self.beads(), *words], energy)
        for bounds in ("0 to 1 to 2", "0 to 2 to 1 to 3"):
            error = self.error(2, "energy", *self.beads(), restrain_distance=f"index 1, index 2, {bounds}, 5")
            self.assertIn("one, two or four rising bounds", error)

    def test_distance_and_angle_restraints_of_a_topology(self) -> None:
        job, box = self.beads(BETWEEN_ATOMS), np.array(CUBE, dtype=float)
        virial = self.check([*job, "--nmr-force-constant", "8"], lambda x: between_atoms(x, box, 8))
        for axis, unit in enumerate(np.eye(3)):
            work = slope(lambda h, u=unit: between_atoms(POINTS * (1 + h * u), box * (1 + h * u), 8))  # type: ignore[misc]
            self.assertAlmostEqual(virial[axis][axis], -work, delta=1e-3)
        for given, k in ((None, 1000), (0, 0)):
            found = self.result("energy", *job, nmr_force_constant=given)["energy"]["restraint"]
            self.assertAlmostEqual(found / between_atoms(POINTS, box, k), 1, delta=1e-6)

    def test_runs_keep_their_bits_and_notice_other_tails(self) -> None:
        job = [*self.beads(BETWEEN_ATOMS), *flags(nmr_force_constant=8, energy_every=50, thermostat="none", dt="1fs")]
        job += flags(restrain_positions="index 1 to 6, 100, within 0.1")
        self.result("run", *job, steps=400, output="one")
        self.result("run", *job, steps=170, output="many", ranks=3)
        self.result("run", *job, steps=400, output="many", ranks=2)
        self.assert_same_files("one", "many")
        rows = self.rows("one")
        spread = {name: np.ptp([row[name] for row in rows]) for name in ("total", "restraint")}
        self.assertLess(spread["total"], 0.005 * spread["restraint"])
        self.beads(BETWEEN_ATOMS.replace("0.2 0.3 40", "0.2 0.35 40"))
        self.assertIn("the system has changed", self.error(2, "run", *job, steps=500, output="one"))

    def test_exchanges_swap_radii_and_tails(self) -> None:
        job = [*self.beads(), *flags(replicas=2, exchange_every=5, mbar_every=5, energy_every=5)]
        job += flags(restrain_positions="index 1, 1, within 0.0{replica}1")
        job += flags(restrain_distance="index 3, index 4, 0 to 0.1 to 0.2 to 0.3{replica}, 3")
        self.result("run", *job, steps=23, output="md")
        self.result("run", *job, steps=40, output="md", ranks=2)
        self.assertGreater(len({row["state_0"] for row in self.rows("md.exchange")}), 1)
        thermal = 0.008314462618 * 300
        for state in range(2):
            for row, reduced in zip(self.rows(f"md.r00{state}"), self.rows(f"md.r00{state}.mbar"), strict=True):
                self.assertAlmostEqual(reduced[f"u_{state}"] * thermal, row["restraint"], delta=1e-5)
        first, distance = self.rows("md.r000.mbar")[0], measure(POINTS[2:4].tolist(), CUBE)
        for state in range(2):
            expected = flat_bottom((POINTS - REFERENCE)[0], "xyz", 0.001 + state / 100, 1)
            expected += well(distance, (0, 0.1, 0.2, 0.3 + state / 100), 3, 3)
            self.assertAlmostEqual(first[f"u_{state}"] * thermal, expected, delta=1e-5)


if __name__ == "__main__":
    unittest.main()
