"""Morse bonds, from a GROMACS topology to the kernels."""

import math
import unittest

import numpy as np
from beads import CUBE, scattered, write_gro
from harness import ProgramTest

DEPTH, BETA, LENGTH = 400, 20, 0.15
TOPOLOGY = f"""[ defaults ]
1 2
[ atomtypes ]
C 6 12 0 A 0.3 0
H 1 1 0 A 0.3 0
[ bondtypes ]
C C 3 {LENGTH} {DEPTH} {BETA}
[ moleculetype ]
M 3
[ atoms ]
1 C 1 M C1 1 0
2 C 1 M C2 1 0
3 H 1 M H 1 0
[ bonds ]
1 2 3
2 3 3 0.11 300 18
[ system ]
chains
[ molecules ]
M {{}}
"""


class Morse(ProgramTest):
    def chains(self, count: int) -> np.ndarray:
        """Carbon pairs from squeezed to nearly broken."""
        first = np.array(scattered(count, seed=1))
        second = first + np.outer(np.linspace(0.11, 0.4, count), (0.6, 0.8, 0))
        points = np.stack([first, second, second + np.array((0, 0, 0.12))], axis=1)
        (self.folder / "a.top").write_text(TOPOLOGY.format(count))
        labels = [(n // 3 + 1, "M", ("C1", "C2", "H")[n % 3]) for n in range(3 * count)]
        write_gro(self.folder / "a.gro", points.reshape(-1, 3), CUBE, labels)
        self.job = ["--topology", "a.top", "--coordinates", "a.gro", "--electrostatics", "reaction-field"]
        return points

    def test_energies_and_forces_follow_the_formula(self) -> None:
        # So many bonds that they migrate with their patches, and so few that they count as far terms.
        for count in (21000, 30):
            points = self.chains(count)
            remaining = np.exp(-BETA * (np.linalg.norm(points[:, 1] - points[:, 0], axis=1) - LENGTH))
            found = self.result("energy", *self.job, constraints="none", forces="forces", ranks=2)
            expected = DEPTH * ((1 - remaining) ** 2).sum() + count * 300 * (1 - math.exp(-0.18)) ** 2
            self.assertAlmostEqual(found["energy"]["bond"] / expected, 1, delta=2e-6)
            pull = np.outer(2 * DEPTH * BETA * (1 - remaining) * remaining, (0.6, 0.8, 0))
            np.testing.assert_allclose(np.loadtxt(self.folder / "forces")[::3], pull, rtol=1e-5, atol=0.05)

    def test_they_join_molecules_and_those_to_hydrogen_are_constrained(self) -> None:
        self.chains(30)
        found = self.result("info", *self.job)
        self.assertEqual((found["terms"]["morse_bonds"], found["molecules"]), (60, 30))
        self.assertEqual(found["degrees_of_freedom"], 30 * 8)

    def test_dynamics_conserves_energy_and_notices_other_constants(self) -> None:
        self.chains(30)
        job = [*self.job, "--thermostat", "none", "--dt", "0.1fs", "--energy-every", "100"]
        for ranks in (1, 3):
            self.result("run", *job, steps=500, output=ranks, ranks=ranks)
        self.assert_same_files("1", "3")
        rows = self.rows("1")
        self.assertGreater(abs(rows[-1]["bond"] - rows[0]["bond"]), 300)
        self.assertAlmostEqual(rows[-1]["total"], rows[0]["total"], delta=3)
        (self.folder / "a.top").write_text(TOPOLOGY.format(30).replace("300 18", "300 19"))
        self.assertIn("the system has changed", self.error(2, "run", *job, steps=600, output=1))


if __name__ == "__main__":
    unittest.main()
