"""Runs, stages and copies get noise of their own, and a seed repeats a run."""

import math
import re
import unittest

from beads import scattered, write_beads
from harness import DIPEPTIDE, VACUUM, ProgramTest
from trajectories import read_trajectory


class Randomness(ProgramTest):
    def test_each_run_draws_a_seed_that_the_log_shows_and_that_repeats_it(self) -> None:
        seeds = {}
        for name, ranks in (("a", 1), ("b", 2)):
            self.result("run", *VACUUM, steps=20, seed=None, output=name, ranks=ranks)
            seeds[name] = re.findall(r"seed = (\d+) +# drawn at random", (self.folder / f"{name}.log").read_text())[0]
        self.assertNotEqual(self.rows("a")[-1]["kinetic"], self.rows("b")[-1]["kinetic"])
        self.result("run", *VACUUM, steps=20, seed=seeds["b"], output="again")
        self.assert_same_files("b", "again")

    def test_a_resumed_run_keeps_its_seed(self) -> None:
        self.result("run", *VACUUM, steps=13, seed="Random", output="parts")
        seed = re.findall(r"seed = (\d+)", self.messages)[0]
        self.result("run", *VACUUM, steps=40, seed="random", output="parts", ranks=2)
        self.result("run", *VACUUM, steps=40, seed=seed, output="whole")
        self.assert_same_files("parts", "whole")
        self.assertIn(f"seed was {seed} and is now 7", self.error(2, "run", *VACUUM, steps=50, seed=7, output="parts"))

    def test_chained_stages_get_new_noise_from_one_seed(self) -> None:
        # Free beads under strong friction move by the noise alone.
        beads = write_beads(self.folder, [[2 + x for x in point] for point in scattered(20, seed=1, width=2)])
        stage = {"steps": 100, "trajectory_every": 100, "friction": 500, "electrostatics": "reaction-field", "seed": 5}
        moves = []
        for number, coordinates in enumerate(("beads.gro", "0.chk")):
            self.result("run", *beads, **stage, coordinates=coordinates, output=number)
            first, last = (frame.positions for frame in read_trajectory(self.folder / f"{number}.dcd"))
            moves.append([b[k] - a[k] for a, b in zip(first, last, strict=True) for k in range(3)])
        cosine = sum(a * b for a, b in zip(*moves, strict=True)) / math.hypot(*moves[0]) / math.hypot(*moves[1])
        self.assertLess(abs(cosine), 0.5)  # four deviations

    def test_copies_part_without_langevin_noise_and_keep_the_temperature(self) -> None:
        self.result("run", *DIPEPTIDE, steps=100, output="one")
        stage = {"coordinates": "one.chk", "replicate": "2x1x1", "steps": 200, "trajectory_every": 200}
        for thermostat in ("v-rescale", "none"):
            self.result("run", *DIPEPTIDE, **stage, thermostat=thermostat, output=thermostat)
            start = self.rows(thermostat)[0]["temperature"]
            self.assertAlmostEqual(start, self.rows("one")[-1]["temperature"], delta=2)
            atoms = read_trajectory(self.folder / f"{thermostat}.dcd")[-1].positions
            half = len(atoms) // 2
            gaps = sorted(abs(a[1] - b[1]) for a, b in zip(atoms[:half], atoms[half:], strict=True))
            self.assertGreater(gaps[half // 2], 0.005)


if __name__ == "__main__":
    unittest.main()
