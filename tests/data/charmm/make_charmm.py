"""Makes the cases in this folder, with OpenMM as their reference. Needs psfgen's Python module, and AMBERHOME.

Each case is a small cluster without a box, built by psfgen from the force fields that AmberTools ships. The reference
comes from the whole force field; the case keeps only the lines of it that can apply. With a folder as its argument,
the script also leaves psfgen's files there.
"""

from __future__ import annotations

import itertools
import os
import random
import re
import struct
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy
import psfgen
from openmm import app, unit
from references import relax, write_case, write_gzipped

HERE = Path(__file__).resolve().parent
TYPE_COLUMNS = {"BOND": 2, "ANGL": 3, "DIHE": 4, "IMPR": 4, "CMAP": 8, "NONB": 1, "NBFI": 2}


def add_chain(builder: Any, residues: str, seed: str, first: str = "none", last: str = "none") -> None:
    """`seed` names three bonded atoms of the first residue, from which internal coordinates build the rest."""
    numbered = [(str(number), name) for number, name in enumerate(residues.split(), 1)]
    builder.add_segment("A", pdbfile=os.devnull, first=first, last=last, residues=numbered)
    for name, position in zip(seed.split(), [(0.0, 0.0, 0.0), (1.5, 0.0, 0.0), (2.0, 1.4, 0.0)], strict=True):
        builder.set_position("A", "1", name, position)


def add_solvent(builder: Any, residues: list[str]) -> None:
    builder.guess_coords()
    solute = numpy.array([xyz for resid in builder.get_resids("A") for xyz in builder.get_coordinates("A", resid)])
    grid = 3.2 * numpy.array(list(itertools.product(range(-8, 9), repeat=3)))
    gap = numpy.linalg.norm(grid[:, None] - solute, axis=2).min(axis=1)
    places = [grid[index] for index in numpy.argsort(gap) if gap[index] > 3][: len(residues)]
    random.Random(1).shuffle(places)
    numbered = [(str(number), name) for number, name in enumerate(residues, 1)]
    builder.add_segment("W", pdbfile=os.devnull, residues=numbered, auto_dihedrals=False)
    offsets = {"H1": (0.96, 0, 0), "H2": (-0.24, 0.93, 0)}
    for number, place in enumerate(places, 1):
        for name in builder.get_atom_names("W", str(number)):
            builder.set_position("W", str(number), name, tuple(map(float, place + offsets.get(name, 0))))


def peptide(builder: Any) -> None:
    add_chain(builder, "SER PRO GLY HSD ASP ARG", "N CA C", "NTER", "CTER")
    add_solvent(builder, ["TIP3"] * 30 + ["SOD", "POT", "CLA"])


def dna(builder: Any) -> None:
    add_chain(builder, "GUA THY ADE", "O5' C5' C4'", "5TER", "3TER")
    for resid, patch in [("1", "DEO2"), ("2", "DEO1"), ("3", "DEO2")]:
        builder.patch(patch, [("A", resid)])
    builder.regenerate_angles()
    builder.regenerate_dihedrals()
    add_solvent(builder, ["TIP3"] * 30 + ["MG"])


def sugar(builder: Any) -> None:
    add_chain(builder, "BGLC BGAL", "C1 C2 C3")
    builder.patch("14BB", [("A", "1"), ("A", "2")])
    builder.regenerate_angles()
    builder.regenerate_dihedrals()
    add_solvent(builder, ["TIP3"] * 20)


def lone_pairs(builder: Any) -> None:
    add_chain(builder, "CLET", "C2 C1 CL")
    hydrogens = {"H11": (1.9, -0.5, 0.9), "H12": (1.9, -0.5, -0.9), "H21": (-0.4, -1.0, 0.0), "H22": (-0.4, 0.5, 0.9),
                 "H23": (-0.4, 0.5, -0.9), "LP": (2.6, 2.9, 0.0)}  # fmt: skip
    for name, position in hydrogens.items():
        builder.set_position("A", "1", name, position)
    add_solvent(builder, ["TIP4", "TIP5"] * 5)


