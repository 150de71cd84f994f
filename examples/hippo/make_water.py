"""Makes this example's files: python examples/hippo/make_water.py build/bin/tessera

The water is that of Rackers, Silva, Wang and Ponder, J. Chem. Theory Comput. 17, 7056 (2021), with harmonic bonds and
angles, no charge flux, and extrapolated dipoles. Its molecules start on a lattice, turned at random, and the program
equilibrates them. The System is written as OpenMM serialises it, in nm, kJ/mol and e, but OpenMM is not needed.
"""

from __future__ import annotations

import gzip
import itertools
import math
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Attributes = dict[str, float]

Z_THEN_X, BISECTOR, Z_BISECT, THREE_FOLD, Z_ONLY, NO_AXES = range(6)
SCALES = ("mmScale", "dmScale", "ddScale", "dispScale", "repScale", "ctScale")


@dataclass(frozen=True)
class Site:
    mass: float
    parameters: Attributes
    dipole: Array
    quadrupole: Array  # a third of Buckingham's


@dataclass
class Model:
    """A System with a HippoNonbondedForce, and its positions. Without a box it has no cutoff."""

    box: Array | None = None  # by rows
    cutoff: float = 0.7
    switch: float = 0.6
    coefficients: tuple[float, ...] = (0.042, 0.635, 0.414)
    ewald: Attributes = field(default_factory=dict)
    sites: list[Site] = field(default_factory=list)
    positions: Array = field(default_factory=lambda: np.empty((0, 3)))
    frames: list[tuple[int, ...]] = field(default_factory=list)  # the kind, and the z, x and y atoms that it uses
    exceptions: dict[tuple[int, int], tuple[float, ...]] = field(default_factory=dict)
    bonds: list[Attributes] = field(default_factory=list)
    angles: list[Attributes] = field(default_factory=list)


OXYGEN = Site(
    15.999,
    {"charge": -0.374842, "coreCharge": 6, "alpha": 42.8982, "polarizability": 7.25918e-4, "c6": 0.0329718}
    | {"pauliK": 1.864447, "pauliQ": -3.37829, "pauliAlpha": 44.1372, "epsilon": 5057.028, "damping": 1e4},
    np.array([0, 0, 2.863695e-3]),
    np.diag([6.34979e-4, -5.70438e-4, -0.64541e-4]),
)
HYDROGEN = Site(
    1.008,
    {"charge": 0.187421, "coreCharge": 1, "alpha": 52.1764, "polarizability": 3.59954e-4, "c6": 0.00753004}
    | {"pauliK": 1.295537, "pauliQ": -0.63308, "pauliAlpha": 49.2152, "epsilon": 0, "damping": 32.776},
    np.array([4.28951e-4, 0, -1.058968e-2]),
    np.array([[6.2480e-5, 0, 6.8495e-6], [0, 4.0897e-5, 0], [6.8495e-6, 0, -1.03377e-4]]),
)
BOND, ANGLE = {"d": 0.09572, "k": 461167.2}, {"a": math.radians(104.52), "k": 400.2021}


def random_rotation(random: np.random.Generator) -> Array:
    axes, upper = np.linalg.qr(random.normal(size=(3, 3)))
    axes *= np.sign(np.diag(upper))
    return axes * np.linalg.det(axes)


def water(box: Array, side: int, seed: int = 1) -> Model:
    """With side**3 molecules."""
    model, random = Model(box), np.random.default_rng(seed)
    x, z = BOND["d"] * math.sin(ANGLE["a"] / 2), BOND["d"] * math.cos(ANGLE["a"] / 2)
    shape, molecules = np.array([[0, 0, 0], [x, 0, z], [-x, 0, z]]), []
    for cell in itertools.product(range(side), repeat=3):
        o, a, b = range(len(model.sites), len(model.sites) + 3)
        molecules.append((np.array(cell) + 0.5) / side @ box + shape @ random_rotation(random))
        model.sites += [OXYGEN, HYDROGEN, HYDROGEN]
        model.frames += [(BISECTOR, a, b), (Z_THEN_X, o, b), (Z_THEN_X, o, a)]
        model.exceptions |= {(o, a): (0, 0, 0.2, 0, 0, 0), (o, b): (0, 0, 0.2, 0, 0, 0), (a, b): (0, 0, 1, 0, 0, 0)}
        model.bonds += [{"p1": o, "p2": hydrogen, **BOND} for hydrogen in (a, b)]
        model.angles.append({"p1": a, "p2": o, "p3": b, **ANGLE})
    model.positions = np.concatenate(molecules)
    return model


