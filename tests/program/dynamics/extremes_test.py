"""Runs that leave what their start suggested: huge sums, heat, new masses, parting atoms and tight cells."""

import gzip
import math
import re
import unittest

import numpy as np
from beads import CUBE, scattered, write_beads
from harness import AMBER, DIPEPTIDE, VACUUM, ProgramTest
from trajectories import read_trajectory

COULOMB = 138.935458
FIELD = ["--electrostatics", "reaction-field", "--rf-dielectric", "1"]


class LargeSums(ProgramTest):
    """Each contribution fits a 32-bit sum, and their total does not."""

    def first_force(self, *words: str, ranks: int = 1) -> float:
        self.result("energy", *words, forces="forces", ranks=ranks)
        return float(np.loadtxt(self.folder / "forces")[0, 0])

    def assert_acts(self, expected: float, *words: str) -> None:
        """On the first bead along x, in an evaluation and in steps."""
        for ranks in (1, 3):
            self.assertAlmostEqual(self.first_force(*words, ranks=ranks) / expected, 1, delta=1e-4)
        dt, steps = 1e-6, 250
        job = {"dt": dt, "steps": steps, "trajectory_every": steps, "thermostat": "none", "temperature": 0}
        for ranks in (1, 3):
            self.result("run", *words, **job, output=ranks, ranks=ranks, rebuild_interval=50)
        self.assert_same_files("1", "3")
        first, last = read_trajectory(self.folder / "1.dcd")
        moved = last.positions[0][0] - first.positions[0][0]
        self.assertAlmostEqual(moved / (expected / 12 * dt**2 * steps * (steps + 1) / 2), 1, delta=0.02)

    def test_restraints(self) -> None:
        beads = write_beads(self.folder, [(1, 1, 1), (3, 1, 1)])
        (self.folder / "many.txt").write_text("1 2 0.5\n" * 1750)
        self.assert_acts(1750 * 150, *beads, "--distance-restraint-file", "many.txt, 100")

    def test_bonds(self) -> None:
        bonds = "[ bonds ]\n" + "1 2 1 0.1 100000\n" * 18
        self.assert_acts(18 * 14000, *write_beads(self.folder, [(1, 1, 1), (1.24, 1, 1)], sections=bonds), *FIELD)

    def test_pairs(self) -> None:
        # One charge is drawn to a cloud of others, which exclude each other.
        cloud = np.array(scattered(240, seed=1, width=0.05)) + np.array((1.5, 1.2, 1.2))
        first = np.array((1.0, 1.2, 1.2))
        others = "".join(f"{n} {' '.join(map(str, range(n + 1, 242)))}\n" for n in range(2, 241))
        beads = write_beads(
            self.folder, [first, *cloud], charges=[-20] + [0.11] * 240, sections=f"[ exclusions ]\n{others}"
        )
        offsets = cloud - first
        expected = COULOMB * 20 * 0.11 * (offsets[:, 0] / np.linalg.norm(offsets, axis=1) ** 3).sum()
        self.assertGreater(expected, 2e5)
        self.assert_acts(expected, *beads, *FIELD)

    def test_energies_and_virials(self) -> None:
        beads = write_beads(self.folder, [(1, 1, 1), (3, 1, 1)])
        (self.folder / "many.txt").write_text("1 2 1\n" * 30000)
        found = self.result("energy", *beads, distance_restraint_file="many.txt, 5e5")
        self.assertAlmostEqual(found["energy"]["restraint"] / 7.5e9, 1, delta=1e-6)
        self.assertAlmostEqual(found["virial"][0][0] / -3e10, 1, delta=1e-6)


