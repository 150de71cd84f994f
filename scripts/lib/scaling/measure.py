"""Measures, on a host with one GPU, what a projection of strong scaling needs.

The GPU times whole systems and systems the size of a rank's share. The CPU back end runs the ranks, for their messages
and balance, which do not depend on its speed.
"""

import json
import math
import os
import shlex
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Record = dict[str, Any]

RANKS_PER_NODE = 8  # it shapes the ranks' regions

# Only the GPU's times are kept, so the ranks may share cores.
CROWDED_HOST = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMP_WAIT_POLICY": "passive",
    "TESSERA_HEARTBEAT_TIMEOUT": "300",
    "TESSERA_RANKS_PER_NODE": str(RANKS_PER_NODE),
}


@dataclass(frozen=True)
class Target:
    """A system to project, as copies of the base system, and the ascending rank counts to run it on."""

    copies: str
    ranks: list[int]


def count(copies: str) -> int:
    return math.prod(map(int, copies.split("x")))


@dataclass
class Session:
    program: str
    launcher: list[str]
    system: list[str]  # the options that name the base system
    timed_backend: str
    results: Path
    deadline: float  # on the monotonic clock
    content: Record = field(default_factory=lambda: {"device": None, "one_gpu": [], "ranks": []})
    failures: int = 0

    def ask(self, command: list[str]) -> Record | None:
        """The program's answer, or None if it fails or the time is up."""
        start = time.monotonic()
        with subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | CROWDED_HOST,
        ) as process:
            with suppress(subprocess.TimeoutExpired):
                answer, errors = process.communicate(timeout=max(self.deadline - start, 0))
            if process.returncode is None:
                process.send_signal(signal.SIGTERM)  # a launcher passes it on
                with suppress(subprocess.TimeoutExpired):
                    process.communicate(timeout=3)
                process.kill()
                errors = "out of time"
            elif process.returncode == 0:
                print(f"{time.monotonic() - start:5.1f} s  {shlex.join(command)}", file=sys.stderr, flush=True)
                return json.loads(answer)
        print(f"failed   {shlex.join(command)}\n{errors[-2000:]}", file=sys.stderr, flush=True)
        self.failures += 1
        return None

    def bench(self, copies: str, *options: object) -> list[str]:
        return [self.program, "bench", "--json", *self.system, "--replicate", copies, *map(str, options)]

    def save(self) -> None:
        self.results.write_text(json.dumps(self.content, indent=1) + "\n")

    def time_one_gpu(self, copies: str, steps: int) -> None:
        """Every size gets the distributed mesh, whose kernels are those that a rank of a large system runs."""
        options = ["--backend", self.timed_backend, "--mesh", "distributed", "--steps", steps]
        if bench := self.ask(self.bench(copies, *options)):
            self.content["one_gpu"].append(
                {
                    "copies": copies,
                    "atoms": bench["atoms"],
                    "layout": bench["layout"],
                    "us_per_step": round(bench["us_per_step"], 2),
                    "ns_per_day": round(bench["ns_per_day"], 3),
                    "phases": {name: round(us, 2) for name, us in bench["phases"].items()},
                }
            )
            self.save()

    def count_messages(self, copies: str, ranks: int, electrostatics: str, interval: int) -> Record | None:
        """The lists keep their usual radius. Under `mpi` migrating atoms count as traffic, too."""
        radius = self.content["one_gpu"][0]["layout"]["list_radius"]
        threads = max((os.cpu_count() or 1) // ranks // 2, 1)
        options = ["--backend", "cpu", "--threads", threads, "--transport", "mpi", "--steps", 1]
        options += ["--electrostatics", electrostatics, "--list-radius", radius, "--rebuild-interval", interval]
        options += ["--migration-interval", interval]
        options += ["--mesh", "distributed"] if electrostatics == "ewald" else []
        bench = self.ask([*self.launcher, "-n", str(ranks), *self.bench(copies, *options)])
        return bench and {
            "copies": copies,
            "ranks": bench["ranks"],
            "ranks_per_node": RANKS_PER_NODE,
            "electrostatics": electrostatics,
            "rebuild_interval": interval,
            "imbalance": round(bench["imbalance"], 4),
            "bytes_per_step": spread([rank["bytes_per_step"] for rank in bench["by_rank"]]),
            "messages_per_step": spread([rank["messages_per_step"] for rank in bench["by_rank"]]),
            "peak_host_mib": spread(bench["peak_host_mib"]),
        }


def spread(by_rank: list[float]) -> dict[str, float]:
    return {"mean": round(sum(by_rank) / len(by_rank), 2), "most": round(max(by_rank), 2)}


def measure(session: Session, shares: list[str], targets: list[Target], steps: int) -> None:
    """Saves after every run, so that one that fails or runs out of time leaves the others' results."""
    if info := session.ask([session.program, "info", "--json", "--backend", session.timed_backend]):
        on_gpu = session.timed_backend == "cuda"
        session.content["device"] = info["devices"][0]["name"] if on_gpu else "CPU"
    for copies in sorted({*shares, *(target.copies for target in targets)}, key=count):
        session.time_one_gpu(copies, min(steps, 100 * max(steps // count(copies) // 100, 1)))
    if not session.content["one_gpu"]:
        return

    # A reaction field sends what Ewald does but for the mesh, and a second interval tells migrations from steps.
    jobs = [(t.copies, t.ranks[-1]) for t in targets] + [(t.copies, ranks) for t in targets for ranks in t.ranks[:-1]]
    runs = [(*jobs[0], "reaction-field", 2)] + [(*job, kind, 1) for job in jobs for kind in ("ewald", "reaction-field")]
    with ThreadPoolExecutor(2) as pool:
        for record in filter(None, pool.map(lambda run: session.count_messages(*run), runs)):
            session.content["ranks"].append(record)
            session.save()
