"""The example protocols run from start to end, for a few steps a stage, and are safe to run again."""

import os
import subprocess
import unittest

from harness import BACKEND, PROGRAM, ROOT, TIME_LIMIT, ProgramTest, flags
from trajectories import read_trajectory


class Protocols(ProgramTest):
    def protocol(self, name: str, factor: float, *words: str) -> str:
        line = [str(ROOT / "examples" / name / "run.sh"), *flags(backend=BACKEND, threads=1), *words]
        settings = {**os.environ, "TESSERA_PROGRAM": PROGRAM, "TESSERA_STEP_FACTOR": str(factor)}
        done = subprocess.run(
            line, cwd=self.folder, env=settings, capture_output=True, text=True, timeout=TIME_LIMIT, check=False
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_membrane(self) -> None:
        self.protocol("membrane", 8e-5, "--barostat-every", "10", "--rebuild-interval", "10")
        for number in range(1, 7):
            first, *_, last = self.rows(f"equilibration{number}")
            self.assertEqual(last["step"], 10 if number < 4 else 20)
            self.assertEqual(last["volume"] != first["volume"], number >= 3)
            self.assertEqual(last.get("restraint", 0) > 0, number < 6)
        self.assertEqual(self.rows("production")[0]["volume"], last["volume"])
        x, y, z = read_trajectory(self.folder / "production.xtc")[-1].cell[:3]
        self.assertEqual(x, y)
        self.assertNotAlmostEqual(z / x, 68 / 32.4, 5)

    def test_octahedron_across_a_time_limit_and_again(self) -> None:
        job = ("octahedron", 1e-5, "--rebuild-interval", "10")
        self.assertIn("minimization has stopped early", self.protocol(*job, "--max-hours", "0.01s"))
        self.assertNotIn("heating.log", self.files())
        self.protocol(*job)
        for file in self.folder.glob("production.*"):
            file.unlink()
        self.assertIn("production has stopped early", self.protocol(*job, "--max-hours", "0.01s"))
        self.assertNotIn("stopped", self.protocol(*job))
        self.assertAlmostEqual(self.rows("production")[-1]["time"], 0.1)
        frame = read_trajectory(self.folder / "production.nc")[-1]
        self.assertEqual(len(frame.positions), self.files()["production.atoms.pdb"].count(b"\nATOM"))
        self.assertAlmostEqual(frame.cell[3], 109.4712, 3)
        before = self.files()
        self.protocol(*job)
        self.assertEqual(self.files(), before)


if __name__ == "__main__":
    unittest.main()
