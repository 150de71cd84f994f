"""What the tests of the force server and its clients share."""

import os
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from harness import BACKEND, PROGRAM, ProgramTest, kill_with_ranks

PROBE = "'" + str(Path(PROGRAM).parents[1] / "lib/libprobe.so") + "'"
TRANSPORTS = os.environ.get("TESSERA_TRANSPORTS", "p2p mpi").split()
ON_GPU = BACKEND == "cuda"


def clients(*texts: str) -> list[str]:
    return [word for text in texts for word in ("--client", text)]


class ClientTest(ProgramTest):
    def set_variables(self, **variables: object) -> None:
        patch = mock.patch.dict(os.environ, {name: str(value) for name, value in variables.items()})
        patch.start()
        self.addCleanup(patch.stop)

    def evaluate(self, *words: str, **options: Any) -> tuple[float, np.ndarray, np.ndarray]:
        """The external energy, and all forces and their virial."""
        result = self.result("energy", *words, forces="forces.txt", **options)
        forces = np.loadtxt(self.folder / "forces.txt")
        return result["energy"].get("external", 0), forces, np.reshape(result["virial"], (3, 3))

    def series(self, name: str) -> np.ndarray:
        return np.loadtxt(self.folder / name, ndmin=2)

    def kill_when_longer(self, name: str, size: int, *words: str, **options: Any) -> None:
        """Starts an endless run, and kills it once that file has more bytes."""
        process = self.start("run", *words, steps=10**9, **options)
        self.wait_until(process, lambda: self.size(name) > size)
        kill_with_ranks(process)
