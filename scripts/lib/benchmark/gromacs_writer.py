"""Writes an OpenMM System as a GROMACS topology that includes no other file.

It knows what OpenMM makes of Amber files and of its own CHARMM36, without constraints and without NBFIX pairs.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any

WATER = "HOH"  # OpenMM's name for the residue
Row = tuple[list[int], list[Any]]  # atoms, and what follows them on the line


def plain(values: Any) -> list[Any]:
    """Without units. OpenMM answers in those of GROMACS, radians aside."""
    return [getattr(value, "_value", value) for value in values]


def rows(count: int, get: Callable[[int], Any]) -> list[list[Any]]:
    return [plain(get(index)) for index in range(count)]


def line(*fields: Any) -> str:
    return " ".join(f"{field:.9g}" if isinstance(field, float) else str(field) for field in fields) + "\n"


class Terms:
    """The System's terms, by the sections of a topology."""

    def __init__(self, system: Any, topology: Any):
        self.sections: dict[str, list[Row]] = defaultdict(list)
        self.bonded = {frozenset((a.index, b.index)) for a, b in topology.bonds()}
        self.water = {atom.index for atom in topology.atoms() if atom.residue.name == WATER}
        self.urey_bradley: dict[frozenset[int], list[float]] = {}
        self.pairs: dict[frozenset[int], list[float]] = {}  # sigma and epsilon of the 1-4 pairs
        self.maps: list[list[float]] = []
        self.map_of: dict[int, int] = {}  # by the middle atom
        self.charges: list[float] = []
        self.lennard_jones: list[list[float]] = []
        self.charge_scale = 1.0
        # The custom forces come last, since they override NonbondedForce.
        for force in sorted(system.getForces(), key=lambda force: "Custom" in type(force).__name__):
            getattr(self, f"read_{type(force).__name__}")(force)

        for atoms, fields in self.sections["angles"]:
            if term := self.urey_bradley.get(frozenset(atoms[::2])):
                fields[:] = [5, *fields[1:], *term]
        self.sections["pairs"] = [(sorted(atoms), [1, *values]) for atoms, values in self.pairs.items()]
        for atom in filter(system.isVirtualSite, range(system.getNumParticles())):
            site = system.getVirtualSite(atom)
            parents = [site.getParticle(k) for k in range(3)]
            self.sections["virtual_sites3"].append(([atom, *parents], [1, site.getWeight(1), site.getWeight(2)]))

    def read_HarmonicBondForce(self, force: Any) -> None:
        for *atoms, length, stiffness in rows(force.getNumBonds(), force.getBondParameters):
            if frozenset(atoms) in self.bonded or atoms[0] in self.water:
                self.sections["bonds"].append((atoms, [1, length, stiffness]))
            else:
                self.urey_bradley[frozenset(atoms)] = [length, stiffness]

    def read_HarmonicAngleForce(self, force: Any) -> None:
        for *atoms, angle, stiffness in rows(force.getNumAngles(), force.getAngleParameters):
            self.sections["angles"].append((atoms, [1, math.degrees(angle), stiffness]))

    def read_PeriodicTorsionForce(self, force: Any) -> None:
        for *atoms, periodicity, phase, height in rows(force.getNumTorsions(), force.getTorsionParameters):
            if height != 0:
                self.sections["dihedrals"].append((atoms, [1, math.degrees(phase), height, periodicity]))

    def read_CustomTorsionForce(self, force: Any) -> None:
        for *atoms, (stiffness, angle) in rows(force.getNumTorsions(), force.getTorsionParameters):
            self.sections["dihedrals"].append((atoms, [2, math.degrees(angle), 2 * stiffness]))

    def read_CMAPTorsionForce(self, force: Any) -> None:
        for size, values in rows(force.getNumMaps(), force.getMapParameters):
            # OpenMM starts at 0 degrees with the first angle fastest, GROMACS at -180 with the second.
            order = [(k + size // 2) % size for k in range(size)]
            self.maps.append(plain(values[first + size * second] for first in order for second in order))
        for index, *atoms in rows(force.getNumTorsions(), force.getTorsionParameters):
            self.map_of[atoms[2]] = index
            self.sections["cmap"].append(([*atoms[:4], atoms[7]], [1]))

    def read_NonbondedForce(self, force: Any) -> None:
        particles = rows(force.getNumParticles(), force.getParticleParameters)
        self.charges, self.lennard_jones = [row[0] for row in particles], [row[1:] for row in particles]
        for i, j, product, sigma, epsilon in rows(force.getNumExceptions(), force.getExceptionParameters):
            if product != 0 or epsilon != 0:
                self.pairs[frozenset((i, j))] = [sigma, epsilon]
            if product != 0:
                self.charge_scale = round(product / (self.charges[i] * self.charges[j]), 7)

    def read_CustomNonbondedForce(self, force: Any) -> None:
        (size, _, c12), (_, _, c6) = (force.getTabulatedFunction(k).getFunctionParameters() for k in range(2))
        for atom in range(force.getNumParticles()):
            at = round(force.getParticleParameters(atom)[0]) * (size + 1)
            self.lennard_jones[atom] = [(c12[at] / c6[at]) ** (1 / 6), c6[at] ** 2 / (4 * c12[at])]

    def read_CustomBondForce(self, force: Any) -> None:
        for i, j, values in rows(force.getNumBonds(), force.getBondParameters):
            self.pairs[frozenset((i, j))] = list(values)


def water_sections(terms: dict[str, list[Row]], size: int) -> dict[str, list[Row]]:
    """A rigid water, from its flexible terms. Amber gives it a bond between the hydrogens, CHARMM an angle."""
    lengths = {frozenset(atoms): fields[1] for atoms, fields in terms["bonds"]}
    oh = lengths[frozenset((0, 1))]
    hh = lengths.get(frozenset((1, 2))) or 2 * oh * math.sin(math.radians(terms["angles"][0][1][1]) / 2)
    return {
        "settles": [([0], [1, oh, hh])],
        "virtual_sites3": terms["virtual_sites3"],
        "exclusions": [([atom, *(other for other in range(size) if other != atom)], []) for atom in range(size)],
    }


def molecule_starts(terms: Terms, atoms: int) -> list[int]:
    """Each molecule's first atom, and then the number of atoms."""
    furthest = list(range(atoms))
    for tuple_atoms, _ in itertools.chain(*terms.sections.values()):
        furthest[min(tuple_atoms)] = max(furthest[min(tuple_atoms)], *tuple_atoms)
    return [0, *(atom + 1 for atom, end in enumerate(itertools.accumulate(furthest, max)) if end == atom)]


def gromacs_topology(system: Any, topology: Any) -> str:
    terms, atoms = Terms(system, topology), list(topology.atoms())
    # GROMACS finds a correction map by the atoms' types, so each map gets a type for its middle atom.
    kinds = [
        (atom.element.atomic_number if atom.element else 0, *terms.lennard_jones[k], terms.map_of.get(k))
        for k, atom in enumerate(atoms)
    ]
    types = {kind: f"T{index}" for index, kind in enumerate(dict.fromkeys(kinds))}
    text = "[ defaults ]\n" + line(1, 2, "yes", 1, terms.charge_scale) + "[ atomtypes ]\n"
    for (element, sigma, epsilon, _), name in types.items():
        text += line(name, element, "0.0", "0.0", "A" if element else "D", sigma, epsilon)
    maps = {tuple(types[kinds[k]] for k in five): terms.map_of[five[2]] for five, _ in terms.sections["cmap"]}
    for names, index in maps.items():
        size = math.isqrt(len(terms.maps[index]))
        grid = (line(*terms.maps[index][at : at + size]).rstrip() for at in range(0, size * size, size))
        text += "[ cmaptypes ]\n" + " \\\n".join([line(*names, 1, size, size).rstrip(), *grid]) + "\n"

    starts = molecule_starts(terms, len(atoms))
    start_of = [start for start, end in itertools.pairwise(starts) for _ in range(start, end)]
    molecules: dict[int, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for section, section_rows in terms.sections.items():
        for members, fields in section_rows:
            start = start_of[members[0]]
            molecules[start][section].append(([atom - start for atom in members], fields))

    names_of: dict[str, str] = {}  # by the molecule's sections
    sequence = []
    for start, end in itertools.pairwise(starts):
        body, first = "[ atoms ]\n", atoms[start].residue
        for k in range(start, end):
            residue, mass = atoms[k].residue, plain([system.getParticleMass(k)])[0]
            labels = (types[kinds[k]], residue.index - first.index + 1, residue.name, atoms[k].name)
            body += line(k - start + 1, *labels, k - start + 1, terms.charges[k], mass)
        sections = water_sections(molecules[start], end - start) if first.name == WATER else molecules[start]
        for section, section_rows in filter(lambda item: item[1], sections.items()):
            lines = (line(*(atom + 1 for atom in members), *fields) for members, fields in section_rows)
            body += f"[ {section} ]\n" + "".join(sorted(lines, key=lambda text: list(map(float, text.split()))))
        sequence.append(names_of.setdefault(body, f"molecule{len(names_of) + 1}"))

    text += "".join(f"[ moleculetype ]\n{name} 3\n{body}" for body, name in names_of.items())
    counts = (line(name, len(list(run))) for name, run in itertools.groupby(sequence))
    return text + "[ system ]\nbenchmark\n[ molecules ]\n" + "".join(counts)