class Heat(ProgramTest):
    def test_lists_grow_with_the_temperature_on_any_ranks_and_across_a_restart(self) -> None:
        # Beads that start in each other's way turn that energy into heat.
        grid = np.indices((8, 8, 8)).reshape(3, -1).T * 0.27 + scattered(512, seed=1, width=0.06)
        beads = write_beads(self.folder, grid, 2.16 * np.eye(3), epsilon=0.8)
        job = [*beads, *FIELD, "--cutoff", "0.6", "--thermostat", "none", "--dt", "1fs", "--energy-every", "20"]
        self.result("run", *job, steps=1000, output="whole")
        first, last = (float(re.findall(r"lists (?:are now )?of (\S+) nm", self.messages)[n]) for n in (0, -1))
        hottest = np.mean([row["temperature"] for row in self.rows("whole")[25:]])
        self.assertGreater(hottest, 1000)
        planned = self.result("info", *job, temperature=hottest)["layout"]
        self.assertGreater(planned["list_radius"], first)
        self.assertGreaterEqual(last, round(planned["list_radius"], 3))
        self.result("run", *job, steps=130, output="parts", ranks=3)
        self.result("run", *job, steps=1000, output="parts", ranks=2)
        self.assert_same_files("whole", "parts")

    def test_lists_grow_with_the_density(self) -> None:
        job = {"barostat": "c-rescale", "barostat_time": 0.5, "barostat_every": 10, "pressure": 30000, "dt": "1fs"}
        self.result("run", *DIPEPTIDE, **job, thermostat="v-rescale", thermostat_time=0.01, steps=1000, cutoff=0.6)
        self.assertGreater(self.rows("tessera")[-1]["density"], 1.25)
        self.assertIn("the lists are now of", self.messages)

    def test_other_hydrogen_masses_keep_the_temperature(self) -> None:
        job = [*VACUUM, "--topology", str(AMBER / "dna/system.prmtop.gz"), "--dt", "0.5fs"]
        start = str(AMBER / "dna/system.rst7.gz")
        for name, mass in (("light", None), ("heavy", 3)):
            self.result(
                "run",
                *job,
                coordinates=start,
                steps=300,
                friction=50,
                hydrogen_mass=mass,
                output=name,
                final_structure=f"{name}.rst7",
            )
        stages = [("light.chk", 3), ("light.rst7", 3), ("heavy.chk", None), ("heavy.chk", 3), ("heavy.rst7", 3)]
        for number, (coordinates, mass) in enumerate(stages):
            self.result("run", *job, coordinates=coordinates, hydrogen_mass=mass, steps=0, output=number)
            before = self.rows(coordinates[:5])[-1]["temperature"]
            self.assertAlmostEqual(self.rows(str(number))[0]["temperature"] / before, 1, delta=0.05, msg=coordinates)
            self.assertEqual("other hydrogen masses" in self.messages, number < 3)


class PartingAtoms(ProgramTest):
    def test_terms_that_no_stiff_bond_holds_work_at_any_distance(self) -> None:
        box = 2 * np.array(CUBE)
        terms = {
            "exclusion": "[ exclusions ]\n1 2\n",
            "pair": "[ pairs ]\n1 2 1\n",
            "bond": "[ bonds ]\n1 2 6 0.4 10\n",
            "angle": "[ bonds ]\n1 3 1 0.15 1e5\n[ angles ]\n3 1 2 1 90 50\n",
        }
        for name, sections in terms.items():
            points = [(1, 1, 1), (1.4, 1, 1), (1, 1.15, 1)]
            beads = write_beads(self.folder, points, box, sections=sections, charges=(0.1, -0.1, 0))
            job = {
                "restrain_distance": "index 1, index 2, 5, 100",
                "friction": 10,
                "steps": 1500,
                "trajectory_every": 1500,
            }
            self.result("run", *beads, *FIELD, **job, output=name, ranks=2)
            a, b, _ = read_trajectory(self.folder / f"{name}.dcd")[-1].positions
            self.assertGreater(math.dist(a, b), 3.5)
            anew = self.result(
                "energy", *beads, *FIELD, restrain_distance=job["restrain_distance"], coordinates=f"{name}.chk"
            )
            self.assertAlmostEqual(anew["energy"]["potential"], self.rows(name)[-1]["potential"], delta=1e-3)


