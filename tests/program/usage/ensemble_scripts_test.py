"""The scripts that read an ensemble's files, and the example of REST2."""

import subprocess
import sys
import unittest

import numpy as np
from harness import DIPEPTIDE, ROOT, VACUUM, ProgramTest, flags
from trajectories import FORMATS, read_trajectory

# Walker 0 makes one round trip. Walker 2 starts in the last state, so its way down is none.
EXCHANGES = """step,state_0,state_1,state_2
0,0,1,2
10,1,0,2
20,1,2,0
30,2,1,0
40,2,0,1
50,0,2,1
60,0,2,1
70,0,2,1
"""


class ScriptTest(ProgramTest):
    def script(self, path: str, *words: str, status: int = 0) -> str:
        line = [sys.executable, str(ROOT / path), *words]
        done = subprocess.run(line, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr if status else done.stdout


class Report(ScriptTest):
    def test_statistics_of_a_table_as_users_save_it_and_as_it_grows(self) -> None:
        for text in ("\ufeff" + EXCHANGES.replace("\n", "\r\n\r\n").strip(), EXCHANGES + "80,0,2"):
            (self.folder / "a[$1$].exchange.csv").write_bytes(text.encode())
            out = self.script("scripts/report", "a[$1$]")
            self.assertIn("7 attempts to exchange, up to step 70\nAcceptance by pair: 0.750 0.667\n", out)
            self.assertIn("Round trips by walker: 1 0 0 (1 in all)", out)
        self.assertTrue(self.files()["a[$1$].png"].startswith(b"\x89PNG"))

    def test_a_damaged_table_is_refused(self) -> None:
        for old, new, cause in (
            ("30,2,1,0", "30,2,1,1", "each of the 3 walkers once"),
            ("30,2,1,0\n", "", "do not rise evenly"),
            ("30,2,1,0", "30,2,x,0", "is damaged"),
            ("step", "time", "not a table of exchanges"),
        ):
            (self.folder / "a.exchange.csv").write_text(EXCHANGES.replace(old, new))
            self.assertIn(cause, self.script("scripts/report", "a", status=2))

    def test_it_counts_as_the_program_does(self) -> None:
        for replicas in (2, 5):
            ladder = flags(replicas=replicas, temper="all", temperatures="300 to 700", exchange_every=10, friction=50)
            found = self.result("run", *VACUUM, *ladder, steps=3010, output=replicas)
            self.assertGreater(sum(found["round_trips"]), 0)
            out = self.script("scripts/report", str(replicas))
            self.assertIn("pair: " + " ".join(f"{share:.3f}" for share in found["acceptance"]) + "\n", out)
            self.assertIn("walker: " + " ".join(map(str, found["round_trips"])) + " (", out)
            self.assertRegex(out, rf"\n{replicas - 1} +\d+ +-?\d")

    def test_replicas_without_exchanges_of_which_one_has_no_rows(self) -> None:
        self.result("run", *VACUUM, replicas=3, steps=20, energy_every=5, output="a")
        table = self.folder / "a.r001.csv"
        table.write_text(table.read_text().splitlines(keepends=True)[0])
        out = self.script("scripts/report", "a")
        self.assertEqual([line.split()[0] for line in out.splitlines()], ["replica", "0", "2", "Left", "Wrote"])


class SortByWalker(ScriptTest):
    def test_a_walker_moves_without_jumps_in_each_format(self) -> None:
        # Frames come both at exchanges and between them.
        ladder = flags(replicas=3, temperatures="300 to 330", exchange_every=10, trajectory_every=2, steps=400)

        def longest_move(name: str) -> float:
            positions = np.array([frame.positions for frame in read_trajectory(self.folder / name)])
            self.assertEqual(len(positions), 201)
            return float(np.linalg.norm(np.diff(positions, axis=0), axis=2).max())

        for kind in FORMATS:
            with self.subTest(kind):
                self.result("run", *VACUUM, *ladder, trajectory_format=kind, output=kind)
                self.assertIn("Wrote 201 frames", self.script("scripts/sort-by-walker", kind))
                for k in range(3):
                    self.assertGreater(longest_move(f"{kind}.r00{k}.{kind}"), 0.15)
                    self.assertLess(longest_move(f"{kind}.w00{k}.{kind}"), 0.05)

    def test_cells_and_times_are_kept_and_no_file_is_replaced(self) -> None:
        job = flags(temperatures="300 300.1", barostat="c-rescale", barostat_every=10, exchange_every=20, steps=20)
        for kind in FORMATS:
            self.result("run", *DIPEPTIDE, *job, trajectory_every=20, trajectory_format=kind, output=kind)
            self.assertTrue((self.folder / f"{kind}.exchange.csv").read_text().endswith("20,1,0\n"))
            self.script("scripts/sort-by-walker", kind, "--output", "sorted")
            walker = read_trajectory(self.folder / f"sorted.w000.{kind}")
            for n, found in enumerate(walker):
                expected = read_trajectory(self.folder / f"{kind}.r00{n}.{kind}")[n]
                np.testing.assert_allclose(found.cell, expected.cell, rtol=1e-6)
                np.testing.assert_allclose(found.positions, expected.positions, atol=1e-6)
                self.assertEqual((found.time, found.step, len(walker)), (expected.time, expected.step, 2))
        before = self.files()
        self.assertIn("exists already", self.script("scripts/sort-by-walker", "dcd", "--output", "sorted", status=2))
        self.assertEqual(self.files(), before)

    def test_frames_past_the_table_are_left_out(self) -> None:
        self.result("run", *VACUUM, temperatures="300 330", exchange_every=10, trajectory_every=5, steps=40, output="a")
        table = self.folder / "a.exchange.csv"
        table.write_text("".join(table.read_text().splitlines(keepends=True)[:4]))  # up to step 20
        self.assertIn("Wrote 6 frames", self.script("scripts/sort-by-walker", "a"))
        (self.folder / "a.r001.dcd").unlink()
        self.assertIn("a.r001.dcd is missing", self.script("scripts/sort-by-walker", "a", "--output", "b", status=2))


class Example(ScriptTest):
    def test_rest2_on_the_peptide_at_a_small_size(self) -> None:
        job = ["-c", str(ROOT / "examples/rest2/rest2.ini"), *flags(replicas=3, steps=40, exchange_every=10)]
        found = self.result("run", *job, temperatures="300 to 303", energy_every=10, trajectory_every=10, output="md")
        self.assertGreater(min(found["acceptance"]), 0)
        self.assertRegex((self.folder / "md.r002.log").read_text(), r"temperature = 300 [^$]*lambda = 0\.990099")
        # All states start from the same positions, and the last has its torsions scaled by lambda.
        first, last = (self.rows(f"md.r00{k}")[0] for k in (0, 2))
        self.assertAlmostEqual(last["dihedral"] / first["dihedral"], 300 / 303, delta=1e-5)
        self.assertIn("4 attempts", self.script("scripts/report", "md"))
        shares = [row.split()[2] for row in self.script("examples/rest2/helicity.py", "md").splitlines()[1:]]
        self.assertEqual(len(shares), 3)
        self.assertGreater(min(int(share.removesuffix("%")) for share in shares), 30)


if __name__ == "__main__":
    unittest.main()
