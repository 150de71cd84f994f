"""Small boxes of water, written as GROMACS, OpenMM and PDB files."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

from beads import Point, write_gro

SPACING = 0.5  # nm between molecules
NAMES = ("OW", "HW1", "HW2")
FILES = ["--topology", "water.top", "--coordinates", "water.gro", "--cutoff", "0.8"]

TOPOLOGY = """[ defaults ]
1 2 yes 0.5 0.5
[ atomtypes ]
OW 8 15.9994 0 A 0.315 0.636
HW 1 1.008 0 A 0 0
[ moleculetype ]
SOL 2
[ atoms ]
1 OW 1 SOL OW 1 -0.8
2 HW 1 SOL HW1 1 0.4
3 HW 1 SOL HW2 1 0.4
#ifdef FLEXIBLE
[ bonds ]
1 2 1 0.1 400000
1 3 1 0.1 400000
[ angles ]
2 1 3 1 100 300
#else
[ settles ]
1 1 0.1 0.141421
[ exclusions ]
1 2 3
2 3
#endif
[ system ]
water
[ molecules ]
"""


def positions(side: int, spacing: float = SPACING) -> list[Point]:
    """Of side^3 molecules whose bonds are 0.1 nm long and at right angles."""
    corners = ([spacing * n for n in site] for site in product(range(side), repeat=3))
    return [point for x, y, z in corners for point in ((x, y, z), (x + 0.1, y, z), (x, y + 0.1, z))]


def write_gromacs(
    folder: Path, side: int = 4, edge: float = 2, names: Sequence[str] = NAMES, spacing: float = SPACING
) -> None:
    """An edge of zero means no box."""
    (folder / "water.top").write_text(f"{TOPOLOGY}SOL {side**3}\n")
    labels = [(n + 1, "SOL", name) for n in range(side**3) for name in names]
    write_gro(folder / "water.gro", positions(side, spacing), ((edge, 0, 0), (0, edge, 0), (0, 0, edge)), labels)


def write_openmm(folder: Path, force: str = "") -> list[str]:
    """64 rigid waters. The PDB file numbers them from 101, half in chain A and half in B. Returns the options."""
    oxygens = range(0, 192, 3)
    sides = [(o + a, o + b, d) for o in oxygens for a, b, d in ((0, 1, 0.1), (0, 2, 0.1), (1, 2, 0.141421))]
    masses = '<Particle mass="15.9994"/><Particle mass="1.008"/><Particle mass="1.008"/>' * 64
    charges = ('<Particle q="-0.8" sig="0.315" eps="0.636"/>' + '<Particle q="0.4" sig="1" eps="0"/>' * 2) * 64
    constraints = "".join(f'<Constraint p1="{a}" p2="{b}" d="{d}"/>' for a, b, d in sides)
    exceptions = "".join(f'<Exception p1="{a}" p2="{b}" q="0" sig="1" eps="0"/>' for a, b, _ in sides)
    (folder / "water.xml").write_text(
        f"""<System type="System" version="1">
<PeriodicBoxVectors><A x="2" y="0" z="0"/><B x="0" y="2" z="0"/><C x="0" y="0" z="2"/></PeriodicBoxVectors>
<Particles>{masses}</Particles><Constraints>{constraints}</Constraints><Forces>
<Force type="NonbondedForce" version="4" method="4" cutoff="0.8" useSwitchingFunction="0" switchingDistance="-1"
dispersionCorrection="1" rfDielectric="78.3"><Particles>{charges}</Particles><Exceptions>{exceptions}</Exceptions>
</Force>{force}</Forces></System>"""
    )
    lines = [
        f"HETATM{n + 1:5}  {NAMES[n % 3]:<3} WAT {'AB'[n // 96]}{101 + n // 3:4}    "
        + "".join(f"{10 * x:8.3f}" for x in point)
        for n, point in enumerate(positions(4))
    ]
    (folder / "water.pdb").write_text("\n".join(lines) + "\nEND\n")
    return ["--topology", "water.xml", "--coordinates", "water.pdb"]
