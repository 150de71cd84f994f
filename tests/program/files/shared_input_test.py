"""Only the first rank opens input files. Each rank works in a folder of its own, in which the kernel counts opens."""

import ctypes
import gzip
import os
import shutil
import struct
import subprocess
import unittest
from collections import Counter
from pathlib import Path

from harness import AMBER, BACKEND, PROGRAM, ROOT, TIME_LIMIT, ProgramTest, flags

RANKS = 3
DATA = ROOT / "tests/data"
SHORT = flags(steps=4, energy_every=2, seed=1)


class OpenCounter:
    """Counts the opens of a folder's files, through inotify."""

    OPEN, CLOSE = 0x20, 0x18  # closes are watched too, since equal events in a row are merged
    EVENT = struct.Struct("iIII")

    def __init__(self, folder: Path) -> None:
        libc = ctypes.CDLL(None)
        self.descriptor = libc.inotify_init1(os.O_NONBLOCK)
        for each in (folder, *filter(Path.is_dir, folder.iterdir())):
            if libc.inotify_add_watch(self.descriptor, bytes(each), self.OPEN | self.CLOSE) < 0:
                raise OSError(f"cannot watch {each}")

    def finish(self) -> Counter[str]:
        with os.fdopen(self.descriptor, "rb", buffering=0) as queue:
            events = queue.read(1 << 20) or b""
        opens: Counter[str] = Counter()
        while events:
            _, mask, _, length = self.EVENT.unpack_from(events)
            name, events = events[self.EVENT.size :][:length], events[self.EVENT.size + length :]
            if mask & self.OPEN:
                opens[name.rstrip(b"\0").decode()] += 1
        return opens


class SharedInputTest(ProgramTest):
    def launch(self, folders: list[Path], words: list[str]) -> subprocess.CompletedProcess[str]:
        line = [PROGRAM, *words, *flags(backend=BACKEND, threads=1)]
        parts = [word for folder in folders for word in (":", "-n", "1", "-wdir", str(folder), *line)]
        return subprocess.run(["mpirun", *parts[1:]], capture_output=True, text=True, timeout=TIME_LIMIT, check=False)

    def copies(self, name: str, count: int) -> list[Path]:
        return [shutil.copytree(self.folder / "input", self.folder / f"{name}{rank}") for rank in range(count)]

    def assert_read_once(self, inputs: list[str], *words: str) -> None:
        """Several ranks open the inputs as often as one, and give its result even if only the first has them."""
        results = {}
        for name, ranks in (("alone", 1), ("together", RANKS)):
            folders = self.copies(name, ranks)
            counters = list(map(OpenCounter, folders))
            done = self.launch(folders, ["run", *words, *SHORT, "--output", "a"])
            first, *others = (counter.finish() for counter in counters)
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assertEqual(others, [Counter()] * (ranks - 1))
            self.assertLessEqual(set(inputs), set(first))
            results[name] = [first[file] for file in inputs], (folders[0] / "a.chk").read_bytes()
        self.assertEqual(results["together"][0], results["alone"][0])
        self.assertTrue(results["together"][1] == results["alone"][1])

        (empty := self.folder / "empty").mkdir()
        [first_folder] = self.copies("only", 1)
        done = self.launch([first_folder, empty], ["run", *words, *SHORT, "--output", "a"])
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertTrue((first_folder / "a.chk").read_bytes() == results["alone"][1])

    def test_included_files(self) -> None:
        folder = shutil.copytree(DATA / "gromacs/ff19sb-opc", self.folder / "input")
        (folder / "library").mkdir()
        (folder / "topol.top.gz").rename(folder / "library/all.itp.gz")
        (folder / "outer.top").write_text('#include "all.itp"\n')
        words = ["-c", "case.ini", *flags(topology="outer.top", include_dir="library", dt=0.0005)]
        self.assert_read_once(["case.ini", "outer.top", "all.itp.gz", "conf.gro.gz"], *words)

    def test_a_folder_of_parameters(self) -> None:
        folder = shutil.copytree(DATA / "charmm/peptide", self.folder / "input")
        (folder / "toppar").mkdir()
        (folder / "toppar/all.str").write_bytes(gzip.decompress((folder / "toppar.str.gz").read_bytes()))
        words = ["-c", "case.ini", *flags(parameters="toppar", dt=0.0005)]
        self.assert_read_once(["system.psf.gz", "system.pdb.gz", "toppar", "all.str"], *words)

    def test_a_checkpoint_of_several_copies(self) -> None:
        shutil.copytree(AMBER / "dipeptide", self.folder / "input")
        system = flags(cutoff=0.75, replicate="2x1x1")
        self.result("run", "-c", "input/case.ini", *system, steps=2, output="input/start")
        stage = flags(coordinates="start.chk", restraint_reference="start.chk", restrain_positions="name CA, 100")
        self.assert_read_once(["start.chk"], "-c", "case.ini", *system, *stage)

    def test_a_run_that_resumes(self) -> None:
        shutil.copytree(AMBER / "dipeptide", self.folder / "input")
        self.result("run", "-c", "input/case.ini", cutoff=0.75, steps=2, energy_every=2, output="input/a")
        self.assert_read_once(["a.chk"], "-c", "case.ini", "--cutoff", "0.75")

    def test_errors_are_those_of_one_rank(self) -> None:
        shutil.copytree(DATA / "gromacs/ff19sb-opc", self.folder, dirs_exist_ok=True)
        (self.folder / "outer.top").write_text('#include "absent.itp"\n')
        (self.folder / "cut.gro.gz").write_bytes((self.folder / "conf.gro.gz").read_bytes()[:-20])
        (self.folder / "bad.chk").write_bytes((DATA / "checkpoints/format-2.chk").read_bytes()[:-1])
        for option, name, cause in (
            ("topology", "absent.top", "cannot open"),
            ("topology", "outer.top", "absent.itp"),
            ("coordinates", "cut.gro.gz", "cut off"),
            ("coordinates", "bad.chk", "damaged"),
        ):
            alone, together = (self.error(2, "energy", "-c", "case.ini", f"--{option}", name, ranks=n) for n in (1, 3))
            self.assertIn(cause, alone)
            self.assertEqual(together, alone)


if __name__ == "__main__":
    unittest.main()
