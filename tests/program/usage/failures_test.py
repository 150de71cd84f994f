"""Bad input ends with status 2 and touches no file; a failed simulation ends with status 3. Each says why, once."""

import gzip
import math
import re
import subprocess
import unittest

from beads import write_beads
from harness import AMBER, DIPEPTIDE, PROGRAM, TIME_LIMIT, VACUUM, ProgramTest


class BadInput(ProgramTest):
    def test_each_mistake_is_named(self) -> None:
        mistakes = [
            (["--cutof", "1"], "did you mean cutoff?"),
            (["--dt", "2nm"], "--dt: expected a number with an optional unit (ps, fs"),
            (["--cutoff", "2.4"], "more than half of the cell"),
            (["--topology", "absent.prmtop"], "absent.prmtop"),
            (["--coordinates", str(AMBER / "vacuum/system.rst7.gz")], "atoms, but"),
            (["--periodic", "xy"], "ewald needs periodic = xyz"),
            (["--lj-modifier", "shift"], "dispersion-correction: it needs lj-modifier none or switch"),
            (["--lj-modifier", "switch", "--switch-distance", "1"], "less than the cutoff"),
            (["--rebuild-interval", "7"], "must divide 100"),
            (["--list-radius", "0.7"], "at least the cutoff"),
            (["--replicate", "100x100x100"], "the most is 250000000"),
            (["--box", "3", "3"], "three lengths"),
            (["--output", "absent/a"], "there is no folder absent"),
            (["stray.ini"], "an INI file needs -c"),
        ]
        for words, cause in mistakes:
            with self.subTest(words):
                self.assertIn(cause, self.error(2, "run", *DIPEPTIDE, "--steps", "10", *words))
                self.assertEqual(self.files(), {})

    def test_what_is_missing_is_named(self) -> None:
        self.assertIn("unknown command 'walk'", self.error(2, "walk"))
        self.assertIn("--topology is needed", self.error(2, "run"))
        self.assertIn("--steps is needed", self.error(2, "run", *VACUUM))
        self.assertIn("give one with --box", self.error(2, "energy", *VACUUM, electrostatics="ewald"))
        self.assertIn("not periodic", self.error(2, "energy", *VACUUM, replicate="2x1x1"))

    def test_several_ranks_report_once(self) -> None:
        (self.folder / "job.ini").write_text("steps = 5\n\ncutoff = wide\n")
        self.assertIn("job.ini:3: cutoff: expected a number", self.error(2, "run", "-c", "job.ini", ranks=3))

    def test_a_file_that_only_one_rank_asks_for_ends_all(self) -> None:
        line = [PROGRAM, "energy", *VACUUM]
        done = subprocess.run(
            ["mpirun", "-n", "2", *line, ":", "-n", "1", *line, "--topology", "absent"],
            capture_output=True,
            text=True,
            timeout=TIME_LIMIT,
            check=False,
        )
        self.assertEqual(done.returncode, 2)
        self.assertEqual(done.stderr.count("error: "), 1)
        self.assertRegex(done.stderr, r"error: .*absent.*\(on rank 2\)")

    def test_files_of_unknown_origin_are_not_overwritten(self) -> None:
        (self.folder / "a.dcd").write_text("a month of work")
        self.assertIn("a.dcd exists", self.error(2, "run", *VACUUM, steps=10, output="a"))
        self.assertEqual(self.files(), {"a.dcd": b"a month of work"})


class BlowUp(ProgramTest):
    def test_names_the_same_step_and_atom_on_any_ranks_and_writes_only_numbers(self) -> None:
        job = {"steps": 1000, "dt": "4fs", "constraints": "none", "rigid_water": "false", "energy_every": 1}
        messages = [self.error(3, "run", *DIPEPTIDE, **job, ranks=ranks, output=ranks) for ranks in (1, 3)]
        self.assertRegex(messages[0], r"step \d+: .*atom \d+ \(\S+ of \S+ \d+\)")
        self.assertEqual(messages[0], messages[1].replace("3.last-good", "1.last-good"))
        log = (self.folder / "1.log").read_text()
        self.assertIn(messages[0], log)
        self.assertRegex(log, r"warning: the bond of .*WAT.* too fast for steps of 4 fs")
        self.assertTrue(self.rows("1"))
        self.assertTrue(all(math.isfinite(value) for row in self.rows("1") for value in row.values()))
        self.result("energy", *DIPEPTIDE, coordinates="1.chk")

    def test_goes_back_for_the_largest_force_its_contact_and_the_last_good_state(self) -> None:
        # A spring drives two beads into each other, far too hard for the time step. A third feels nothing.
        beads = write_beads(self.folder, [(1, 1, 1), (2.5, 1, 1), (4, 4, 4)], epsilon=1)
        beads += [
            "--restrain-distance",
            "index 1, index 2, 0, 5000",
            "--dt",
            "4fs",
            "--electrostatics",
            "reaction-field",
        ]
        message = self.error(3, "run", *beads, steps=1000, checkpoint_every=7, output="a")
        found = re.search(r"step (\d+): .* At step \1 .* is (\S+) kJ/mol/nm, on atom [12] .* at (\S+) nm", message)
        assert found, message
        step, force, gap = int(found[1]), float(found[2]), float(found[3])
        self.assertAlmostEqual(force / (48 * 0.3**12 / gap**13), 1, delta=0.1)
        self.assertIn(f"Step {step - 1} is saved in a.last-good.chk", message)
        self.result("run", *beads, steps=step - 1, output="b", final_structure="b.pdb")
        self.assertEqual(self.files()["a.last-good.pdb"], self.files()["b.pdb"])
        self.assertTrue(self.result("minimize", *beads, coordinates="a.last-good.chk")["converged"])

    def test_names_the_atoms_of_a_clash(self) -> None:
        lines = gzip.decompress((AMBER / "vacuum/system.rst7.gz").read_bytes()).decode().splitlines()
        # Each line holds two atoms. Atoms 1 and 2 are moved to 0.02 nm from atoms 19 and 20.
        lines[2] = "".join(f"{float(lines[11][at : at + 12]) + 0.2 * (at % 36 == 0):12.7f}" for at in range(0, 72, 12))
        (self.folder / "clash.rst7").write_text("\n".join(lines))
        message = self.error(3, "run", *VACUUM, coordinates="clash.rst7", constraints="none", steps=100)
        self.assertRegex(message, r"step 0: .*atom \d+ .* closest contact is atom \d+ .* at 0\.\d+ nm")


if __name__ == "__main__":
    unittest.main()
