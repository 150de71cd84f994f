"""Writes a box of rigid TIP3P water, on a lattice with random orientations, as GROMACS files."""

import math
import random
from pathlib import Path

LATTICE = (10, 10, 9)
MOLECULES = math.prod(LATTICE)
EDGE = 3.02  # nm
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
SOL {MOLECULES}
"""


def unit(vector: list[float]) -> list[float]:
    return [x / math.hypot(*vector) for x in vector]


def hydrogen_offsets(chance: random.Random) -> list[list[float]]:
    axis, other = (unit([chance.gauss(0, 1) for _ in range(3)]) for _ in range(2))
    overlap = sum(a * b for a, b in zip(axis, other, strict=True))
    across = unit([b - overlap * a for a, b in zip(axis, other, strict=True)])
    height = math.sqrt(OH**2 - HH**2 / 4)
    return [[height * a + side * b for a, b in zip(axis, across, strict=True)] for side in (-HH / 2, HH / 2)]


def write_water_box(topology: Path, coordinates: Path) -> None:
    chance = random.Random(1)
    lines = ["water", str(3 * MOLECULES)]
    for molecule in range(MOLECULES):
        oxygen = [(molecule // math.prod(LATTICE[:k]) % n + 0.5) * EDGE / n for k, n in enumerate(LATTICE)]
        offsets = [[0.0, 0.0, 0.0], *hydrogen_offsets(chance)]
        for member, (name, offset) in enumerate(zip(("OW", "HW1", "HW2"), offsets, strict=True)):
            place = "".join(f"{x + dx:8.3f}" for x, dx in zip(oxygen, offset, strict=True))
            lines.append(f"{molecule + 1:5d}SOL  {name:>5}{3 * molecule + member + 1:5d}{place}")
    topology.write_text(TOPOLOGY)
    coordinates.write_text("\n".join([*lines, f"{EDGE:10.5f}" * 3, ""]))
