"""Runs that earlier releases began go on with their noise, restraints and columns."""

import shutil
import unittest

from harness import DIPEPTIDE, ROOT, ProgramTest, flags

JOB = [*DIPEPTIDE, *flags(temperature=300, barostat="c-rescale", energy_every=5, trajectory_every=0)]
RESTRAINED = flags(restrain_positions="not water, 5000", barostat_time=0.5, barostat_every=10)


class ReleasedCheckpoints(ProgramTest):
    def resume(self, name: str, *words: str) -> None:
        """In two jobs, so that the second starts from what the first has written."""
        for extension in ("chk", "csv"):
            shutil.copy(ROOT / f"tests/data/checkpoints/{name}.{extension}", self.folder)
        expected = self.rows(name)
        self.result("run", *JOB, *words, output=name, seed=None, steps=33, ranks=2)
        self.assertIn("from the checkpoint at step 27", self.messages)
        self.result("run", *JOB, *words, output=name, seed=None, steps=45)
        for row, old in zip(self.rows(name), expected, strict=True):
            self.assertEqual(list(row), list(old))
            for column in ("step", "potential", "kinetic", "volume"):
                self.assertAlmostEqual(row[column], old[column], delta=1e-5 * abs(old[column]))
            self.assertAlmostEqual(row.get("restraint", 0), old.get("restraint", 0), delta=5e-3)

    def test_format_1(self) -> None:
        self.resume("format-1")

    def test_format_2_keeps_scaling_each_reference(self) -> None:
        self.resume("format-2", *RESTRAINED)
        self.assertRegex(self.messages, r"restraint-scaling = all +# as when the run began")
        again = [*JOB, *RESTRAINED, *flags(output="format-2", steps=50, restraint_scaling="com")]
        self.assertIn("restraint-scaling was all and is now com", self.error(2, "run", *again, seed=None))


if __name__ == "__main__":
    unittest.main()
