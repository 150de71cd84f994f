"""An installation that has been moved runs its example under mpirun. It needs CMake and the build folder."""

import subprocess
import unittest
from pathlib import Path

from harness import BACKEND, PEPTIDE, PROGRAM, TIME_LIMIT, ProgramTest, flags

BUILD = Path(PROGRAM).parents[1]


@unittest.skipUnless((BUILD / "cmake_install.cmake").exists(), "there is no build folder to install from")
class Installed(ProgramTest):
    def call(self, *line: str | Path) -> None:
        done = subprocess.run(line, cwd=self.folder, capture_output=True, text=True, timeout=TIME_LIMIT, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_the_example_gives_the_files_of_the_built_program(self) -> None:
        self.call("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        moved = (self.folder / "first").rename(self.folder / "moved")
        options = flags(steps=20, backend=BACKEND, threads=1, output="installed")
        example = moved / "share/tessera/examples/peptide/run.ini"
        self.call("mpirun", "-n", "2", moved / "bin/tessera", "run", "-c", example, *options)
        self.result("run", *PEPTIDE, steps=20, output="built")
        self.assert_same_files("built", "installed")


if __name__ == "__main__":
    unittest.main()
