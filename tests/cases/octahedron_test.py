"""A truncated octahedron sits on the limit of a reduced cell, and users' molecules may lie anywhere in its lattice."""

import csv
import gzip
import json
import math
import os
import random
import subprocess
import tempfile
import unittest
from pathlib import Path

CASE = Path(__file__).resolve().parents[1] / "data/amber/octahedron"


def tessera(command: str, *options: object) -> str:
    arguments = [os.environ["TESSERA_PROGRAM"], command, "-c", CASE / "case.ini", "--json", "--threads", 1, *options]
    return subprocess.run(list(map(str, arguments)), stdout=subprocess.PIPE, text=True, check=True).stdout


def scattered_restart() -> str:
    """The case's restart, with each atom moved by its own lattice vector."""
    title, header, *rows, box = gzip.decompress((CASE / "system.rst7.gz").read_bytes()).decode().splitlines()
    values = [float(word) for row in rows for word in row.split()]
    edge = float(box.split()[0])
    lattice = [(3, 0, 0), (-1, math.sqrt(8), 0), (-1, -math.sqrt(2), math.sqrt(6))]  # in thirds of an edge
    generator = random.Random(1)
    for atom in range(int(header.split()[0])):
        for vector in lattice:
            images = generator.randint(-3, 3)
            for axis in range(3):
                values[3 * atom + axis] += images * vector[axis] * edge / 3
    rows = ["".join(f"{value:12.7f}" for value in values[k : k + 6]) for k in range(0, len(values), 6)]
    return "\n".join([title, header, *rows, box])


class Octahedron(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.scattered = self.folder / "scattered.rst7"
        self.scattered.write_text(scattered_restart())

    def test_split_molecules_have_the_same_energy(self) -> None:
        whole = json.loads(tessera("energy"))["energy"]
        split = json.loads(tessera("energy", "--coordinates", self.scattered))["energy"]
        for term, value in whole.items():
            self.assertAlmostEqual(split[term], value, delta=0.02, msg=term)

    def test_energy_is_conserved(self) -> None:
        settings = ["--thermostat", "none", "--lj-modifier", "switch", "--switch-distance", 0.8, "--energy-every", 100]
        tessera("run", "--coordinates", self.scattered, "--steps", 2000, "--output", self.folder / "run", *settings)
        with (self.folder / "run.csv").open() as file:
            totals = [float(row["total"]) for row in csv.DictReader(file)][1:]
        self.assertGreaterEqual(len(totals), 19)
        self.assertLess(max(totals) - min(totals), 10)  # kJ/mol; the kinetic energy is about 2,900


if __name__ == "__main__":
    unittest.main()
