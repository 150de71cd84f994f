"""Builds this example's topologies and structures. Needs AmberTools, OpenMM and GROMACS; running the example does not.

The guest is a hybrid of toluene (state A) and phenol (state B), in the form that pmx writes. The ring is common to
both, and the methyl carbon becomes the oxygen. The other hydrogens are dummies in the state that lacks them: they
lose their charge and Lennard-Jones terms there, and keep their bonded terms.
"""

import gzip
import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import molecules
import parmed

HERE = Path(__file__).resolve().parent
KCAL = 4.184  # kJ

HEADER = """; GAFF2 and TIP3P water. Written by make_hybrid.py.
[ defaults ]
1 2 yes 0.5 0.83333333

[ atomtypes ]
; name  element  mass  charge  kind  sigma  epsilon
OW      8  15.9994 0 A 0.315061 0.636386
HW      1   1.0080 0 A 0        0
"""
WATER = """
[ moleculetype ]
SOL 2

[ atoms ]
1 OW 1 SOL OW  1 -0.834
2 HW 1 SOL HW1 1  0.417
3 HW 1 SOL HW2 1  0.417

[ settles ]
1 1 0.09572 0.15139

[ exclusions ]
1 2 3
2 3
"""
SETTINGS = """
coulombtype = PME
rcoulomb = 0.9
rvdw = 0.9
DispCorr = EnerPres
constraints = h-bonds
free-energy = yes
init-lambda = 0
"""
STAGES = {
    "minimization": "integrator = steep\nnsteps = 200\n",
    "equilibration": """integrator = sd\ndt = 0.002\nnsteps = 10000\ntc-grps = System\ntau-t = 0.5\nref-t = 298.15
        pcoupl = C-rescale\ntau-p = 1\nref-p = 1\ncompressibility = 4.5e-5\nld-seed = 1\n""",
}
BOXES = {"water": 2.6, "complex": 3.2}  # the edge in nm


class Key(NamedTuple):
    """What a bonded term has in common in both states."""

    section: str
    atoms: tuple[int, ...]  # in the hybrid, from 1
    function: int
    multiplicity: int | None = None


Terms = dict[Key, tuple[float, ...]]  # with a length or angle and a force constant, in GROMACS's units


def bonded_terms(molecule: parmed.Structure, numbers: list[int]) -> Terms:
    """`numbers` has the place of each atom in the hybrid."""

    def atoms(*members: parmed.Atom) -> tuple[int, ...]:
        forward = tuple(numbers[atom.idx] for atom in members)
        return min(forward, forward[::-1])

    terms: Terms = {}
    for bond in molecule.bonds:
        terms[Key("bonds", atoms(bond.atom1, bond.atom2), 1)] = (bond.type.req / 10, 200 * KCAL * bond.type.k)
    for angle in molecule.angles:
        key = Key("angles", atoms(angle.atom1, angle.atom2, angle.atom3), 1)
        terms[key] = (round(angle.type.theteq, 3), 2 * KCAL * angle.type.k)
    for torsion in molecule.dihedrals:
        members, kind = atoms(torsion.atom1, torsion.atom2, torsion.atom3, torsion.atom4), torsion.type
        if kind.phi_k:
            key = Key("dihedrals", members, 4 if torsion.improper else 9, int(kind.per))
            terms[key] = (round(kind.phase), KCAL * kind.phi_k)
        if not torsion.ignore_end and not torsion.improper:
            terms[Key("pairs", atoms(torsion.atom1, torsion.atom4), 1)] = ()
    return terms


def term_lines(states: list[Terms], real: list[set[int]]) -> dict[str, list[str]]:
    """A term that a state lacks stays as it is if it holds one of that state's dummies, and otherwise fades out."""
    sections: dict[str, list[str]] = {name: [] for name in ("bonds", "pairs", "angles", "dihedrals")}
    for key in sorted({key for terms in states for key in terms}):
        words = [*(f"{atom:3}" for atom in key.atoms), str(key.function)]
        known = next(terms[key] for terms in states if key in terms)
        for terms, atoms in zip(states, real, strict=True):
            if known:
                values = terms.get(key, (known[0], 0) if atoms.issuperset(key.atoms) else known)
                words += [f"{value:10.7g}" for value in values] + ([str(key.multiplicity)] if key.multiplicity else [])
        sections[key.section].append(" ".join(words))
    return sections