def lone_pair_section(builder: Any, stream: Path) -> str:
    """What newer versions of psfgen write for the LONEPAIR lines of `stream`."""
    rules: dict[str, list[list[str]]] = defaultdict(list)
    for fields in filter(None, map(str.split, stream.read_text().splitlines())):
        if fields[0] == "RESI":
            residue = fields[1]
        elif fields[0] == "LONEPAIR":
            rules[residue].append(fields[1:])
    records, before = "", 0
    atoms: list[int] = []
    for segment in builder.get_segids():
        for resid in builder.get_resids(segment):
            names = list(builder.get_atom_names(segment, resid))
            for kind, *fields in rules[builder.get_resname(segment, resid)]:
                hosts = 2 if kind == "COLINEAR" else 3
                distance, angle, dihedral = [*map(float, fields[hosts + 2 :: 2]), 0.0, 0.0][:3]
                distance *= -1 if kind == "BISECTOR" else 1
                records += f"{hosts:8}{len(atoms) + 1:8}   F{distance:14.6f}{angle:14.6f}{dihedral:14.6f}\n"
                atoms += [before + names.index(name) + 1 for name in fields[: hosts + 1]]
            before += len(names)
    hosts_text = "".join(f"{atom:8}" + "\n" * (count % 8 == 0) for count, atom in enumerate(atoms, 1))
    return f"{records.count('F'):8}{len(atoms):8} !NUMLP NUMLPH\n{records}{hosts_text}\n\n"


def pruned(files: list[Path], types: set[str]) -> str:
    """One stream with the parameters of `files` for `types`, without comments."""
    text = ""
    for file in files:
        if file.suffix == ".rtf":
            continue
        lines = [line.split("!")[0].split() for line in file.read_text(errors="replace").upper().splitlines()]
        in_parameters, columns, keep = file.suffix == ".prm", 0, False
        text += "read para card flex append\n"
        for fields in filter(None, lines):
            if fields[0] in ("READ", "END"):
                in_parameters, columns = fields[0] == "READ" and fields[1].startswith("PARA"), 0
            elif not in_parameters or fields[0] in ("CUTNB", "HBOND"):
                continue
            elif fields[0] == "MASS":
                text += " ".join(fields) + "\n" if fields[2] in types else ""
            elif fields[0][:4] in TYPE_COLUMNS:
                columns = TYPE_COLUMNS[fields[0][:4]]
                text += fields[0] + "\n"
            elif columns:
                is_grid = re.fullmatch(r"[-\d.]+", fields[0])
                keep = keep if is_grid else (types | {"X"}).issuperset(fields[:columns])
                text += " ".join(fields) + "\n" if keep else ""
        text += "END\n"
    return text


def write_coordinates(path: Path, psf: Any, angstroms: Any) -> None:
    if path.suffix == ".coor":
        path.write_bytes(struct.pack(f"<i{angstroms.size}d", len(angstroms), *angstroms.flat))
        return
    text = "" if ".pdb" in path.suffixes else f"* {path.parent.name}\n*\n{len(angstroms):5}\n"
    for number, (atom, (x, y, z)) in enumerate(zip(psf.atom_list, angstroms, strict=True), 1):
        residue, resid = atom.residue.resname, atom.residue.idx
        if ".pdb" in path.suffixes:
            text += f"ATOM  {number:5} {atom.name:<4} {residue:<4} {resid:4}    {x:8.3f}{y:8.3f}{z:8.3f}  1.00  0.00\n"
        else:
            text += f"{number:5}{resid:5} {residue:<4} {atom.name:<4}{x:10.5f}{y:10.5f}{z:10.5f}"
            text += f" {atom.system:<4} {resid:<4}\n"
    write_gzipped(path, text)


