"""Likely mistakes are refused with the way out, or warned of."""

import os
import unittest
from typing import Any
from unittest import mock

from beads import write_beads
from harness import DIPEPTIDE, ProgramTest
from waters import FILES, write_gromacs


class Mistakes(ProgramTest):
    def assert_refused(self, check: str, advice: str, *words: str, **options: Any) -> None:
        """The message gives the advice and the check's name, which then waives it."""
        message = self.error(2, "energy", *words, **options)
        self.assertIn(advice, message)
        self.assertIn(f"--accept {check}", message)
        self.assertIn("potential", self.result("energy", *words, accept=check, **options)["energy"])

    def test_many_waters_need_a_box(self) -> None:
        write_gromacs(self.folder, edge=0)
        self.assert_refused("no-box", "64 waters but no box", *FILES)
        self.assertIsNone(self.result("info", *FILES, electrostatics="direct")["cell"])
        self.assertEqual(self.result("info", *FILES, box="2 2 2")["cell"]["lengths"], [2, 2, 2])
        write_gromacs(self.folder, side=2, edge=0)
        self.assertIsNone(self.result("info", *FILES)["cell"])

    def test_a_box_in_angstroms(self) -> None:
        write_gromacs(self.folder, edge=0)
        self.assert_refused("gas-density", "20A 20A 20A", *FILES, box="20 20 20", electrostatics="reaction-field")
        self.assertEqual(self.result("info", *FILES, box="20A 20A 20A")["cell"]["lengths"], [2, 2, 2])
        write_gromacs(self.folder, edge=0, spacing=5)  # a real gas fills its box
        self.assertEqual(self.result("info", *FILES, box="20 20 20")["cell"]["lengths"], [20, 20, 20])

    def test_a_define_that_nothing_tests(self) -> None:
        write_gromacs(self.folder)
        self.assert_refused("unused-define", "one that it tests: FLEXIBLE", *FILES, define="FLEXIBEL")
        self.assertIn("'POSRES'", self.error(2, "info", *FILES, "--define=-DFLEXIBLE -DPOSRES"))
        self.assertIn("only GROMACS topologies", self.error(2, "info", *DIPEPTIDE, define="POSRES"))
        self.assertEqual(self.result("info", *FILES, define="POSRES_FC=1000")["atoms"], 192)

    def test_elements_must_agree_but_names_need_not(self) -> None:
        write_gromacs(self.folder, names=("H1", "O", "H2"))
        self.assert_refused("element-mismatch", "atom 1 (OW of SOL 1) is oxygen in the topology, but 'H1'", *FILES)
        write_gromacs(self.folder, names=("OH2", "1H", "2H"))
        self.assertIn("names in water.gro differ", self.result("info", *FILES)["notes"][0])

    def test_pressure_coupling_needs_a_barostat(self) -> None:
        write_gromacs(self.folder)
        self.assert_refused("no-barostat", "--barostat c-rescale", *FILES, pressure_coupling="semi-isotropic")
        (self.folder / "shared.ini").write_text("pressure-coupling = semi-isotropic\n")
        self.assertNotIn("pressure-coupling", self.result("info", *FILES, "-c", "shared.ini")["settings"])

    def test_allotted_gpus_are_not_silently_left_idle(self) -> None:
        write_gromacs(self.folder)
        hidden = {name: value for name, value in os.environ.items() if "GPU" not in name} | {"CUDA_VISIBLE_DEVICES": ""}
        for name, value in (("SLURM_JOB_GPUS", "0"), ("SLURM_GPUS_ON_NODE", "2"), ("SLURM_GPUS", "a100:1")):
            with mock.patch.dict(os.environ, hidden | {name: value}, clear=True):
                self.assert_refused("no-gpu", f"{name}={value}", *FILES, backend="auto")
                self.assertEqual(self.result("info", backend="auto")["backend"], "cpu")
                self.assertEqual(self.result("energy", *FILES, backend="cpu")["atoms"], 192)
        with mock.patch.dict(os.environ, hidden | {"SLURM_GPUS_ON_NODE": "0"}, clear=True):
            self.assertEqual(self.result("energy", *FILES, backend="auto")["atoms"], 192)

    def test_a_net_charge_is_warned_of_again_at_the_end_of_the_log(self) -> None:
        ions = write_beads(self.folder, [(1, 1, 1), (3, 1, 1)], charges=[1, 1])
        self.result("run", *ions, steps=10, output="a")
        log = (self.folder / "a.log").read_text().splitlines()
        self.assertIn("warning: the system has a net charge of +2 e", log[-1])
        self.assertEqual(log.count(log[-1]), 2)
        self.result("energy", *ions, electrostatics="reaction-field")
        self.assertNotIn("net charge", self.messages)

    def test_a_list_that_replaces_the_files_is_warned_of_before_the_error(self) -> None:
        write_gromacs(self.folder)
        (self.folder / "a.ini").write_text("define = FLEXIBLE\n")
        _, messages = self.finish(self.start("energy", *FILES, "-c", "a.ini", define="POSRES"), 2)
        *_, warning, error = messages.splitlines()
        self.assertRegex(warning, r"^warning: --define .* replaces the list at a.ini:1, and so drops: FLEXIBLE")
        self.assertRegex(error, r"^error: .*POSRES")
        self.assertEqual(messages.count("error: "), 1)
        self.result("energy", *FILES, "-c", "a.ini", "--define", "K=1", "FLEXIBLE")
        self.assertNotIn("warning", self.messages)


if __name__ == "__main__":
    unittest.main()
