"""Reads the program's trajectories with MDTraj, as a user's analysis would."""

from dataclasses import dataclass
from pathlib import Path

from harness import Vector

FORMATS = ("dcd", "xtc", "nc")


@dataclass(frozen=True)
class Frame:
    """MDTraj gives the cell of a DCD or XTC file in single precision, and that of a NetCDF file in double."""

    cell: tuple[float, ...]  # a, b and c in nm, then alpha, beta and gamma in degrees; empty without a box
    positions: list[Vector]  # nm
    time: float | None  # ps; MDTraj reads none from DCD
    step: int | None  # only XTC has it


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
            xyz, times, steps, boxes = file.read()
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
