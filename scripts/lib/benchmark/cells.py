"""Boxes of water in many sizes and shapes, which show whether any of them is unduly slow."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

from lib.benchmark.tessera import Record, call
from lib.water_box import write_water_box

CUTOFF = 0.9  # nm
WATER_VOLUME = 0.0302  # nm^3
ROOT2, ROOT6 = math.sqrt(2), math.sqrt(6)
SHAPES = {
    "Cube": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    "Dodecahedron": ((1, 0, 0), (0, 1, 0), (1 / 2, 1 / 2, ROOT2 / 2)),
    "Octahedron": ((1, 0, 0), (1 / 3, 2 * ROOT2 / 3, 0), (-1 / 3, ROOT2 / 3, ROOT6 / 3)),
    "Rod, 1:1:4": ((1, 0, 0), (0, 1, 0), (0, 0, 4)),
    "Slab, 3:3:1": ((3, 0, 0), (0, 3, 0), (0, 0, 1)),
}
ATOMS = (650, 1_500, 3_000, 6_000, 12_000, 25_000, 50_000)


@dataclass(frozen=True)
class WaterCell:
    shape: str
    atoms: int  # roughly

    def lattice(self) -> list[int]:
        lengths = [math.hypot(*edge) for edge in SHAPES[self.shape]]
        return [round(length * (self.atoms / 3 / math.prod(lengths)) ** (1 / 3)) for length in lengths]

    def edges(self) -> list[list[float]]:
        a, b, c = unit = SHAPES[self.shape]
        scale = (math.prod(self.lattice()) * WATER_VOLUME / (a[0] * b[1] * c[2])) ** (1 / 3)
        return [[scale * x for x in edge] for edge in unit]

    def ask(self, program: list[str], folder: Path, command: str, options: str) -> Record:
        words = f"{command} --json --topology water.top --cutoff {CUTOFF} {options}".split()
        return json.loads(call([program[0], *words, *program[1:]], folder))

    def melt(self, program: list[str], folder: Path) -> None:
        folder.mkdir()
        write_water_box(folder / "water.top", folder / "water.gro", self.lattice(), self.edges())
        self.ask(program, folder, "run", "--coordinates water.gro --dt 1fs --friction 50 --steps 500 --output melt")

    def speed(self, program: list[str], folder: Path, steps: int) -> Record:
        bench = self.ask(program, folder, "bench", f"--coordinates melt.chk --steps {steps}")
        return {"shape": self.shape, "about": self.atoms, "atoms": bench["atoms"], "us_per_step": bench["us_per_step"]}


def water_cells() -> list[WaterCell]:
    """Those in which an atom's images are two cutoffs apart."""
    cells = [WaterCell(shape, atoms) for atoms in ATOMS for shape in SHAPES]
    return [cell for cell in cells if min(math.hypot(*edge) for edge in cell.edges()) > 2 * CUTOFF]
