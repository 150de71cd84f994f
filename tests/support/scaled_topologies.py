"""Rewrites topologies as REST2 would have them, without the program's help.

Each function takes a file's text, the solute and lambda, and returns the scaled text. A pair or torsion gets a factor
of sqrt(lambda) for each of its end atoms in the solute. Atoms count from zero. They know only as much of each format as
the files in tests/data use.
"""

import copy
import math
import re
from collections.abc import Container
from typing import Any
from xml.etree import ElementTree


def ends_in(solute: Container[Any], first: object, last: object) -> int:
    return (first in solute) + (last in solute)


def read_prmtop(text: str) -> dict[str, Any]:
    """Numbers for the sections that have them, and otherwise the text from the format's line on."""
    sections: dict[str, Any] = {}
    for block in text.split("%FLAG ")[1:]:
        name, form, *lines = (line for line in block.splitlines() if not line.startswith("%COMMENT"))
        match = re.search(r"\(\d+([IEF])(\d+)", form)
        if match and any(map(str.strip, lines)):
            kind, width = int if match[1] == "I" else float, int(match[2])
            fields = [line[at : at + width] for line in lines for at in range(0, len(line.rstrip()), width)]
            sections[name.strip()] = list(map(kind, fields))
        else:
            sections[name.strip()] = "\n".join([form, *lines])
    return sections


def write_prmtop(sections: dict[str, Any]) -> str:
    lines = ["%VERSION  VERSION_STAMP = V0001.000"]
    for name, values in sections.items():
        lines.append(f"%FLAG {name}")
        if isinstance(values, str):
            lines.append(values)
            continue
        real = isinstance(values[0], float)
        lines.append("%FORMAT(5E16.8)" if real else "%FORMAT(10I8)")
        fields, row = [f"{value:16.8E}" if real else f"{value:8d}" for value in values], 5 if real else 10
        lines += ["".join(fields[at : at + row]) for at in range(0, len(fields), row)]
    return "\n".join([*lines, ""])


