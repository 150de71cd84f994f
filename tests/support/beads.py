"""Small GROMACS systems of beads that feel only what a test gives them, and geometry to check them by."""

import math
import random
from collections.abc import Callable, Sequence
from itertools import pairwise, product
from pathlib import Path

Point = Sequence[float]
Box = Sequence[Point]  # three edge vectors

CUBE: Box = ((6, 0, 0), (0, 6, 0), (0, 0, 6))
OCTAHEDRON: Box = ((6, 0, 0), (2, 5.65685, 0), (-2, 2.82843, 4.89898))


def write_gro(path: Path, points: Sequence[Point], box: Box, labels: Sequence[tuple[int, str, str]] = ()) -> None:
    lines = ["beads", str(len(points))]
    for n, point in enumerate(points):
        number, residue, name = labels[n] if labels else (n + 1, "BEA", "B")
        lines.append(f"{number:5}{residue:<5}{name:>5}{n + 1:5}" + "".join(f"{x:14.9f}" for x in point))
    (ax, _, _), (bx, by, _), (cx, cy, cz) = box
    lines.append(" ".join(f"{x:.9f}" for x in (ax, by, cz, 0, 0, bx, 0, cx, cy)))
    path.write_text("\n".join(lines) + "\n")


def write_beads(
    folder: Path,
    points: Sequence[Point],
    box: Box = CUBE,
    *,
    sections: str = "",
    charges: Sequence[float] = (),
    epsilon: float = 0,
    labels: Sequence[tuple[int, str, str]] = (),
) -> list[str]:
    """Returns the options that read them."""
    labels = labels or [(n + 1, "BEA", "B") for n in range(len(points))]
    atoms = "".join(
        f"{n + 1} B {number} {residue} {name} {n + 1} {charges[n] if charges else 0} 12\n"
        for n, (number, residue, name) in enumerate(labels)
    )
    (folder / "beads.top").write_text(
        f"[ defaults ]\n1 2 yes 0.5 0.5\n[ atomtypes ]\nB 6 12 0 A 0.3 {epsilon}\n[ moleculetype ]\nbeads 0\n"
        f"[ atoms ]\n{atoms}{sections}\n[ system ]\nbeads\n[ molecules ]\nbeads 1\n"
    )
    write_gro(folder / "beads.gro", points, box, labels)
    return ["--topology", "beads.top", "--coordinates", "beads.gro"]


def scattered(count: int, seed: int, width: float = 6) -> list[list[float]]:
    generator = random.Random(seed)
    return [[round(generator.uniform(0, width), 4) for _ in range(3)] for _ in range(count)]


def dot(a: Point, b: Point) -> float:
    return sum(x * y for x, y in zip(a, b, strict=True))


def cross(a: Point, b: Point) -> Point:
    return [a[k - 2] * b[k - 1] - a[k - 1] * b[k - 2] for k in range(3)]


def offset(a: Point, b: Point, box: Box | None) -> Point:
    """From a to the nearest image of b."""
    if box is None:
        return [b[k] - a[k] for k in range(3)]
    images = (
        [b[k] - a[k] + sum(n * edge[k] for n, edge in zip(shift, box, strict=True)) for k in range(3)]
        for shift in product(range(-2, 3), repeat=3)
    )
    return min(images, key=lambda d: dot(d, d))


def measure(points: Sequence[Point], box: Box | None) -> float:
    """The distance, angle or dihedral of two, three or four points, in nm or radians."""
    u, *rest = (offset(a, b, box) for a, b in pairwise(points))
    if not rest:
        return math.hypot(*u)
    if len(rest) == 1:
        return math.acos(-dot(u, rest[0]) / math.hypot(*u) / math.hypot(*rest[0]))
    v, w = rest
    return math.atan2(math.hypot(*v) * dot(u, cross(v, w)), dot(cross(u, v), cross(v, w)))


def slope(function: Callable[[float], float], step: float = 1e-5) -> float:
    return (function(step) - function(-step)) / (2 * step)


def strained(vectors: Sequence[Point], row: int, column: int, strain: float) -> list[Point]:
    return [[v[k] + (strain * v[column] if k == row else 0) for k in range(3)] for v in vectors]
