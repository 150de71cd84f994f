"""Runs the built program as a user would, and reads what it writes.

TESSERA_PROGRAM names the program, and TESSERA_BACKEND its back end. Unless that is set, the tests use the back end that
the program itself would choose: the GPU, if it can use one.
"""

import contextlib
import csv
import json
import os
import signal
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.path.abspath(os.environ.get("TESSERA_PROGRAM", ROOT / "build/bin/tessera"))
TIME_LIMIT = 600  # seconds for one command; it only turns a hang into a failure

AMBER = ROOT / "tests/data/amber"
DIPEPTIDE = ["-c", str(AMBER / "dipeptide/case.ini"), "--cutoff", "0.75"]  # two patches a side
FOUR_SITE = ["-c", str(AMBER / "ff19sb-opc/case.ini"), "--cutoff", "0.8"]
OCTAHEDRON = ["-c", str(AMBER / "octahedron/case.ini")]
VACUUM = ["-c", str(AMBER / "vacuum/case.ini"), "--constraints", "h-bonds"]
PEPTIDE = ["-c", str(ROOT / "examples/peptide/run.ini")]

Vector = tuple[float, float, float]


def automatic_backend() -> str:
    info = subprocess.run([PROGRAM, "info", "--json"], capture_output=True, text=True, timeout=TIME_LIMIT, check=True)
    return json.loads(info.stdout)["backend"]


BACKEND = os.environ.get("TESSERA_BACKEND") or automatic_backend()


def flags(**options: object) -> list[str]:
    """An option whose value is None is left out."""
    given = {name.replace("_", "-"): value for name, value in options.items() if value is not None}
    return [word for name, value in given.items() for word in (f"--{name}", str(value))]


def descendants(pid: int) -> list[int]:
    children: list[int] = []
    with contextlib.suppress(OSError):  # it may end meanwhile
        for path in Path(f"/proc/{pid}/task").glob("*/children"):
            children += map(int, path.read_text().split())
    return children + [further for child in children for further in descendants(child)]


def ranks_of(launcher: subprocess.Popen[str]) -> list[int]:
    """Their process IDs. MPICH has a proxy between the launcher and the ranks."""
    return [pid for pid in descendants(launcher.pid) if os.path.samefile(f"/proc/{pid}/exe", PROGRAM)]


def kill_with_ranks(process: subprocess.Popen[str]) -> None:
    for pid in (*descendants(process.pid), process.pid):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    process.communicate()


class ProgramTest(unittest.TestCase):
    """Each test works in a new folder, which has a space in its name. Commands get a seed, unless it is None."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="tessera test ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def start(
        self, command: str, *words: str, ranks: int = 1, prepare: Callable[[], None] | None = None, **options: object
    ) -> subprocess.Popen[str]:
        launcher = ["mpirun", "-n", str(ranks)] if ranks > 1 else []
        defaults = {"backend": BACKEND, "threads": 1, "seed": None if "--seed" in words else 1}
        line = [*launcher, PROGRAM, command, *words, *flags(**defaults | options)]
        process = subprocess.Popen(
            line,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=prepare,  # noqa: PLW1509
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.terminate)
        return process

    def finish(self, process: subprocess.Popen[str], status: int = 0) -> tuple[str, str]:
        out, err = process.communicate(timeout=TIME_LIMIT)
        self.assertEqual(process.returncode, status, err)
        return out, err

    def result(self, command: str, *words: str, **options: Any) -> dict[str, Any]:
        """The JSON object of a command that succeeds. Its messages are left in `self.messages`."""
        out, self.messages = self.finish(self.start(command, *words, "--json", **options))
        return json.loads(out)

    def bytes_of_a_step(self, *words: str, **options: Any) -> int:
        """What all ranks send in one step, with the patches evenly divided."""
        ranks = self.result("bench", *words, steps=0, rebalance="false", **options)["by_rank"]
        phases = [phase for rank in ranks for phase in rank["counts"]["step"].values()]
        return sum(each["bytes"] for phase in phases for each in phase["rounds"])

    def error(self, status: int, command: str, *words: str, **options: Any) -> str:
        """The one error message of a command that fails."""
        out, err = self.finish(self.start(command, *words, **options), status)
        errors = [line for line in err.splitlines() if line.startswith("error: ")]
        self.assertEqual(len(errors), 1, err)
        self.assertNotIn("{", out)
        return errors[0]

    def wait_until(self, process: subprocess.Popen[str], condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + TIME_LIMIT
        while not condition():
            if process.poll() is not None:
                self.fail(process.communicate()[1])
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.002)

    def size(self, name: str) -> int:
        path = self.folder / name
        return path.stat().st_size if path.exists() else 0

    def files(self) -> dict[str, bytes]:
        return {path.name: path.read_bytes() for path in self.folder.iterdir() if path.is_file()}

    def rows(self, prefix: str) -> list[dict[str, float]]:
        with (self.folder / f"{prefix}.csv").open() as table:
            return [{name: float(value) for name, value in row.items()} for row in csv.DictReader(table)]

    def assert_same_files(self, first: str, second: str, extensions: tuple[str, ...] = ("csv", "dcd", "chk")) -> None:
        for extension in extensions:
            a, b = ((self.folder / f"{prefix}.{extension}").read_bytes() for prefix in (first, second))
            if extension == "csv":
                self.assertEqual(a.decode(), b.decode())
            self.assertTrue(a == b, f"{first}.{extension} and {second}.{extension} differ")
