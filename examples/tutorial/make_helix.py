#!/usr/bin/env python3
"""Prints helix.pdb, the tutorial's starting structure: a chain of 17 residues, built as an ideal alpha helix.

Like a crystal structure, it has only heavy atoms. Lengths are in angstrom and angles in degrees. It needs NumPy.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]

# Each glutamate can form a salt bridge with the lysine one turn further on.
SEQUENCE = ["ALA", *["GLU", "ALA", "ALA", "ALA", "LYS"] * 3, "ALA"]
PHI, PSI, OMEGA = -60.0, -45.0, 180.0


class Branch(NamedTuple):
    """An atom and its internal coordinates. It is bonded to the last of its three parents."""

    name: str
    parents: str
    length: float
    angle: float
    dihedral: float


CARBONYL = Branch("O", "N CA C", 1.23, 120.5, PSI + 180)
TERMINAL_OXYGEN = Branch("OXT", "N CA C", 1.25, 117.0, PSI)
BETA = Branch("CB", "C N CA", 1.53, 110.5, -122.5)  # The sign makes an L amino acid.
GAMMA = Branch("CG", "N CA CB", 1.52, 114.0, -70.0)
DELTA = Branch("CD", "CA CB CG", 1.52, 112.0, 180.0)
SIDE_CHAINS = {
    "ALA": [BETA],
    "GLU": [
        BETA,
        GAMMA,
        DELTA,
        Branch("OE1", "CB CG CD", 1.25, 118.5, -20.0),
        Branch("OE2", "CB CG CD", 1.25, 118.5, 160.0),
    ],
    "LYS": [
        BETA,
        GAMMA,
        DELTA,
        Branch("CE", "CB CG CD", 1.52, 111.5, 180.0),
        Branch("NZ", "CG CD CE", 1.49, 112.0, 180.0),
    ],
}


def place(parents: list[Vector], length: float, angle: float, dihedral: float) -> Vector:
    """Returns the point d that has the given length c-d, angle b-c-d and dihedral a-b-c-d from the parents a, b, c."""
    a, b, c = parents
    along = (c - b) / np.linalg.norm(c - b)
    normal = np.cross(b - a, along)
    normal /= np.linalg.norm(normal)
    bend, twist = np.radians(angle), np.radians(dihedral)
    sideways = np.cos(twist) * np.cross(normal, along) + np.sin(twist) * normal
    return np.asarray(c + length * (np.sin(bend) * sideways - np.cos(bend) * along))


def build() -> list[dict[str, Vector]]:
    """Returns the positions of each residue's atoms, by name."""
    n, ca, c = np.zeros(3), np.array([1.46, 0.0, 0.0]), np.array([2.005, 1.419, 0.0])
    residues = []
    for number, residue in enumerate(SEQUENCE, 1):
        atoms = {"N": n, "CA": ca, "C": c}
        ending = [TERMINAL_OXYGEN] if number == len(SEQUENCE) else []
        for name, parents, length, angle, dihedral in [CARBONYL, *SIDE_CHAINS[residue], *ending]:
            atoms[name] = place([atoms[parent] for parent in parents.split()], length, angle, dihedral)
        residues.append(atoms)
        n = place([n, ca, c], 1.33, 116.5, PSI)
        ca = place([ca, c, n], 1.46, 121.5, OMEGA)
        c = place([c, n, ca], 1.52, 111.0, PHI)
    return residues


def main() -> None:
    print("TITLE     An ideal alpha helix, built by make_helix.py")
    serial = 0
    for number, (residue, atoms) in enumerate(zip(SEQUENCE, build(), strict=True), 1):
        for name, position in atoms.items():
            serial += 1
            xyz = "".join(f"{value:8.3f}" for value in position)
            print(f"ATOM  {serial:5}  {name:<3} {residue} A{number:4}    {xyz}  1.00  0.00{name[0]:>12}")
    print("END")


if __name__ == "__main__":
    main()
