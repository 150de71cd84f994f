"""Made-up HIPPO molecules with every kind of frame, scale and moment."""

import itertools
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "examples/hippo"))
import make_water
from make_water import Array, Model, Site

SKEWED_BOX = np.array([[1.6, 0, 0], [-0.6, 1.5, 0], [0.5, 0.7, 1.55]])  # under two cutoffs high

# By name: the axis type, and how many atoms it uses.
FRAME_KINDS = {
    "z-then-x": (make_water.Z_THEN_X, 2),
    "chiral": (make_water.Z_THEN_X, 3),
    "bisector": (make_water.BISECTOR, 2),
    "z-bisect": (make_water.Z_BISECT, 3),
    "three-fold": (make_water.THREE_FOLD, 3),
    "z-only": (make_water.Z_ONLY, 1),
    "none": (make_water.NO_AXES, 0),
}
PYRAMID = np.array([[0, 0, 0.04], [0.1, 0, -0.01], [-0.045, 0.09, 0], [-0.055, -0.08, -0.02]])


def random_site(kind: str, random: np.random.Generator) -> Site:
    """Its moments have the symmetry that makes the energy invariant under rotation."""
    matrix = random.normal(scale=2e-4, size=(3, 3))
    dipole, quadrupole = random.normal(scale=5e-3, size=3), matrix + matrix.T - 2 / 3 * matrix.trace() * np.eye(3)
    if kind in ("z-only", "none"):
        axial = float(kind == "z-only")
        dipole, quadrupole = axial * dipole * [0, 0, 1], axial * quadrupole[2, 2] * np.diag([-0.5, -0.5, 1])
    ranges = {"charge": (-0.3, 0.4), "coreCharge": (1, 3), "alpha": (38, 54), "polarizability": (2e-4, 6e-4)}
    ranges |= {"c6": (0.005, 0.04), "pauliK": (1.2, 1.8), "pauliQ": (-1.5, -0.6), "pauliAlpha": (34, 56)}
    ranges |= {"epsilon": (0, 3000), "damping": (32, 44)}
    return Site(12, {name: random.uniform(*limits) for name, limits in ranges.items()}, dipole, quadrupole)


def cluster(kinds: list[str], box: Array | None = None, seed: int = 1) -> Model:
    """A molecule of four atoms for each kind of frame. One exception joins the first molecule to the last."""
    random = np.random.default_rng(seed)
    model = Model(box, switch=0.25, ewald=ewald(5, 48), coefficients=(-0.15, 0.2, 0.65, 0.3))
    molecules = []
    for kind, corner in zip(kinds, itertools.product((0, 0.4), repeat=3), strict=False):
        atoms = range(len(model.sites), len(model.sites) + 4)
        molecules.append(np.array(corner) + PYRAMID @ make_water.random_rotation(random))
        axis_type, arms = FRAME_KINDS[kind]
        model.sites += [random_site(kind, random) for _ in atoms]
        model.frames += [(axis_type, *[other for other in atoms if other != atom][:arms]) for atom in atoms]
        for pair in itertools.combinations(atoms, 2):
            model.exceptions[pair] = tuple(random.uniform(0, [0.05, 0.1, 1, 0.1, 0.002, 0.02]))
    model.exceptions[len(model.sites) - 1, 0] = tuple(random.uniform(0.2, 0.8, size=6))
    model.positions = np.concatenate(molecules)
    return model


def ewald(beta: float, points: int) -> dict[str, float]:
    """The same settings for both meshes."""
    values = {"Alpha": beta, "GridX": points, "GridY": points, "GridZ": points}
    return {mesh + name: value for mesh in ("pme", "dpme") for name, value in values.items()}


def write(model: Model, folder: Path) -> list[str]:
    """Returns the options that name the files."""
    (folder / "system.xml").write_text(make_water.system_xml(model))
    (folder / "state.xml").write_text(make_water.state_xml(model))
    return ["--topology", str(folder / "system.xml"), "--coordinates", str(folder / "state.xml")]
