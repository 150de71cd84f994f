"""Builds the inputs: 32 Lipid21 POPC lipids in TIP3P water with KCl, packed but not relaxed.

Needs AmberTools and OpenMM; running the example does not. Lengths are in angstroms, but in nm inside OpenMM.
"""

import gzip
import itertools
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import openmm
from numpy.typing import NDArray
from openmm import app, unit
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

HERE = Path(__file__).resolve().parent
PER_SIDE, SPACING, HEIGHT = 4, 8.1, 68.0  # 65.6 square angstroms for each lipid
BOX = np.array([PER_SIDE * SPACING, PER_SIDE * SPACING, HEIGHT])
ION_PAIRS = 3
WATER = np.array([[0, 0, 0], [0.757, 0.586, 0], [-0.757, 0.586, 0]])

Points = NDArray[np.float64]
Molecule = tuple[list[tuple[str, str]], Points]  # each atom's residue and name, and the positions


def leap(commands: str) -> None:
    Path("leap.in").write_text(f"source leaprc.lipid21\nsource leaprc.water.tip3p\n{commands}\nquit\n")
    subprocess.run(["tleap", "-f", "leap.in"], check=True)


def upright_lipid() -> Molecule:
    """One lipid, stretched and squeezed into a column of the upper leaflet."""
    leap("lipid = sequence {PA PC OL}\nsaveamberparm lipid lipid.prmtop lipid.rst7")
    prmtop = app.AmberPrmtopFile("lipid.prmtop")
    labels = [(atom.residue.name, atom.name) for atom in prmtop.topology.atoms()]
    system = prmtop.createSystem()
    walls = openmm.CustomExternalForce(
        "squeeze * (max(0, abs(x) - 0.3)^2 + max(0, abs(y) - 0.3)^2 + max(0, 0.12 - z)^2)"
    )
    depths = openmm.CustomExternalForce("pull * (z - depth)^2")
    depths.addPerParticleParameter("depth")
    for force, stiffness in ((walls, "squeeze"), (depths, "pull")):
        force.addGlobalParameter(stiffness, 0)
        system.addForce(force)
    for index in range(len(labels)):
        walls.addParticle(index)
    heights = {"PC N31": 2.1, "PC P31": 1.9, "PC C11": 1.45, "PC C21": 1.45, "PA C116": 0.2, "OL C118": 0.2}
    for label, depth in heights.items():
        residue, name = label.split()
        depths.addParticle(labels.index((residue, name)), [depth])

    context = openmm.Context(system, openmm.VerletIntegrator(0.001), openmm.Platform.getPlatformByName("Reference"))
    context.setPositions(app.AmberInpcrdFile("lipid.rst7").positions)
    # It must stand before the walls close in, or it jams upside down.
    for pull, squeeze in ((0, 0), (50, 0), (300, 10), (300, 100), (300, 1500)):
        context.setParameter("pull", pull)
        context.setParameter("squeeze", squeeze)
        openmm.LocalEnergyMinimizer.minimize(context, maxIterations=500)
    points = np.array(context.getState(getPositions=True).getPositions(asNumpy=True).value_in_unit(unit.angstrom))
    assert points[labels.index(("PC", "P31")), 2] > 16, "the lipid does not stand"
    return labels, points


def bilayer(random: np.random.Generator) -> list[Molecule]:
    labels, points = upright_lipid()
    lipids = []
    for flip, i, j in itertools.product((0, 180), range(PER_SIDE), range(PER_SIDE)):
        turn = Rotation.from_euler("zx", [90 * random.integers(4), flip], degrees=True)
        place = np.array([(i + 0.5) * SPACING, (j + 0.5) * SPACING, HEIGHT / 2 + random.uniform(-0.3, 0.3)])
        lipids.append((labels, turn.apply(points) + place))
    return lipids


def solvent(lipids: list[Molecule], random: np.random.Generator) -> list[Molecule]:
    """Ions and randomly turned waters on a lattice of water's density, outside the tails and clear of the heads."""
    counts = (10, 10, 24)
    sites = (np.indices(counts).reshape(3, -1).T + 0.5) * BOX / counts
    clearance, _ = KDTree(np.concatenate([points for _, points in lipids]) % BOX, boxsize=BOX).query(sites)
    sites = random.permutation(sites[(abs(sites[:, 2] - HEIGHT / 2) > 15) & (clearance > 2.4)])
    ions = ["K+"] * ION_PAIRS + ["Cl-"] * ION_PAIRS
    molecules: list[Molecule] = [([(ion, ion)], site[None]) for ion, site in zip(ions, sites, strict=False)]
    for site in sites[len(ions) :]:
        turn = Rotation.from_quat(random.normal(size=4))
        molecules.append(([("WAT", "O"), ("WAT", "H1"), ("WAT", "H2")], site + turn.apply(WATER)))
    return molecules


def write_pdb(path: Path, molecules: list[Molecule]) -> None:
    lines, serial, number = [], 0, 0
    for labels, points in molecules:
        previous = ""
        for (residue, name), (x, y, z) in zip(labels, points, strict=True):
            serial, number, previous = serial + 1, number + (residue != previous), residue
            lines.append(f"ATOM  {serial:5} {name:<4} {residue:<3}  {number:4}    {x:8.3f}{y:8.3f}{z:8.3f}\n")
        lines.append("TER\n")
    path.write_text("".join(lines))


def dihedral_restraints(prmtop: str) -> str:
    """Keeps each glycerol's handedness and each double bond's cis form."""
    kinds = {"PC": (("C1", "C3", "C2", "O21"), "120 2.5"), "OL": (("C18", "C19", "C110", "C111"), "0")}
    lines = ["# Four atoms, the angle in degrees, and perhaps the half-width of a flat bottom.\n"]
    for residue in app.AmberPrmtopFile(prmtop).topology.residues():
        if residue.name in kinds:
            names, target = kinds[residue.name]
            numbers = {atom.name: atom.index + 1 for atom in residue.atoms()}
            lines.append(" ".join(f"{numbers[name]:4}" for name in names) + f" {target}\n")
    return "".join(lines)


def main() -> None:
    random = np.random.default_rng(1)
    lipids = bilayer(random)
    write_pdb(Path("system.pdb"), lipids + solvent(lipids, random))
    box = " ".join(map(str, BOX))
    leap(f"all = loadpdb system.pdb\nset all box {{{box}}}\nsaveamberparm all system.prmtop system.rst7")
    for name in ("system.prmtop", "system.rst7"):
        (HERE / f"{name}.gz").write_bytes(gzip.compress(Path(name).read_bytes(), mtime=0))
    (HERE / "dihedrals.txt").write_text(dihedral_restraints("system.prmtop"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