def molecule_type(name: str, states: list[parmed.Structure], same: dict[str, str]) -> tuple[str, list[parmed.Atom]]:
    """The text for one or two states, and an atom for each of its lines. `same` gives A's name for an atom of B."""
    by_name = [{same.get(atom.name, atom.name): atom for atom in state.atoms} for state in states]
    names = list(dict.fromkeys(name for atoms in by_name for name in atoms))
    first = [next(atoms[name] for atoms in by_name if name in atoms) for name in names]
    lines = ["[ moleculetype ]", f"{name} 3", "", "[ atoms ]"]
    for number, (atom_name, model) in enumerate(zip(names, first, strict=True), 1):
        columns = [
            (atom.type, atom.charge, atom.mass) if atom else (f"DUM_{model.type}", 0.0, model.mass)
            for atom in (atoms.get(atom_name) for atoms in by_name)
        ]
        (kind, charge, mass), *more = columns
        line = f"{number:3} {kind:6} 1 {name} {atom_name:4} {number:3} {charge:11.8f} {mass:6.3f}"
        lines.append(line + "".join(f"  {kind:6} {charge:11.8f} {mass:6.3f}" for kind, charge, mass in more))
    numbers = [[names.index(atom_name) + 1 for atom_name in atoms] for atoms in by_name]
    terms = [bonded_terms(*pair) for pair in zip(states, numbers, strict=True)]
    for section, rows in term_lines(terms, list(map(set, numbers))).items():
        lines += ["", f"[ {section} ]", *rows]
    return "\n".join(lines) + "\n", first


def force_field(structures: list[parmed.Structure], dummies: list[str]) -> str:
    types = {atom.type: atom for structure in structures for atom in structure.atoms}
    text = HEADER
    for name, atom in sorted(types.items()):
        text += f"{name:7} {atom.element} {atom.mass:8.4f} 0 A {atom.sigma / 10:.6f} {KCAL * atom.epsilon:.6f}\n"
    return text + "".join(f"DUM_{name:3} 1   1.0080 0 A 0        0\n" for name in dummies) + WATER


def gmx(arguments: str) -> None:
    subprocess.run(["gmx", "-quiet", "-nobackup", *arguments.split()], check=True)


def make_leg(leg: str, solutes: dict[str, list[parmed.Atom]], includes: list[str]) -> None:
    """Solvates the molecules, minimises, and runs 20 ps in state A at 298.15 K and 1 bar."""
    atoms = [(place, name, atom) for place, name in enumerate(solutes, 1) for atom in solutes[name]]
    lines = [leg, str(len(atoms))]
    for number, (residue, name, atom) in enumerate(atoms, 1):
        position = "".join(f"{x / 10 + BOXES[leg] / 2:8.3f}" for x in (atom.xx, atom.xy, atom.xz))
        lines.append(f"{residue:5}{name:5}{atom.name:>5}{number:5}{position}")
    Path("dry.gro").write_text("\n".join([*lines, f"{BOXES[leg]} " * 3]) + "\n")
    topology = [*(f'#include "{name}"' for name in includes), "", "[ system ]", " and ".join(solutes), ""]
    Path(f"{leg}.top").write_text("\n".join([*topology, "[ molecules ]", *(f"{name} 1" for name in solutes)]) + "\n")
    gmx(f"solvate -cp dry.gro -cs spc216.gro -p {leg}.top -o start.gro")
    start = "start"
    for stage, settings in STAGES.items():
        Path("run.mdp").write_text(SETTINGS + settings)
        gmx(f"grompp -f run.mdp -c {start}.gro -p {leg}.top -o {stage}.tpr")
        gmx(f"mdrun -deffnm {stage} -ntmpi 1")
        start = stage
    (HERE / f"{leg}.gro.gz").write_bytes(gzip.compress(Path(f"{start}.gro").read_bytes(), mtime=0))


def main() -> None:
    host = molecules.parametrise("CB7", molecules.cucurbituril())
    guests = [molecules.parametrise("TOL", molecules.toluene()), molecules.parametrise("PHN", molecules.phenol())]
    host_text, host_atoms = molecule_type("CB7", [host], {})
    guest_text, guest_atoms = molecule_type("LIG", guests, {"O": "C7"})
    files = {
        "forcefield.itp": force_field([host, *guests], ["hc", "ho"]),
        "host.itp": "; Cucurbit[7]uril. Written by make_hybrid.py.\n" + host_text,
        "guest.itp": "; Toluene in state A, and phenol in state B. Written by make_hybrid.py.\n" + guest_text,
    }
    for name, text in files.items():
        Path(name).write_text(text)
    make_leg("water", {"LIG": guest_atoms}, ["forcefield.itp", "guest.itp"])
    make_leg("complex", {"CB7": host_atoms, "LIG": guest_atoms}, list(files))
    for name in ("forcefield.itp", "guest.itp", "water.top", "complex.top"):
        (HERE / name).write_text(Path(name).read_text())
    (HERE / "host.itp.gz").write_bytes(gzip.compress(files["host.itp"].encode(), mtime=0))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
