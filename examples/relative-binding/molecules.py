"""Builds cucurbit[7]uril, toluene and phenol with GAFF2 and AM1-BCC charges, in the current folder. Lengths in Å."""

import math
import subprocess
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import openmm
import parmed

GLYCOLURILS = 7


class Atom(NamedTuple):
    name: str
    type: str
    position: tuple[float, float, float]
    role: str  # atoms of one role are alike by symmetry, and get one charge


def cucurbituril() -> list[Atom]:
    """A rough barrel around the z axis."""
    half_turn = 180 / GLYCOLURILS
    # The role, type, radius, angle in degrees and height of each atom of a glycoluril and its two bridges.
    unit = []
    for side in (-1, 1):
        unit += [("CH", "c3", 5.8, 7.7 * side, 0.0), ("HC", "h2", 6.85, 9.5 * side, 0.0)]
        unit += [("N", "n", 5.2, angle, 1.22 * side) for angle in (-12.4, 12.4)]
        unit += [("CO", "c", 4.75, 0.0, 1.95 * side), ("O", "o", 4.25, 0.0, 3.08 * side)]
        unit += [("CB", "c3", 5.35, half_turn, 1.85 * side)]
        unit += [("HA", "h2", 5.0, half_turn, 2.88 * side), ("HB", "h2", 6.44, half_turn, 1.9 * side)]
    atoms: list[Atom] = []
    for copy in range(GLYCOLURILS):
        for role, kind, radius, degrees, z in unit:
            angle = math.radians(degrees + 2 * half_turn * copy)
            position = (radius * math.cos(angle), radius * math.sin(angle), z)
            atoms.append(Atom(f"{role[0]}{len(atoms) + 1}", kind, position, role))
    return atoms


def phenyl() -> list[Atom]:
    """A ring in the xz plane, whose free valence on C1 points along z."""
    atoms = []
    for element, kind, radius, corners in (("C", "ca", 1.39, range(6)), ("H", "ha", 2.48, range(1, 6))):
        for corner in corners:
            position = (radius * math.sin(corner * math.pi / 3), 0.0, radius * math.cos(corner * math.pi / 3) - 0.6)
            atoms.append(Atom(f"{element}{corner + 1}", kind, position, f"{element}{min(corner, 6 - corner)}"))
    return atoms


def toluene() -> list[Atom]:
    places = [(0.0, 1.02, 2.68), (0.88, -0.51, 2.68), (-0.88, -0.51, 2.68)]
    hydrogens = [Atom(f"H7{number}", "hc", place, "H7") for number, place in enumerate(places, 1)]
    return [*phenyl(), Atom("C7", "c3", (0.0, 0.0, 2.3), "C7"), *hydrogens]


def phenol() -> list[Atom]:
    return [*phenyl(), Atom("O", "oh", (0.0, 0.0, 2.16), "O"), Atom("HO", "ho", (0.92, 0.0, 2.47), "HO")]


def load(name: str, atoms: list[Atom], positions: np.ndarray, charges: list[float]) -> parmed.Structure:
    """Writes NAME.mol2, with bonds between close atoms, and lets tleap assign the parameters."""
    bonds = [
        (i, j)
        for (i, a), (j, b) in combinations(enumerate(atoms, 1), 2)
        if math.dist(a.position, b.position) < (1.25 if "H" in (a.name[0], b.name[0]) else 1.7)
    ]
    lines = ["@<TRIPOS>MOLECULE", name, f"{len(atoms)} {len(bonds)} 1 0 0", "SMALL", "USER_CHARGES", "", ""]
    lines.append("@<TRIPOS>ATOM")
    for number, (atom, (x, y, z), charge) in enumerate(zip(atoms, positions, charges, strict=True), 1):
        lines.append(f"{number} {atom.name} {x:.4f} {y:.4f} {z:.4f} {atom.type} 1 {name} {charge:.8f}")
    lines += ["@<TRIPOS>BOND", *(f"{number} {i} {j} 1" for number, (i, j) in enumerate(bonds, 1))]
    lines += ["@<TRIPOS>SUBSTRUCTURE", f"1 {name} 1 RESIDUE 0 **** ROOT 0"]
    Path(f"{name}.mol2").write_text("\n".join(lines) + "\n")
    subprocess.run(f"parmchk2 -i {name}.mol2 -f mol2 -o {name}.frcmod -s gaff2".split(), check=True)
    leap = f"""source leaprc.gaff2
        loadamberparams {name}.frcmod
        molecule = loadmol2 {name}.mol2
        saveamberparm molecule {name}.prmtop {name}.rst7
        quit\n"""
    subprocess.run(["tleap", "-f", "-"], input=leap, text=True, check=True)
    return parmed.load_file(f"{name}.prmtop", f"{name}.rst7")


def minimised(molecule: parmed.Structure) -> np.ndarray:
    platform = openmm.Platform.getPlatformByName("Reference")
    context = openmm.Context(molecule.createSystem(), openmm.VerletIntegrator(0.001), platform)
    context.setPositions(molecule.positions)
    openmm.LocalEnergyMinimizer.minimize(context, 1)
    return context.getState(getPositions=True).getPositions(asNumpy=True).value_in_unit(openmm.unit.angstrom)


def parametrise(name: str, atoms: list[Atom]) -> parmed.Structure:
    """The charges are for the structure at GAFF2's minimum without charges."""
    uncharged = load(name, atoms, np.array([atom.position for atom in atoms]), [0.0] * len(atoms))
    uncharged.coordinates = positions = minimised(uncharged)
    uncharged.save(f"{name}.pdb")
    command = f"antechamber -i {name}.pdb -fi pdb -o charged.mol2 -fo mol2 -at gaff2 -c bcc -dr no -pl 10 -ek"
    subprocess.run([*command.split(), "qm_theory='AM1', maxcyc=0"], check=True)
    found = np.array([atom.charge for atom in parmed.load_file("charged.mol2").atoms])
    roles = np.array([atom.role for atom in atoms])
    return load(name, atoms, positions, [found[roles == role].mean() - found.mean() for role in roles])
