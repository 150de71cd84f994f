"""Reads the program's trajectories with MDTraj, as a user's analysis would."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from harness import Vector

FORMATS = ("dcd", "xtc", "trr", "nc")


@dataclass(frozen=True)
class Frame:
    """MDTraj gives the cell of a DCD or XTC file in single precision, and that of a NetCDF file in double."""

    cell: tuple[float, ...]  # a, b and c in nm, then alpha, beta and gamma in degrees; empty without a box
    positions: list[Vector]  # nm
    time: float | None  # ps; MDTraj reads none from DCD
    step: int | None  # only XTC and TRR have it


@dataclass(frozen=True)
class Vectors:
    """Of a TRR frame, in nm, ps and kJ/mol. Those that it lacks have no rows."""

    positions: np.ndarray
    velocities: np.ndarray
    forces: np.ndarray


def read_trr(path: Path) -> list[Vectors]:
    """MDTraj gives neither velocities nor forces."""
    header_words, first_size, box_words = 21, 13, 9
    words, frames = np.frombuffer(path.read_bytes(), ">i4"), []
    while len(words):
        ends = np.cumsum([header_words + box_words, *(words[first_size : first_size + 3] // 4)])
        _, *blocks, words = np.split(words, ends)
        frames.append(Vectors(*(block.view(">f4").reshape(-1, 3).astype(float) for block in blocks)))
    return frames


def read_trajectory(path: Path) -> list[Frame]:
    # Imported here, so that the tests that read no trajectory run without MDTraj.
    import mdtraj

    times = steps = None
    with mdtraj.open(str(path)) as file:
        per_nm = 10 if file.distance_unit == "angstroms" else 1
        if path.suffix == ".dcd":
            xyz, lengths, angles = file.read()
        elif path.suffix == ".nc":
            xyz, times, lengths, angles = file.read()
        else:
            xyz, times, steps, boxes, *_ = file.read()
            lengths = angles = None
            if boxes is not None and boxes.any():
                cells = [mdtraj.utils.box_vectors_to_lengths_and_angles(*box.astype(float)) for box in boxes]
                lengths, angles = [cell[:3] for cell in cells], [cell[3:] for cell in cells]
        return [
            Frame(
                cell=() if lengths is None else (*(float(x) / per_nm for x in lengths[k]), *map(float, angles[k])),
                positions=[(x, y, z) for x, y, z in (positions.astype(float) / per_nm).tolist()],
                time=None if times is None else float(times[k]),
                step=None if steps is None else int(steps[k]),
            )
            for k, positions in enumerate(xyz)
        ]
