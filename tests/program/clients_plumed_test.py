"""The PLUMED client. It is skipped unless PLUMED_KERNEL is set."""

import os
import subprocess
import sys
import unittest

import numpy as np
from clients import ClientTest, clients
from harness import DIPEPTIDE, PROGRAM, ROOT, VACUUM, flags

RESTRAINTS = """
a: COM ATOMS=1-6
b: COM ATOMS=17-22
water: COM ATOMS=23-25
d: DISTANCE ATOMS=a,water
bend: ANGLE ATOMS=a,9,b
phi: TORSION ATOMS=5,7,9,15
RESTRAINT ARG=d,bend,phi AT=0.4,1.5707963267948966,1.0471975511965976 KAPPA=300,50,20
"""
PULLS = clients(
    "pull distance 'index 1-6' 'index 23-25' k=300 target=0.4",
    "pull angle 'index 1-6' 'index 9' 'index 17-22' k=50 target=90",
    "pull dihedral 'index 5' 'index 7' 'index 9' 'index 15' k=20 target=60",
)
METADYNAMICS = """
phi: TORSION ATOMS=5,7,9,15
near: COORDINATION GROUPA=6 GROUPB=23-200:3 R_0=0.3 NLIST NL_CUTOFF=0.8 NL_STRIDE=4
RESTRAINT ARG=near AT=0 KAPPA=5
hills: METAD ARG=phi PACE=5 HEIGHT=2 SIGMA=0.3 BIASFACTOR=6 FILE={0}.hills
PRINT ARG=phi,near,hills.bias STRIDE=2 FILE={0}.colvar
"""


class Plumed(ClientTest):
    def plumed(self, text: str, name: str = "plumed.dat") -> list[str]:
        (self.folder / name).write_text(text)
        return ["--plumed", name]

    def test_a_restraint_agrees_with_the_pull_client(self) -> None:
        for system, text, pulls in (
            (DIPEPTIDE, RESTRAINTS, PULLS),
            (
                VACUUM,
                "d: DISTANCE ATOMS=2,19\nRESTRAINT ARG=d AT=2 KAPPA=90\n",
                clients("pull distance 'index 2' 'index 19' k=90 target=2"),
            ),
        ):
            _, plain_forces, plain_virial = self.evaluate(*system)
            energy, forces, virial = self.evaluate(*system, *pulls)
            seen = self.evaluate(*system, *self.plumed(text))
            self.assertGreater(
                min(energy, np.abs(forces - plain_forces).max(), np.abs(virial - plain_virial).max()), 10
            )
            for actual, expected, tolerance in zip(seen, (energy, forces, virial), (1e-5, 5e-4, 1e-4), strict=True):
                np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)

    def test_it_steers_as_the_pull_client_does(self) -> None:
        """After the first step, PLUMED gets only the atoms that it asks for."""
        job = [*DIPEPTIDE, *flags(barostat="monte-carlo", barostat_every=10, steps=30, energy_every=5)]
        self.result("run", *job, *PULLS, output="pull")
        self.result("run", *job, *self.plumed(RESTRAINTS), output="plumed")
        for first, second in zip(self.rows("pull"), self.rows("plumed"), strict=True):
            self.assertAlmostEqual(first["external"], second["external"], delta=1e-3)
            self.assertAlmostEqual(first["volume"], second["volume"], delta=1e-9)
        self.assertIn("Action RESTRAINT", (self.folder / "plumed.plumed.log").read_text())

    def metadynamics(self, prefix: str) -> list[str]:
        return [*DIPEPTIDE, *self.plumed(METADYNAMICS.format(prefix), f"{prefix}.dat"), "--output", prefix]

    def test_metadynamics_is_the_same_on_any_ranks_and_goes_on_after_a_kill(self) -> None:
        job = [*self.metadynamics("killed"), *flags(checkpoint_every=20, energy_every=1)]
        self.kill_when_longer("killed.csv", 12000, *job)
        steps = (self.folder / "killed.csv").read_text().count("\n") + 20
        with (self.folder / "killed.hills").open("a") as file:
            file.write("9.0 0.0 0.3 500 6\n9.01 0.")
        self.result("run", *job, steps=steps)
        self.assertRegex(self.messages, "Resuming from the checkpoint at step [1-9]")

        self.result("run", *self.metadynamics("one"), steps=steps, energy_every=1)
        self.result("run", *self.metadynamics("three"), steps=steps, energy_every=7, ranks=3)
        self.assert_same_files("one", "three", ("hills", "colvar"))
        np.testing.assert_allclose(self.series("one.hills")[:, 0], 0.002 * np.arange(5, steps, 5), atol=1e-9)
        for extension in ("hills", "colvar"):
            np.testing.assert_allclose(self.series(f"killed.{extension}"), self.series(f"one.{extension}"), atol=2e-3)
        self.assertEqual([name for name in self.files() if name.startswith("bck.")], [])

    def test_the_alanine_example_runs(self) -> None:
        """Far too briefly for the two methods to agree, but the windows find the extended basin and the barrier."""
        script = [sys.executable, "-B", ROOT / "examples/alanine/free_energy.py", "--program", PROGRAM]
        brief = flags(window_ns=0.02, metadynamics_ns=0.02, replicas=1, jobs=1, folder=self.folder)
        done = subprocess.run([*script, *brief], capture_output=True, text=True, check=False)
        self.assertIn("the two differ by at most", done.stdout, done.stderr)
        phi, umbrella, metadynamics = np.loadtxt(self.folder / "free-energy.csv", delimiter=",", skiprows=1).T
        self.assertLess(max(phi[umbrella.argmin()], phi[metadynamics.argmin()]), -50)
        self.assertGreater(umbrella[phi == 3], 25)

    def test_mistakes_are_named(self) -> None:
        job = [*VACUUM, *flags(steps=2, output="md")]
        self.assertIn("absent.dat", self.error(2, "run", *job, plumed="absent.dat"))
        self.assertRegex(
            self.error(2, "run", *job, *self.plumed("NONSENSE X=1\n"), ranks=2), "client plumed: .*NONSENSE"
        )
        self.assertIn("999", self.error(2, "run", *job, *self.plumed("d: DISTANCE ATOMS=1,999\n")))
        bias = self.plumed("e: ENERGY\nRESTRAINT ARG=e AT=0 KAPPA=1\n")
        self.assertIn("client plumed: the variable ENERGY is not supported", self.error(3, "run", *job, *bias))
        for kernel, cause in (("", "set PLUMED_KERNEL"), ("absent.so", "absent.so"), ("libm.so.6", "not the kernel")):
            self.set_variables(PLUMED_KERNEL=kernel)
            self.assertIn(cause, self.error(2, "run", *job, *bias))
        self.assertEqual(list(self.files()), ["plumed.dat"])


if __name__ == "__main__":
    if not os.environ.get("PLUMED_KERNEL"):
        print("PLUMED_KERNEL is not set; scripts/test installs PLUMED where conda-forge can be reached")
        sys.exit(77)
    unittest.main()
