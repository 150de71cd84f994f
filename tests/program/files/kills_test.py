"""An NPT run that is killed at random moments, and resumed on changing ranks, ends with an undisturbed run's files.

TESSERA_KILLS sets the kills for each trajectory format, and TESSERA_KILL_SEED their moments.
"""

import math
import os
import random
import time
import unittest

from harness import DIPEPTIDE, ProgramTest, flags, kill_with_ranks
from trajectories import FORMATS, read_trajectory

KILLS = int(os.environ.get("TESSERA_KILLS", "3"))
SEED = os.environ.get("TESSERA_KILL_SEED", "1")
JOB = [
    *DIPEPTIDE,
    *flags(barostat="c-rescale", barostat_every=20, energy_every=1, trajectory_every=5, checkpoint_every=13),
]
ROW_BYTES = 350  # roughly


class Killing(ProgramTest):
    def kill_repeatedly(self, job: list[str], prefix: str, chance: random.Random) -> None:
        table, startup = f"{prefix}.csv", 0.0
        for kill in range(KILLS):
            size = self.size(table) + (chance.randrange(30 * ROW_BYTES) if kill > 0 else 0)
            started = time.monotonic()
            process = self.start("run", *job, steps=10**9, output=prefix, ranks=1 + kill % 3)
            if kill % 5 == 4:  # while it starts, or cuts the files back
                time.sleep(chance.uniform(0, startup))
            else:
                self.wait_until(process, lambda size=size: self.size(table) > size)  # type: ignore[misc]
                startup = time.monotonic() - started
                time.sleep(chance.uniform(0, 0.01))
            self.assertIsNone(process.poll())
            kill_with_ranks(process)

    def test_in_each_format(self) -> None:
        for extension in FORMATS:
            with self.subTest(extension):
                job, whole = [*JOB, *flags(trajectory_format=extension)], f"whole-{extension}"
                self.kill_repeatedly(job, extension, random.Random(SEED + extension))
                steps = (self.folder / f"{extension}.csv").read_text().count("\n") + 40
                self.assertTrue(self.result("run", *job, steps=steps, output=extension)["finished"])
                self.assertNotIn("damaged", (self.folder / f"{extension}.log").read_text())
                self.result("run", *job, steps=steps, output=whole)
                self.assert_same_files(whole, extension, ("csv", extension, "chk"))
                frames = read_trajectory(self.folder / f"{extension}.{extension}")
                self.assertEqual(len(frames), steps // 5 + 1)
                self.assertNotEqual(frames[-1].cell, frames[0].cell)
                self.assertAlmostEqual(math.prod(frames[-1].cell[:3]), self.rows(whole)[steps // 5 * 5]["volume"], 4)


if __name__ == "__main__":
    unittest.main()
