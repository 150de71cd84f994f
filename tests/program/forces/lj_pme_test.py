"""Dispersion on a mesh. The cases openmm/lj-pme and alchemy/lj-pme* of tests/data compare it with others."""

import itertools
import unittest

import numpy as np
from harness import DIPEPTIDE, ProgramTest, flags

BOX = np.array([[2.3, 0, 0], [0.5, 2.4, 0], [-0.7, 0.6, 2.6]])
CUTOFF = 0.9
TYPES = {"A": (0.30, 0.6), "B": (0.38, 1.5), "N": (0, 0), "S": (0.4, 6)}  # sigma and epsilon
KINDS = "ABABNBA"
KINDS_IN_B = "ANSSNBS"  # so sticky that what two changing atoms do to each other's images shows
POINTS = np.array([[2, 2, 2], [4, 2.5, 2], [9.8, 2, 2.5], [2, 13, 3], [3, 3, 3], [21.5, 4, 4], [12, 12, 14]]) / 10
EXCLUDED = ((0, 1), (0, 2), (0, 3))  # near, nearly a cutoff apart, and more
MESHED = [*DIPEPTIDE, *flags(lj_pme="true", lj_modifier="shift", dispersion_correction="false")]


def coefficients(a: str, b: str) -> tuple[float, float]:
    sigma, epsilon = (TYPES[a][0] + TYPES[b][0]) / 2, np.sqrt(TYPES[a][1] * TYPES[b][1])
    return 4 * epsilon * sigma**6, 4 * epsilon * sigma**12


def lattice_sum(shifted: bool, kinds: str = KINDS) -> tuple[float, np.ndarray, np.ndarray]:
    """The energy, forces and virial, over images in a sphere and a uniform fluid beyond it."""
    reach, energy, forces, virial = 20, 0.0, np.zeros_like(POINTS), np.zeros((3, 3))
    images = np.array(list(itertools.product(range(-12, 13), repeat=3))) @ BOX
    for i, j in itertools.product(range(len(kinds)), repeat=2):
        d = POINTS[i] - POINTS[j] + images
        d = d[np.argsort(np.linalg.norm(d, axis=1))][int(i == j or (min(i, j), max(i, j)) in EXCLUDED) :]
        d = d[np.linalg.norm(d, axis=1) < reach]
        r = np.linalg.norm(d, axis=1)
        mean = np.sqrt(coefficients(kinds[i], kinds[i])[0] * coefficients(kinds[j], kinds[j])[0])
        own6, own12 = coefficients(kinds[i], kinds[j])
        c6, c12 = np.where(r < CUTOFF, own6, mean), np.where(r < CUTOFF, own12, 0)
        shift = shifted * (c12 / CUTOFF**12 - (c6 - mean) / CUTOFF**6)
        tail = -4 * np.pi * mean / (3 * reach**3 * np.linalg.det(BOX))
        pushes = (12 * c12 / r**14 - 6 * c6 / r**8)[:, None] * d
        energy += (np.sum(c12 / r**12 - c6 / r**6 - shift) + tail) / 2
        forces[i] += pushes.sum(axis=0)
        virial += d.T @ pushes / 2 + tail * np.eye(3)
    return energy, forces, virial


