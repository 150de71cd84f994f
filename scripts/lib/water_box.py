"""Writes a box of rigid TIP3P water, on a lattice with random orientations, as GROMACS files."""

import math
import random
from collections.abc import Sequence
from pathlib import Path

OH, HH = 0.09572, 0.15139  # nm

# The parameters are those of Jorgensen et al., J. Chem. Phys. 79, 926 (1983).
TOPOLOGY = f"""\
[ defaults ]
1 2 no 1 1
[ atomtypes ]
OW 8 15.9994 0.0 A 0.315061 0.636386
HW 1 1.008 0.0 A 0.0 0.0
[ moleculetype ]
SOL 2
[ atoms ]
1 OW 1 SOL OW 1 -0.834 15.9994
2 HW 1 SOL HW1 1 0.417 1.008
3 HW 1 SOL HW2 1 0.417 1.008
[ settles ]
1 1 {OH} {HH}
[ exclusions ]
1 2 3
2 1 3
3 1 2
[ system ]
water
[ molecules ]
"""


def unit(vector: list[float]) -> list[float]:
    return [x / math.hypot(*vector) for x in vector]


def hydrogen_offsets(chance: random.Random) -> list[list[float]]:
    axis, other = (unit([chance.gauss(0, 1) for _ in range(3)]) for _ in range(2))
    overlap = sum(a * b for a, b in zip(axis, other, strict=True))
    across = unit([b - overlap * a for a, b in zip(axis, other, strict=True)])
    height = math.sqrt(OH**2 - HH**2 / 4)
    return [[height * a + side * b for a, b in zip(axis, across, strict=True)] for side in (-HH / 2, HH / 2)]


def write_water_box(topology: Path, coordinates: Path, lattice: Sequence[int], cell: Sequence[Sequence[float]]) -> None:
    """`lattice` has the number of molecules along each of the cell's edges, which are vectors in nm."""
    molecules = math.prod(lattice)
    chance = random.Random(1)
    lines = ["water", str(3 * molecules)]
    for molecule in range(molecules):
        fractions = [(molecule // math.prod(lattice[:k]) % n + 0.5) / n for k, n in enumerate(lattice)]
        oxygen = [sum(f * edge[axis] for f, edge in zip(fractions, cell, strict=True)) for axis in range(3)]
        offsets = [[0.0, 0.0, 0.0], *hydrogen_offsets(chance)]
        for member, (name, offset) in enumerate(zip(("OW", "HW1", "HW2"), offsets, strict=True)):
            place = "".join(f"{x + dx:8.3f}" for x, dx in zip(oxygen, offset, strict=True))
            lines.append(f"{molecule + 1:5d}SOL  {name:>5}{3 * molecule + member + 1:5d}{place}")
    a, b, c = cell
    box = "".join(f"{x:10.5f}" for x in (a[0], b[1], c[2], 0, 0, b[0], 0, c[0], c[1]))
    topology.write_text(f"{TOPOLOGY}SOL {molecules}\n")
    coordinates.write_text("\n".join([*lines, box, ""]))