def scale_prmtop(text: str, solute: Container[int], scale: float) -> str:
    """The 1-4 pairs follow from the charges and the Lennard-Jones table."""
    top, root = read_prmtop(text), math.sqrt(scale)
    pointers = top["POINTERS"]
    types, torsion_types = pointers[1], pointers[17]
    top["CHARGE"] = [q * root ** (atom in solute) for atom, q in enumerate(top["CHARGE"])]

    top["ATOM_TYPE_INDEX"] = [kind + types * (atom in solute) for atom, kind in enumerate(top["ATOM_TYPE_INDEX"])]
    pairs = [(a, b) for a in range(2 * types) for b in range(a + 1)]
    for name in ("LENNARD_JONES_ACOEF", "LENNARD_JONES_BCOEF"):
        places = [top["NONBONDED_PARM_INDEX"][a % types * types + b % types] for a, b in pairs]
        values = [top[name][place - 1] if place > 0 else 0.0 for place in places]
        top[name] = [value * root ** (a // types + b // types) for value, (a, b) in zip(values, pairs, strict=True)]
    every_type = range(2 * types)
    top["NONBONDED_PARM_INDEX"] = [pairs.index((max(a, b), min(a, b))) + 1 for a in every_type for b in every_type]

    top["DIHEDRAL_FORCE_CONSTANT"] = [k * root**ends for ends in range(3) for k in top["DIHEDRAL_FORCE_CONSTANT"]]
    for name in ("DIHEDRAL_PERIODICITY", "DIHEDRAL_PHASE", "SCEE_SCALE_FACTOR", "SCNB_SCALE_FACTOR"):
        top[name] *= 3
    for name in ("DIHEDRALS_INC_HYDROGEN", "DIHEDRALS_WITHOUT_HYDROGEN"):
        words = top[name]
        for at in range(0, len(words), 5):
            words[at + 4] += torsion_types * ends_in(solute, words[at] // 3, abs(words[at + 3]) // 3)
    pointers[1], pointers[17] = 2 * types, 3 * torsion_types

    if "CMAP_INDEX" in top:
        first, *_, last, _ = top["CMAP_INDEX"]
        assert top["CMAP_COUNT"] == [1, 1]
        top["CMAP_PARAMETER_01"] = [e * root ** ends_in(solute, first - 1, last - 1) for e in top["CMAP_PARAMETER_01"]]
    return write_prmtop(top)


def scaled_words(words: list[str], places: list[int] | range, factor: float) -> list[str]:
    return [repr(float(word) * factor) if at in places else word for at, word in enumerate(words)]


def scale_gromacs(text: str, molecules: Container[str], scale: float) -> str:
    """The solute is whole molecules. They must have all the torsions, and atom types that no others have.

    The combination rule must be 2 or 3.
    """
    rows: list[tuple[str, str, list[str]]] = []
    section = molecule = ""
    for line in text.splitlines():
        words = line.split(";")[0].split()
        if words[:1] == ["["]:
            section = words[1]
            rows.append(("", "", words))
        elif words:
            molecule = words[0] if section == "moleculetype" else molecule
            rows.append((section, molecule, words))
    types = {words[1] for section, molecule, words in rows if section == "atoms" and molecule in molecules}

    def scaled(section: str, molecule: str, words: list[str]) -> list[str]:
        if section == "atomtypes" and words[0] in types:
            return scaled_words(words, [len(words) - 1], scale)
        if section in ("pairtypes", "nonbond_params"):
            return scaled_words(words, [4], math.sqrt(scale) ** ends_in(types, words[0], words[1]))
        if section == "atoms" and molecule in molecules:
            return scaled_words(words, [6], math.sqrt(scale))
        if section in ("dihedraltypes", "dihedrals"):
            constants = {"1": range(6, 7), "4": range(6, 7), "9": range(6, 7), "2": range(0), "3": range(5, 11)}
            return scaled_words(words, constants[words[4]], scale)
        if section == "cmaptypes":
            return scaled_words(words, range(8, len(words)), scale)
        return words

    return "".join(" ".join(scaled(*row)) + "\n" for row in rows)


def scale_charmm(psf: str, parameters: str, solute: Container[int], scale: float) -> tuple[str, str]:
    """The solute must have all the torsions, and atom types that no other atom has."""
    lines, types = psf.splitlines(), set()
    head = next(at for at, line in enumerate(lines) if "!NATOM" in line)
    for atom in range(int(lines[head].split()[0])):
        if atom in solute:
            words = lines[head + 1 + atom].split()
            types.add(words[5])
            lines[head + 1 + atom] = " ".join(scaled_words(words, [6], math.sqrt(scale)))

    section, rows = "", []
    for line in parameters.splitlines():
        words = line.split()
        if len(words) == 1 and words[0].isalpha():
            section = words[0]
        elif section == "DIHEDRALS":
            words = scaled_words(words, [4], scale)
        elif section == "CMAP" and words and not words[0][0].isalpha():
            words = scaled_words(words, range(len(words)), scale)
        elif section == "NONBONDED" and words and words[0] in types:
            words = scaled_words(words, [2, 5], scale)
        elif section == "NBFIX" and words:
            words = scaled_words(words, [2], math.sqrt(scale) ** ends_in(types, words[0], words[1]))
        rows.append(" ".join(words))
    return "\n".join([*lines, ""]), "\n".join([*rows, ""])


def scale_system_xml(text: str, solute: Container[int], scale: float) -> str:
    system, root = ElementTree.fromstring(text), math.sqrt(scale)

    def multiply(node: ElementTree.Element, names: list[str], factor: float) -> None:
        for name in names:
            node.set(name, repr(float(node.attrib[name]) * factor))

    def by_ends(node: ElementTree.Element, first: str, last: str) -> float:
        return float(root ** ends_in(solute, int(node.attrib[first]), int(node.attrib[last])))

    def scale_maps(force: ElementTree.Element) -> None:
        (maps,) = force.iter("Maps")
        originals = list(maps)
        for torsion in force.iter("Torsion"):
            own = copy.deepcopy(originals[int(torsion.attrib["map"])])
            for energy in own:
                multiply(energy, ["e"], by_ends(torsion, "a1", "b4"))
            torsion.set("map", str(len(maps)))
            maps.append(own)

    def scale_type_tables(force: ElementTree.Element) -> None:
        for table in force.iter("Function"):
            size, (values,) = int(table.attrib["xsize"]), table.iter("Values")
            squared = table.get("name") == "acoef" and "(a/r6)^2" in force.attrib["energy"]
            old = [float(value.attrib["v"]) for value in values]
            values.clear()
            for a in range(2 * size):
                for b in range(2 * size):
                    factor = root ** ((a // size + b // size) / (2 if squared else 1))
                    ElementTree.SubElement(values, "Value", v=repr(factor * old[a % size * size + b % size]))
            table.attrib.update(xsize=str(2 * size), ysize=str(2 * size))
        for atom, particle in enumerate(force.iter("Particle")):
            particle.set("param1", str(int(particle.attrib["param1"]) + size * (atom in solute)))

    lists = {
        "PeriodicTorsionForce": ("Torsion", "p4", ["k"]),
        "RBTorsionForce": ("Torsion", "p4", [f"c{n}" for n in range(6)]),
        "NonbondedForce": ("Exception", "p2", ["q", "eps"]),
        "CustomBondForce": ("Bond", "p2", ["param2"]),  # the epsilon of a 1-4 pair
    }
    for force in system.iter("Force"):
        kind = force.attrib["type"]
        if kind in lists:
            tag, last, names = lists[kind]
            for node in force.iter(tag):
                multiply(node, names, by_ends(node, "p1", last))
        if kind == "NonbondedForce":
            for atom, particle in enumerate(force.iter("Particle")):
                multiply(particle, ["q"], root ** (atom in solute))
                multiply(particle, ["eps"], scale ** (atom in solute))
        elif kind == "CMAPTorsionForce":
            scale_maps(force)
        elif kind == "CustomNonbondedForce":
            scale_type_tables(force)
    return '<?xml version="1.0" ?>\n' + ElementTree.tostring(system, encoding="unicode")
