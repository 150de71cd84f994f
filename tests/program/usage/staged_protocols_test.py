"""Other programs' protocols run as they are, and give those programs' energies."""

import json
import math
import unittest
from collections.abc import Callable
from pathlib import Path

import staged_protocols as protocols
from harness import ProgramTest

GROMACS = ["--topology", "topol.top", "--restraint-reference", "reference.gro"]
AMBER = ["--topology", "system.prmtop", "--restraint-reference", "reference.rst7"]
PARTS = {
    "bond": ["bond"],
    "angle": ["angle"],
    "torsion": ["dihedral", "improper"],
    "lj": ["lj", "lj14", "dispersion"],
    "coulomb": ["coulomb", "coulomb14"],
    "restraint": ["restraint"],
    "external": ["external"],
}
Writer = Callable[[Path], list[str]]


class Energies(ProgramTest):
    def compare(self, write: Writer, *words: str) -> None:
        references = json.loads((protocols.DATA / "references.json").read_text())[write.__name__]
        self.assertEqual(write(self.folder), list(references))
        for name, expected in references.items():
            found = self.result("energy", "-c", name, *words, ewald_tolerance=1e-5)["energy"]
            for term, value in expected.items():
                with self.subTest(file=name, term=term):
                    total = sum(found.get(part, 0) for part in PARTS[term])
                    self.assertAlmostEqual(total, value, delta=0.02 + 1e-4 * abs(value))

    def test_mdp_files_give_the_energies_of_gromacs(self) -> None:
        for write in (protocols.protein_mdp, protocols.varied_mdp, protocols.membrane_mdp):
            self.compare(write, *GROMACS, "--coordinates", "start.gro")

    def test_mdin_files_give_the_energies_of_sander(self) -> None:
        for write in (protocols.protein_mdin, protocols.varied_mdin, protocols.membrane_mdin):
            self.compare(write, *AMBER, "--coordinates", "start.rst7")


class Stages(ProgramTest):
    def run_stages(self, write: Writer, words: list[str], start: str | None) -> list[str]:
        """Returns the log of each stage. Without `start`, the files themselves say where they start."""
        logs = []
        for name in write(self.folder):
            result = self.result("run", "-c", name, *words, coordinates=start)
            self.assertTrue(result["finished"], name)
            logs.append(self.messages)
            if "largest_force" in result:
                self.assertLess(result["energy"]["potential"], result["initial_potential"])
            else:
                self.assertEqual([row["step"] for row in self.rows(Path(name).stem)], [0, 5, protocols.STEPS])
            start = start and f"{Path(name).stem}.chk"
        return logs

    def assert_membrane_protocol(self, logs: list[str], thermostat: str) -> None:
        """`logs` are those of the six equilibrations and of production."""
        for log, (head, _, step, holds_pressure) in zip(logs, protocols.MEMBRANE_STAGES, strict=False):
            self.assertRegex(log, rf"Ensemble: {'NPT' if holds_pressure else 'NVT'} at 303.15 K.* \({thermostat}")
            self.assertEqual("semi-isotropic c-rescale" in log, holds_pressure)
            self.assertIn(f"dt = 0.00{step} ", log)
            self.assertTrue("64 restraints" in log or not head)
        self.assertGreater(self.rows("step6.1_equilibration")[0]["restraint"], 0)
        self.assertNotIn("restraint", self.rows("step7_production")[0])
        # Each stage goes on from the positions and velocities of the one before.
        before, after = self.rows("step6.6_equilibration")[-1], self.rows("step7_production")[0]
        for column in ("temperature", "volume", "coulomb"):
            self.assertAlmostEqual(after[column] / before[column], 1, delta=0.01)

    def test_a_membrane_from_mdp_files(self) -> None:
        self.assert_membrane_protocol(self.run_stages(protocols.membrane_mdp, GROMACS, "start.gro")[1:], "v-rescale")
        self.assertIn("replaced: tcoupl, by v-rescale", self.messages)
        self.assertGreater(min(self.size("step7_production.xtc"), self.size("step7_production.trr")), 0)

    def test_a_membrane_from_mdin_files(self) -> None:
        self.assert_membrane_protocol(self.run_stages(protocols.membrane_mdin, AMBER, "start.rst7")[1:], "langevin")
        self.assertIn("semi-isotropic monte-carlo", self.messages)

    def test_a_membrane_from_namd_files(self) -> None:
        self.assert_membrane_protocol(self.run_stages(protocols.membrane_namd, [], None), "langevin")
        self.assertGreater(self.size("step6.1_equilibration.min.chk"), 0)

    def test_a_protein_from_mdp_files(self) -> None:
        logs = self.run_stages(protocols.protein_mdp, GROMACS, "start.gro")
        self.assertEqual(["position_restraints" in log for log in logs], [False, True, True, False])
        self.assertEqual(["Ensemble: NPT at 300 K" in log for log in logs], [False, False, True, True])

    def test_a_protein_from_mdin_files(self) -> None:
        logs = self.run_stages(protocols.protein_mdin, AMBER, "start.rst7")
        self.assertIn("annealing = 0:100 0.01:298 ", logs[1])
        self.assertAlmostEqual(self.rows("2mdheat")[0]["temperature"], 100, delta=15)
        self.assertAlmostEqual(self.rows("6md")[0]["temperature"], 298, delta=40)

    def test_a_protein_from_namd_files(self) -> None:
        logs = self.run_stages(protocols.protein_namd, [], None)
        self.assertIn("lj-modifier = force-switch", logs[0])
        self.assertIn("and 1.01325 bar (isotropic c-rescale", logs[1])

    def test_the_restraints_of_namd_have_its_definitions(self) -> None:
        name = protocols.membrane_namd(self.folder)[0]
        system = protocols.Molecules.read("membrane")
        heights = sorted(system.points[n - 1][2] for n in system.atoms("PC", "P31"))
        planes = sum(5 / 2 * (z - round(z)) ** 2 for z in (sum(heights[:16]) / 16, sum(heights[16:]) / 16))
        (self.folder / "restraints/dihe.txt").write_text("bond 0 99 $FC 3.5\nwall 0 199 2 1 4 # a flat bottom\n")
        first, second = (math.dist(system.points[0], system.points[n]) for n in (99, 199))
        system.write_pdb(self.folder / "held.ref", {1, 2, 3, 7})
        with (self.folder / name).open("r+") as file:
            text = file.read()
            file.seek(0)
            file.write(
                "constraints on\nconskfile held.ref\nconskcol B\nconstraintScaling 3\nconsref reference.rst7\n" + text
            )
        springs = 500 * (first - 3.5) ** 2 + 2 * (second - 4) ** 2 + 4 * 3 * sum(d * d for d in protocols.SHIFT)
        found = self.result("energy", "-c", name)["energy"]
        self.assertGreater(second, 4)
        self.assertAlmostEqual(found["external"], 4.184 * planes, delta=1e-3)
        self.assertAlmostEqual(found["restraint"], 4.184 * springs, delta=1e-5 * 4.184 * springs + 1e-3)
        without = self.result("energy", "-c", name, restrain_distance="index 1, index 2, 0.1, 0")["energy"]
        self.assertAlmostEqual(without["restraint"], 4.184 * 12 * sum(d * d for d in protocols.SHIFT), delta=1e-2)


if __name__ == "__main__":
    unittest.main()
