"""The files of an ensemble of replicas, and the statistics of PREFIX.exchange.csv."""

import glob
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]


def replica_prefix(prefix: str | Path, replica: int) -> str:
    return f"{prefix}.r{replica:03d}"


def replicas_with(prefix: str | Path, extension: str) -> list[int]:
    """The numbers of those that have such a file."""
    names = glob.glob(f"{glob.escape(str(prefix))}.r[0-9][0-9][0-9].{extension}")
    return sorted(int(name.removesuffix(f".{extension}")[-3:]) for name in names)


@dataclass(frozen=True)
class Exchanges:
    steps: Integers  # 0, and then that of each attempt
    walkers: Integers  # by row and state

    def states(self) -> Integers:
        """By row and walker."""
        return np.argsort(self.walkers, axis=1)

    def walkers_at(self, step: int) -> Integers:
        """By state. An exchange comes before the outputs of its step."""
        return self.walkers[np.searchsorted(self.steps, step, side="right") - 1]

    def acceptance(self) -> list[float]:
        """By neighbouring pair. Even and odd pairs take turns, unless there is only one pair."""
        swapped = self.walkers[1:, :-1] == self.walkers[:-1, 1:]
        pairs = swapped.shape[1]
        attempts = [swapped[pair % 2 :: min(pairs, 2), pair] for pair in range(pairs)]
        return [int(accepted.sum()) / max(len(accepted), 1) for accepted in attempts]

    def round_trips(self) -> list[int]:
        """By walker, from state 0 to the last state and back."""
        last = self.walkers.shape[1] - 1
        trips = []
        for path in self.states().T:
            ends = path[(path == 0) | (path == last)]
            returns = int((np.diff(ends) < 0).sum())
            trips.append(returns - 1 if returns > 0 and ends[0] == last else returns)
        return trips


def read_exchanges(prefix: str | Path) -> Exchanges:
    """Passes over a last row that is still being written."""
    path = Path(f"{prefix}.exchange.csv")
    lines = [line for line in path.read_text(encoding="utf-8-sig").splitlines(keepends=True) if line.strip()]
    names = lines[0].strip().split(",") if lines else []
    if len(names) < 3 or names[0] != "step":
        raise ValueError(f"{path} is not a table of exchanges: it needs a column step, and one for each state")
    states = len(names) - 1
    if not lines[-1].endswith("\n") and set(lines[-1].split(",")[1:]) != set(map(str, range(states))):
        lines.pop()
    if len(lines) < 2:
        raise ValueError(f"{path} has no rows")
    try:
        rows = np.loadtxt(lines[1:], delimiter=",", dtype=np.int64, ndmin=2)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{path} is damaged: {error}") from error
    steps, walkers = rows[:, 0], rows[:, 1:]
    if walkers.shape[1] != states or (np.sort(walkers, axis=1) != np.arange(states)).any():
        raise ValueError(f"{path} is damaged: a row does not name each of the {states} walkers once")
    gaps = np.diff(steps)
    if steps[0] != 0 or (gaps <= 0).any() or (gaps != gaps[:1]).any():
        raise ValueError(f"{path} is damaged: its steps do not rise evenly from 0")
    return Exchanges(steps, walkers)