class LjPme(ProgramTest):
    def gas(self, in_b: str = KINDS) -> list[str]:
        lines = ["[ defaults ]", "1 2", "[ atomtypes ]"]
        lines += [f"{name} 12 0 A {sigma} {epsilon}" for name, (sigma, epsilon) in TYPES.items()]
        lines += ["[ moleculetype ]", "GAS 0", "[ atoms ]"]
        lines += [f"{n} {kind} 1 GAS C{n} {n} 0 12 {in_b[n - 1]}" for n, kind in enumerate(KINDS, 1)]
        lines += ["[ exclusions ]", *(f"{i + 1} {j + 1}" for i, j in EXCLUDED)]
        (self.folder / "gas.top").write_text("\n".join([*lines, "[ system ]", "gas", "[ molecules ]", "GAS 1", ""]))
        rows = [f"    1GAS  {f'C{n}':>5}{n:5}{x:8.3f}{y:8.3f}{z:8.3f}" for n, (x, y, z) in enumerate(POINTS, 1)]
        cell = " ".join(map(str, BOX.ravel()[[0, 4, 8, 1, 2, 3, 5, 6, 7]]))
        (self.folder / "gas.gro").write_text("\n".join(["gas", str(len(rows)), *rows, cell, ""]))
        return flags(topology="gas.top", coordinates="gas.gro", cutoff=CUTOFF, lj_pme="true", accept="gas-density")

    def test_a_few_atoms_in_a_skewed_cell_have_their_lattice_sum(self) -> None:
        for modifier, ranks, mesh in (("shift", 1, "replicated"), ("none", 3, "distributed")):
            job = flags(lj_modifier=modifier, mesh=mesh, ewald_tolerance=1e-5, forces=f"{modifier}.txt")
            result = self.result("energy", *self.gas(), *job, ranks=ranks)
            energy, forces, virial = lattice_sum(modifier == "shift")
            self.assertAlmostEqual(result["energy"]["lj"], energy, delta=1e-4)
            self.assertEqual(result["energy"]["coulomb"], 0)
            # The tolerance allows 0.01 kJ/mol/nm. The weakest exclusion changes a force by 0.03.
            np.testing.assert_allclose(np.loadtxt(self.folder / f"{modifier}.txt"), forces, atol=3e-3)
            np.testing.assert_allclose(result["virial"], virial, atol=3e-3)

    def test_without_a_soft_core_alchemy_mixes_the_lattice_sums_of_both_states(self) -> None:
        for modifier, ranks, mesh in (("shift", 1, "replicated"), ("none", 3, "distributed")):
            job = flags(lj_modifier=modifier, mesh=mesh, ewald_tolerance=1e-5, forces="forces.txt", sc_alpha=0)
            result = self.result(
                "energy", *self.gas(KINDS_IN_B), *job, fep_lambdas="0 0.4 1", lambda_state=1, ranks=ranks
            )
            in_a, in_b = (lattice_sum(modifier == "shift", kinds) for kinds in (KINDS, KINDS_IN_B))
            energy, forces, virial = (0.6 * a + 0.4 * b for a, b in zip(in_a, in_b, strict=True))
            slope = in_b[0] - in_a[0]
            self.assertAlmostEqual(result["energy"]["lj"], energy, delta=1e-3)
            np.testing.assert_allclose(np.loadtxt(self.folder / "forces.txt"), forces, atol=0.01)
            np.testing.assert_allclose(result["virial"], virial, atol=0.01)
            self.assertAlmostEqual(result["alchemy"]["dhdl"]["fep"], slope, delta=2e-3)
            np.testing.assert_allclose(result["alchemy"]["delta_h"], [-0.4 * slope, 0, 0.6 * slope], atol=2e-3)

    def test_the_cutoff_hardly_matters_to_water_and_neither_does_the_mesh(self) -> None:
        def energy(**options: object) -> float:
            return self.result("energy", *MESHED, **options)["energy"]["lj"]

        exact = energy(cutoff=1.1, ewald_tolerance=1e-5)
        self.assertGreater(energy(cutoff=0.9, lj_pme="false") - exact, 100)
        for options in ({}, {"halve_mesh": "true"}):
            self.assertAlmostEqual(energy(cutoff=0.9, **options), exact, delta=2)
        self.assertAlmostEqual(energy(cutoff=0.9, replicate="2x1x2", ranks=2) / 4, exact, delta=2)

    def test_rest2_scales_all_of_it(self) -> None:
        full = self.result("energy", *MESHED)["energy"]["lj"]
        quarter = self.result("energy", *MESHED, temper="all", temperature=100, solute_temperature=400)["energy"]["lj"]
        self.assertAlmostEqual(4 * quarter, full, delta=0.02)

    def test_ranks_and_a_restart_change_no_bit(self) -> None:
        for barostat, mesh in (("c-rescale", "replicated"), ("monte-carlo", "distributed")):
            job = [*MESHED, *flags(barostat=barostat, barostat_every=20, mesh=mesh, energy_every=10)]
            self.result("run", *job, trajectory_every=20, steps=80, output=f"one-{mesh}")
            self.result("run", *job, trajectory_every=20, steps=35, output=mesh, ranks=4)
            self.result("run", *job, trajectory_every=20, steps=80, output=mesh, ranks=3)
            self.assert_same_files(f"one-{mesh}", mesh)

    def test_what_it_cannot_go_with_is_refused(self) -> None:
        for options, cause in (
            ({"lj_modifier": "switch"}, "no switch"),
            ({"dispersion_correction": "true"}, "already sums"),
            ({"lj_cutoff": 0.7}, "equal the cutoff"),
            ({"electrostatics": "reaction-field"}, "electrostatics = ewald"),
        ):
            self.assertIn(cause, self.error(2, "energy", *MESHED, **options))
        (self.folder / "run.mdp").write_text("coulombtype = PME\nvdwtype = PME\nlj-pme-comb-rule = Lorentz-Berthelot\n")
        self.assertIn("run.mdp:3: lj-pme-comb-rule", self.error(2, "energy", *self.gas(), mdp="run.mdp"))


if __name__ == "__main__":
    unittest.main()
