"""Small systems with a state B, and the files that alchemical runs write."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from beads import CUBE, Box, Point, write_gro
from harness import ROOT

BOLTZMANN = 0.008314462618  # kJ/mol/K


def chain_in_water(case: str, *macros: str) -> list[str]:
    """The files of one of the cases, without its settings."""
    folder = ROOT / "tests/data/alchemy" / case
    defines = [word for macro in macros for word in ("--define", macro)]
    files = ["--topology", str(folder / "topol.top"), "--coordinates", str(next(folder.glob("conf.*")))]
    return [*files, *defines, "--cutoff", "0.8"]


def write_hybrid(
    folder: Path, atoms: Sequence[str], points: Sequence[Point], sections: str = "", box: Box = CUBE, copies: int = 1
) -> list[str]:
    """Each of `atoms` is a type, a charge and a mass, and perhaps those of state B. Type D has no Lennard-Jones."""
    lines = [f"{n} {atom.split()[0]} 1 MOL X{n} {n} {atom.split(maxsplit=1)[1]}" for n, atom in enumerate(atoms, 1)]
    (folder / "hybrid.top").write_text(
        "[ defaults ]\n1 2 yes 0.5 0.8\n[ atomtypes ]\nA 6 12 0 A 0.3 0.5\nB 7 14 0 A 0.35 0.3\nD 0 12 0 A 0 0\n"
        "[ moleculetype ]\nMOL 1\n[ atoms ]\n" + "\n".join(lines) + f"\n{sections}\n"
        f"[ system ]\nhybrid\n[ molecules ]\nMOL {copies}\n"
    )
    write_gro(folder / "hybrid.gro", points, box)
    return ["--topology", "hybrid.top", "--coordinates", "hybrid.gro"]


def read_dhdl(path: Path) -> tuple[list[str], np.ndarray]:
    """The legends, and the rows with their time first."""
    legends = [
        line.split('"')[1] for line in path.read_text().splitlines() if line.startswith("@ s") and "legend" in line
    ]
    return legends, np.loadtxt(path, comments=("#", "@"), ndmin=2)