class MisplacedHydrogens(ProgramTest):
    def test_the_minimum_does_not_depend_on_where_a_builder_left_them(self) -> None:
        lines = gzip.decompress((AMBER / "vacuum/system.rst7.gz").read_bytes()).decode().splitlines()
        sound = np.array([float(line[at : at + 12]) for line in lines[2:] for at in range(0, len(line), 12)]).reshape(
            -1, 3
        )
        # Hydrogens of the alanine dipeptide, by their parents. 9 is on the chiral carbon.
        parents = {0: 1, 2: 1, 3: 1, 7: 6, 9: 8, 11: 10, 12: 10, 13: 10, 17: 16}
        places = {
            "at the origin": lambda _atom, _parent: (0, 0, 0),
            "on their parents": lambda _atom, parent: sound[parent],
            "too near": lambda atom, parent: 0.7 * sound[parent] + 0.3 * sound[atom],
            "far away": lambda _atom, _parent: (999, 999, 999),
            "in one direction": lambda _atom, parent: (
                sound[parent] + 1.09 * unit(sound[{1: 4, 6: 4, 8: 6, 10: 8, 16: 14}[parent]] - sound[parent])
            ),
        }

        def unit(v: np.ndarray) -> np.ndarray:
            return v / np.linalg.norm(v)

        def handedness(x: np.ndarray) -> float:
            return float(np.sign(np.linalg.det(x[[6, 10, 14]] - x[9])))

        for constraints in ("h-bonds", "none"):
            job = [*VACUUM, "--constraints", constraints, "--restrain-positions", "not hydrogen, 1000"]
            expected = self.result("minimize", *job, output=constraints)["energy"]["potential"]
            for number, (name, place) in enumerate(places.items()):
                x = sound.copy()
                for atom, parent in parents.items():
                    x[atom] = place(atom, parent)
                rows = ["".join(f"{value:12.7f}" for value in pair) for pair in x.reshape(-1, 6)]
                (self.folder / "built.rst7").write_text("\n".join([*lines[:2], *rows, ""]))
                prefix = f"{constraints}{number}"
                found = self.result(
                    "minimize", *job, coordinates="built.rst7", output=prefix, final_structure=f"{prefix}.pdb"
                )
                self.assertTrue(found["converged"], name)
                self.assertAlmostEqual(found["energy"]["potential"], expected, delta=3, msg=name)
                atoms = [
                    line for line in (self.folder / f"{prefix}.pdb").read_text().splitlines() if line.startswith("ATOM")
                ]
                final = np.array([[float(line[at : at + 8]) for at in (30, 38, 46)] for line in atoms])
                self.assertEqual(handedness(final), handedness(sound), name)

    def test_a_straight_or_collapsed_water_is_mended(self) -> None:
        lines = gzip.decompress((AMBER / "dipeptide/system.rst7.gz").read_bytes()).decode().splitlines()
        x = np.array([float(line[at : at + 12]) for line in lines[2:-1] for at in range(0, len(line), 12)]).reshape(
            -1, 3
        )
        x[23], x[24] = x[22] + (0.96, 0, 0), x[22] - (0.96, 0, 0)
        x[26] = x[27] = x[25]
        rows = ["".join(f"{value:12.7f}" for value in x.ravel()[at : at + 6]) for at in range(0, x.size, 6)]
        (self.folder / "built.rst7").write_text("\n".join([*lines[:2], *rows, lines[-1], ""]))
        found = self.result("minimize", *DIPEPTIDE, coordinates="built.rst7", steps=30)
        self.assertLess(found["energy"]["potential"], found["initial_potential"])


class TightCells(ProgramTest):
    def test_a_dodecahedron_serves_while_its_images_are_two_cutoffs_apart(self) -> None:
        side = 2.41
        box = side * np.array([(1, 0, 0), (0, 1, 0), (0.5, 0.5, math.sqrt(0.5))])
        fractions = np.indices((4, 4, 4)).reshape(3, -1).T / 4 + scattered(64, seed=1, width=0.08)
        excluded = "[ exclusions ]\n" + "".join(f"1 {n}\n" for n in range(2, 65))
        excluded += "[ bonds ]\n2 3 1 0.6 1e5\n3 4 1 0.6 1e5\n[ angles ]\n2 3 4 1 150 100\n"
        beads = write_beads(self.folder, fractions @ box, box, charges=[0.3, -0.3] * 32, epsilon=1, sections=excluded)
        job = [*beads, "--cutoff", "1.2", "--ewald-tolerance", "2e-5"]
        found = self.result("energy", *job, forces="forces", ranks=2)["energy"]

        shifts = (np.indices((5, 5, 5)).reshape(3, -1).T - 2) @ box
        points = fractions @ box
        r = np.linalg.norm(points[:, None, None] - points[None, :, None] + shifts, axis=-1).min(axis=-1)
        r = r[1:, 1:][np.triu_indices(63, 1)]
        lj = 4 * ((0.3 / r[r < 1.2]) ** 12 - (0.3 / r[r < 1.2]) ** 6 - 0.25**12 + 0.25**6)
        self.assertAlmostEqual(found["lj"], lj.sum(), delta=1e-4)
        # A shorter cutoff splits the same Ewald sum otherwise.
        shorter = self.result("energy", *job, cutoff=0.8)["energy"]
        for term in ("coulomb", "bond", "angle"):
            self.assertAlmostEqual(found[term], shorter[term], delta=0.03)
        self.assertIn("which is 2.4100 nm", self.error(2, "energy", *job, cutoff=1.21))

        job += ["--steps", "300", "--dt", "1fs", "--thermostat", "none", "--energy-every", "100"]
        for ranks in (1, 2):
            self.result("run", *job, output=ranks, ranks=ranks)
        self.assert_same_files("1", "2")
        self.assertAlmostEqual(self.rows("1")[-1]["total"], self.rows("1")[1]["total"], delta=1)

    def test_a_run_that_has_met_the_limit_stays_there(self) -> None:
        beads = write_beads(self.folder, scattered(8, seed=1, width=2), 2.1 * np.eye(3))
        job = [*beads, *FIELD, "--barostat", "c-rescale", "--pressure", "20000", "--steps", "5000"]
        first = self.error(3, "run", *job)
        self.assertIn("the least is twice the cutoff", first)
        files = {name: content for name, content in self.files().items() if name != "tessera.log"}
        self.assertIn(self.error(3, "run", *job, ranks=2), first)
        self.assertEqual({name: self.files()[name] for name in files}, files)


if __name__ == "__main__":
    unittest.main()
