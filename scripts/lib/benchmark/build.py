"""Builds the benchmark systems' files. Needs OpenMM, and AmberTools for the octahedron."""

import gzip
import shutil
import sys
from pathlib import Path
from typing import Any

import openmm
from openmm import app

from lib.benchmark.gromacs_writer import gromacs_topology
from lib.benchmark.systems import DHFR, SYSTEMS, System
from lib.benchmark.tessera import call

LEAP = """
source leaprc.protein.ff19SB
source leaprc.water.opc
protein = loadpdb protein.pdb
solvateoct protein OPCBOX 16 0.75
addionsrand protein Na+ 0
addionsrand protein Na+ 36
addionsrand protein Cl- 36
saveamberparm protein octahedron.prmtop octahedron.rst7
quit
"""


class Builder:
    def __init__(self, data: list[Path], scratch: Path):
        self.data, self.output, self.scratch = data, data[-1], scratch
        self.output.mkdir(parents=True, exist_ok=True)

    def keep(self, *names: str) -> None:
        for name in names:
            (self.output / f"{name}.gz").write_bytes(gzip.compress((self.scratch / name).read_bytes(), mtime=0))

    def unpack(self, system: System, suffix: str) -> str:
        file = self.scratch / f"{system.stem}.{suffix}"
        file.write_bytes(gzip.decompress(system.file(suffix, self.data).read_bytes()))
        return str(file)

    def write_topology(self, stem: str, system: Any, topology: Any) -> None:
        (self.scratch / f"{stem}.top").write_text(gromacs_topology(system, topology))
        self.keep(f"{stem}.top")

    def convert(self, system: System) -> None:
        """Writes an Amber system's topology for the other engines."""
        prmtop = app.AmberPrmtopFile(self.unpack(system, "prmtop"))
        model = prmtop.createSystem(rigidWater=False, removeCMMotion=False)
        self.write_topology(system.stem, model, prmtop.topology)

    def membrane(self) -> None:
        """OpenMM's equilibrated patch of 128 POPC lipids in water."""
        patch = shutil.copy(Path(openmm.__file__).with_name("app") / "data/POPC.pdb", self.scratch / "membrane.pdb")
        topology = app.PDBFile(str(patch)).topology
        force_field = app.ForceField("charmm36.xml", "charmm36/water.xml")
        self.write_topology(
            "membrane", force_field.createSystem(topology, rigidWater=False, removeCMMotion=False), topology
        )
        self.keep("membrane.pdb")

    def octahedron(self) -> None:
        """DHFR's protein, solvated anew with 0.15 M salt."""
        topology = app.AmberPrmtopFile(self.unpack(DHFR, "prmtop")).topology
        protein = app.Modeller(topology, app.AmberInpcrdFile(self.unpack(DHFR, "rst7")).positions)
        protein.deleteWater()
        protein.delete([atom for atom in protein.topology.atoms() if atom.element == app.element.hydrogen])
        app.PDBFile.writeFile(protein.topology, protein.positions, str(self.scratch / "protein.pdb"))
        (self.scratch / "leap.in").write_text(LEAP)
        call([shutil.which("tleap", path=Path(sys.executable).parent) or "tleap", "-f", "leap.in"], self.scratch)
        self.keep("octahedron.prmtop", "octahedron.rst7")
        self.convert(SYSTEMS["octahedron"])

    def build(self, system: System) -> None:
        if system.stem == "membrane":
            self.membrane()
        elif system.stem == "octahedron":
            self.octahedron()
        else:
            self.convert(system)