def make_case(folder: Path, work: Path, files: list[Path], build: Callable[[Any], None], coordinates: str,
              dialect: str = "x-plor") -> None:  # fmt: skip
    folder.mkdir(exist_ok=True)
    with (work / "psfgen.log").open("w") as log:
        builder = psfgen.PsfGen(output=log)
        for file in files:
            if file.suffix != ".prm":
                builder.read_topology(str(file))
        build(builder)
        builder.write_psf(str(work / "named.psf"))
        builder.write_psf(str(work / "case.psf"), type=dialect)
        builder.write_namdbin(str(work / "start.coor"))
        if build is lone_pairs:
            for name in ("named.psf", "case.psf"):
                (work / name).write_text((work / name).read_text() + lone_pair_section(builder, files[0]))
        del builder

    # OpenMM looks for lone pairs only after a MOLNT section, which psfgen does not write.
    named = (work / "named.psf").read_text()
    molecules = "1 !MOLNT\n" + "1\n" * int(re.findall(r"(\d+) !NATOM", named)[0])
    (work / "openmm.psf").write_text(re.sub(r"(?m)^(?=.*!NUMLP)", molecules + "\n", named))
    psf = app.CharmmPsfFile(str(work / "openmm.psf"))
    parameters = app.CharmmParameterSet(*map(str, files))
    system = psf.createSystem(parameters, constraints=app.HBonds, flexibleConstraints=False)
    start = numpy.frombuffer((work / "start.coor").read_bytes()[4:]).reshape(-1, 3) / 10
    state = relax(system, start, None, 200)
    angstroms = state.getPositions(asNumpy=True).value_in_unit(unit.angstrom).round(3)

    write_coordinates(folder / coordinates, psf, angstroms)
    write_gzipped(folder / "system.psf.gz", re.sub(r"(REMARKS topology )\S*/", r"\1", (work / "case.psf").read_text()))
    toppar = "toppar.str"
    if files[0].parent != folder:
        toppar += ".gz"
        types = {atom.type.name for atom in psf.atom_list}
        numbers = [line.split("!")[0] for file in files for line in file.read_text(errors="replace").splitlines()]
        masses = [line + "\n" for line in numbers if line.startswith("MASS") and line.split()[2] in types]
        write_gzipped(folder / toppar, "".join(dict.fromkeys(masses)) + pruned(files, types))
    options = {"topology": "system.psf.gz", "coordinates": coordinates, "parameters": toppar,
               "electrostatics": "direct", "constraints": "none", "rigid-water": False}  # fmt: skip
    write_case(folder, psf.createSystem(parameters, rigidWater=False), angstroms / 10, None, options)


def main(scratch: Path) -> None:
    shipped = Path(os.environ["AMBERHOME"], "dat/chamber")
    water = shipped / "toppar_water_ions.str"
    protein = [shipped / "top_all36_prot.rtf", shipped / "par_all36_prot.prm", water]
    nucleic = [shipped / "top_all27_prot_na.rtf", shipped / "par_all27_prot_na.prm"]
    sugars = [shipped / "top_all36_carb.rtf", shipped / "par_all36_carb.prm", water]
    cases = [
        ("peptide", protein, peptide, "system.pdb.gz", "x-plor"),
        ("dna", nucleic, dna, "system.coor", "charmm"),
        ("sugar", sugars, sugar, "system.crd.gz", "x-plor"),
        ("lone-pairs", [HERE / "lone-pairs/toppar.str"], lone_pairs, "system.pdb.gz", "x-plor"),
    ]
    for name, files, build, coordinates, dialect in cases:
        (scratch / name).mkdir(parents=True)
        make_case(HERE / name, scratch / name, files, build, coordinates, dialect)
    parts = [scratch / "lone-pairs/case.psf", HERE / "lone-pairs/toppar.str"]
    psf, stream = (part.read_text() for part in parts)
    write_gzipped(HERE / "fuzz-seed.gz", re.sub(r"(?m)^ REMARKS topology.*\n", "", psf) + "\f" + stream)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else temporary))