def add(parent: ElementTree.Element, tag: str, **attributes: object) -> ElementTree.Element:
    return ElementTree.SubElement(parent, tag, {name: str(value) for name, value in attributes.items()})


def document(kind: str, model: Model) -> ElementTree.Element:
    root = ElementTree.Element(kind, type=kind, version="1")
    vectors = add(root, "PeriodicBoxVectors")
    for name, (x, y, z) in zip("ABC", 2 * np.eye(3) if model.box is None else model.box, strict=True):
        add(vectors, name, x=x, y=y, z=z)
    return root


def add_hippo(forces: ElementTree.Element, model: Model) -> None:
    automatic = {mesh + name: 0 for mesh in ("pme", "dpme") for name in ("Alpha", "GridX", "GridY", "GridZ")}
    settings = {"cutoffDistance": model.cutoff, "switchingDistance": model.switch, "ewaldErrorTolerance": 5e-4}
    settings |= {"nonbondedMethod": int(model.box is not None), **automatic, **model.ewald}
    force = add(forces, "Force", type="HippoNonbondedForce", version=0, **settings)
    add(force, "ExtrapolationCoefficients", **{f"c{n}": value for n, value in enumerate(model.coefficients)})
    particles, exceptions = add(force, "Particles"), add(force, "Exceptions")
    for site, frame in zip(model.sites, model.frames, strict=True):
        axes = dict(zip(("axisType", "atomZ", "atomX", "atomY"), (*frame, -1, -1, -1), strict=False))
        particle = add(particles, "Particle", **site.parameters, **axes)
        add(particle, "Dipole", **{f"d{k}": value for k, value in enumerate(site.dipole)})
        add(particle, "Quadrupole", **{f"q{k}": value for k, value in enumerate(site.quadrupole.flat)})
    for (first, second), scales in model.exceptions.items():
        add(exceptions, "Exception", p1=first, p2=second, **dict(zip(SCALES, scales, strict=True)))


def text_of(root: ElementTree.Element) -> str:
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode") + "\n"


def system_xml(model: Model) -> str:
    root = document("System", model)
    particles = add(root, "Particles")
    for site in model.sites:
        add(particles, "Particle", mass=site.mass)
    add(root, "Constraints")
    forces = add(root, "Forces")
    for kind, terms in (("Bond", model.bonds), ("Angle", model.angles)):
        listed = add(add(forces, "Force", type=f"Harmonic{kind}Force", usesPeriodic=0, version=2), f"{kind}s")
        for term in terms:
            add(listed, kind, **term)
    add_hippo(forces, model)
    return text_of(root)


def state_xml(model: Model) -> str:
    root = document("State", model)
    root.set("time", "0")
    positions = add(root, "Positions")
    for x, y, z in model.positions:
        add(positions, "Position", x=x, y=y, z=z)
    return text_of(root)


def make_example(program: Path, folder: Path) -> None:
    lattice = water(2.487 * np.eye(3), side=8)
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "water.xml").write_text(system_xml(lattice))
        Path(scratch, "lattice.xml").write_text(state_xml(lattice))
        dynamics = "run --dt 0.5fs --temperature 298 --seed 1 --barostat c-rescale --barostat-time 1"
        for stage in (
            "minimize --coordinates lattice.xml --steps 300 --output minimum",
            f"{dynamics} --coordinates minimum.chk --steps 20000 --output liquid --final-structure water.rst7",
        ):
            subprocess.run([program, *stage.split(), "--topology", "water.xml"], cwd=scratch, check=True)
        for name in ("water.xml", "water.rst7"):
            (folder / f"{name}.gz").write_bytes(gzip.compress(Path(scratch, name).read_bytes(), mtime=0))


if __name__ == "__main__":
    make_example(Path(sys.argv[1]).resolve(), Path(__file__).parent)
