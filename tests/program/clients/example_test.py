"""The example's clients build against the installed package, and run. It needs CMake and the build folder."""

import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from beads import scattered, write_beads
from clients import ON_GPU, ClientTest, clients
from harness import PROGRAM, ROOT, VACUUM

BUILD = Path(PROGRAM).parents[1]


class Example(ClientTest):
    built: Path

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.built = Path(folder.name)
        for words in (
            ["--install", BUILD, "--component", "api", "--prefix", cls.built / "installed"],
            ["-S", ROOT / "examples/clients", "-B", cls.built, f"-DCMAKE_PREFIX_PATH={cls.built}/installed"],
            ["--build", cls.built],
        ):
            subprocess.run(["cmake", *words], check=True, stdout=subprocess.DEVNULL)

    def test_the_ratchet_keeps_its_record_across_a_restart(self) -> None:
        job = [*VACUUM, *clients(f"{self.built}/libratchet.so 'index 2' 'index 19' 5000"), "--energy-every", "10"]
        self.result("run", *job, steps=2000, output="whole")
        for steps in (700, 2000):
            self.result("run", *job, steps=steps, output="parts")
        self.assert_same_files("whole", "parts", ("csv", "chk", "ratchet.dat"))
        records = self.series("whole.ratchet.dat")[:, 1]
        self.assertGreater(np.diff(records).min(), 0)
        self.assertGreater(max(row["external"] for row in self.rows("whole")), 0.1)

    @unittest.skipUnless(ON_GPU, "it needs the cuda back end")
    def test_the_sphere_holds_atoms(self) -> None:
        points = np.array(scattered(500, seed=7))
        job = [*write_beads(self.folder, points.tolist()), *clients(f"{self.built}/libsphere.so all 5 20")]
        energy, forces, virial = self.evaluate(*job)
        radii = np.linalg.norm(points, axis=1, keepdims=True)
        expected = -20 * np.maximum(radii - 5, 0) * points / radii
        np.testing.assert_allclose(forces, expected, atol=1e-4)
        np.testing.assert_allclose(
            [energy, *virial.ravel()], [np.sum(expected**2) / 40, *(points.T @ expected).ravel()]
        )
        for ranks in (1, 2):
            self.result(
                "run",
                *job,
                thermostat="none",
                remove_com_motion="false",
                steps=300,
                energy_every=100,
                output=ranks,
                ranks=ranks,
            )
        self.assert_same_files("1", "2", ("csv", "chk"))
        first, *_, last = self.rows("1")
        self.assertAlmostEqual(last["total"], first["total"], delta=1e-3 * abs(last["external"] - first["external"]))


if __name__ == "__main__":
    if not shutil.which("cmake") or not (BUILD / "cmake_install.cmake").exists():
        print("there is no build folder to install from")
        sys.exit(77)
    unittest.main()
