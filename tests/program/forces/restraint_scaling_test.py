"""How the references of position restraints follow the cell, within a run and between stages."""

import math
import unittest
from itertools import combinations_with_replacement

import numpy as np
from beads import CUBE, OCTAHEDRON, Box, scattered, slope, write_beads, write_gro
from harness import DIPEPTIDE, ProgramTest
from trajectories import read_trajectory

# Beads that touch, each a molecule of its own.
REFERENCE = np.array([(2 + 0.3 * n, 2, 2) for n in range(8)]) + scattered(8, seed=1, width=0.1)
POINTS = REFERENCE + scattered(8, seed=2, width=0.3)
FILE_BOX = 1.1 * np.array(OCTAHEDRON)
K = 100


class Scaling(ProgramTest):
    def check(self, scaling: str | None, images: np.ndarray) -> None:
        def energy(points: np.ndarray, box: Box) -> float:
            to_present = np.linalg.solve(FILE_BOX, np.array(box))
            centre = REFERENCE.mean(axis=0)
            targets = REFERENCE if scaling == "none" else REFERENCE - centre + centre @ to_present
            return float(K / 2 * ((points - targets) ** 2).sum())

        def deformed(row: int, column: int, by: float) -> float:
            strain = np.eye(3)
            strain[column, row] += by
            return energy(POINTS @ strain, np.array(OCTAHEDRON) @ strain)

        write_gro(self.folder / "reference.gro", REFERENCE + images @ FILE_BOX, FILE_BOX)
        words = [*write_beads(self.folder, POINTS, OCTAHEDRON), "--restrain-positions", f"all, {K}"]
        words += ["--restraint-reference", "reference.gro"]
        found = self.result("energy", *words, restraint_scaling=scaling, ranks=2)
        self.assertAlmostEqual(found["energy"]["restraint"], energy(POINTS, OCTAHEDRON), delta=1e-3)
        for row, column in combinations_with_replacement(range(3), 2):
            derivative = slope(lambda by, row=row, column=column: deformed(row, column, by))
            self.assertAlmostEqual(found["virial"][row][column], -derivative, delta=5e-3)
        if scaling is None:
            copies = self.result("energy", *words, replicate="2x1x2")["energy"]["restraint"]
            self.assertAlmostEqual(copies, 4 * energy(POINTS, OCTAHEDRON), delta=5e-3)

    def test_by_default_they_move_with_their_centre_in_whatever_images_the_file_has_them(self) -> None:
        self.check(None, np.array([(0, 0, 0)] * 3 + [(1, 0, -1)] * 3 + [(0, 2, 0)] * 2))

    def test_with_none_they_stay(self) -> None:
        self.check("none", np.zeros((8, 3)))

    def test_a_later_stage_finds_the_references_where_the_barostat_left_them(self) -> None:
        words = [*write_beads(self.folder, POINTS, CUBE), "--restrain-positions", "all, 500"]
        words += ["--restraint-reference", "beads.gro", "--electrostatics", "reaction-field"]
        squeeze = {"barostat": "c-rescale", "pressure": 5000, "barostat_time": 1, "steps": 400}
        self.result("run", *words, **squeeze, output="npt")
        end = self.rows("npt")[-1]
        self.assertLess(end["volume"], 0.9 * 216)
        later = self.result("energy", *words, coordinates="npt.chk")["energy"]["restraint"]
        self.assertAlmostEqual(later, end["restraint"], delta=1e-3)

    def test_a_solute_keeps_its_size_while_either_barostat_shrinks_the_cell(self) -> None:
        def size(frame: int, name: str) -> float:
            solute = np.array(read_trajectory(self.folder / f"{name}.dcd")[frame].positions[:22])
            return math.sqrt(solute.var(axis=0).sum())

        job = {"restrain_positions": "not water, 50000", "dt": "1fs", "steps": 600, "trajectory_every": 600}
        job |= {"pressure": 5000, "barostat_every": 20}
        for barostat, more in (("c-rescale", {"barostat_time": 0.5}), ("monte-carlo", {})):
            self.result("run", *DIPEPTIDE, **job, **more, barostat=barostat, output=barostat)
            rows = self.rows(barostat)
            self.assertLess(rows[-1]["volume"], 0.95 * rows[0]["volume"])
            self.assertAlmostEqual(size(-1, barostat) / size(0, barostat), 1, delta=0.01)


if __name__ == "__main__":
    unittest.main()
