"""A Lennard-Jones cutoff inside Coulomb's, GROMACS's force switch, and the forms of the dispersion correction."""

import itertools
import math
import unittest

import numpy as np
from beads import scattered, write_beads
from harness import DIPEPTIDE, ProgramTest, flags

BAR = 0.0602214076  # kJ/mol/nm^3
EDGE, SIDE, START, END = 2.8, 7, 0.7, 0.9
ATOMS, VOLUME = SIDE**3, EDGE**3
COEFFICIENTS = {6: -4 * 0.3**6, 12: 4 * 0.3**12}  # of r^-n, for an epsilon of 1


def modified(modifier: str, n: int, r: np.ndarray) -> np.ndarray:
    """What becomes of r^-n inside the cutoff."""
    if modifier == "shift":
        return r**-n - END**-n
    if modifier == "none":
        return r**-n
    d, t = END - START, np.maximum(r - START, 0)
    a = -n * ((n + 4) * END - (n + 1) * START) / (END ** (n + 2) * d**2)
    b = n * ((n + 3) * END - (n + 1) * START) / (END ** (n + 2) * d**3)
    return r**-n - END**-n + a * (d**3 - t**3) / 3 + b * (d**4 - t**4) / 4


class Cutoffs(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        grid = np.array(list(itertools.product(range(SIDE), repeat=3))) * EDGE / SIDE
        self.points = grid + np.array(scattered(ATOMS, seed=2, width=0.1))
        box = ((EDGE, 0, 0), (0, EDGE, 0), (0, 0, EDGE))
        self.job = write_beads(self.folder, self.points.tolist(), box, epsilon=1)
        self.job += flags(electrostatics="reaction-field", switch_distance=START)

    def test_each_modifier_ends_at_the_lj_cutoff(self) -> None:
        for modifier in ("none", "shift", "switch", "charmm-switch", "force-switch", "gromacs-switch"):
            job = [*self.job, *flags(lj_modifier=modifier, dispersion_form="gromacs")]
            one = self.result("energy", *job, cutoff=END, forces="one")["energy"]
            two = self.result("energy", *job, cutoff=1.2, lj_cutoff=END, forces="two")["energy"]
            for term in ("lj", "dispersion"):
                self.assertAlmostEqual(two[term] / one[term], 1, delta=1e-5, msg=modifier)
            np.testing.assert_allclose(np.loadtxt(self.folder / "two"), np.loadtxt(self.folder / "one"), atol=5e-3)
        self.assertIn("at most the cutoff", self.error(2, "energy", *self.job, cutoff=END, lj_cutoff=1))

    def test_gromacs_switch_and_correction_follow_their_formulas(self) -> None:
        apart = self.points[:, None] - self.points
        r = np.linalg.norm(apart - EDGE * np.round(apart / EDGE), axis=2)[np.triu_indices(ATOMS, 1)]
        inside = (np.arange(9000) + 0.5) * END / 9000
        for modifier, form in itertools.product(("none", "shift", "gromacs-switch"), ("gromacs", "gromacs-c6")):
            with self.subTest(modifier=modifier, form=form):
                name = modifier + form
                job = [*self.job, *flags(cutoff=END, lj_modifier=modifier, dispersion_form=form, steps=0)]
                self.result("run", *job, output=name)
                self.result("run", *job, dispersion_pressure="false", output=name + "-energy")
                (row,), (plain,) = self.rows(name), self.rows(name + "-energy")
                lj = sum(c * modified(modifier, n, r[r < END]).sum() for n, c in COEFFICIENTS.items())
                self.assertAlmostEqual(row["lj"] / lj, 1, delta=1e-5)

                energy = work = 0.0
                for n in (6, 12) if form == "gromacs" else (6,):
                    flat = np.maximum(inside, 0.5)  # the difference is constant there, and would lose digits
                    lost = flat**-n - modified(modifier, n, flat)
                    integral = 4 * math.pi * (END * np.mean(inside**2 * lost) + END ** (3 - n) / (n - 3))
                    energy += COEFFICIENTS[n] * ATOMS / 2 * (ATOMS / VOLUME * integral - lost[0])
                    impulse = 4 * math.pi * END ** (3 - n) / 3 if modifier == "none" else 0
                    work += COEFFICIENTS[n] * ATOMS**2 / 2 / VOLUME * (integral + impulse)
                self.assertAlmostEqual(row["dispersion"] / energy, 1, delta=1e-5)
                self.assertEqual(row["dispersion"], plain["dispersion"])
                self.assertAlmostEqual((row["pressure"] - plain["pressure"]) * BAR * VOLUME / work, 1, delta=1e-5)

    def test_ambers_correction_has_only_the_attraction(self) -> None:
        found = self.result("energy", *self.job, cutoff=END, lj_modifier="none", dispersion_form="amber")
        expected = 2 * math.pi * ATOMS**2 * COEFFICIENTS[6] / (3 * VOLUME * END**3)
        self.assertAlmostEqual(found["energy"]["dispersion"] / expected, 1, delta=1e-9)

    def test_coulomb_terms_keep_their_own_cutoff(self) -> None:
        job = [*DIPEPTIDE, *flags(electrostatics="reaction-field")]
        whole, cut = (self.result("energy", *job, lj_cutoff=end)["energy"] for end in (None, 0.6))
        self.assertEqual(cut["coulomb"], whole["coulomb"])
        self.assertGreater(cut["lj"], whole["lj"] + 10)


if __name__ == "__main__":
    unittest.main()
