"""Builds peptide.prmtop.gz and peptide.rst7.gz. Needs AmberTools and OpenMM; running the example does not."""

import gzip
import os
import subprocess
import tempfile
from pathlib import Path

import openmm
import parmed
from openmm import app

HERE = Path(__file__).resolve().parent

LEAP = """
source leaprc.protein.ff14SB
source leaprc.water.tip3p
peptide = sequence {ACE ALA GLU ALA ALA TRP LYS ALA ALA NME}
impose peptide {1 2 3 4 5 6 7 8 9 10} {{"N" "CA" "C" "N" -47.0} {"C" "N" "CA" "C" -57.0}}
solvatebox peptide TIP3PBOX 9 iso
addionsrand peptide Na+ 3 Cl- 3
saveamberparm peptide peptide.prmtop peptide.rst7
quit
"""


def equilibrate() -> None:
    """Minimises, then runs 10 ps at 300 K and 1 bar."""
    prmtop, start = app.AmberPrmtopFile("peptide.prmtop"), app.AmberInpcrdFile("peptide.rst7")
    system = prmtop.createSystem(nonbondedMethod=app.PME, nonbondedCutoff=0.9, constraints=app.HBonds)
    system.addForce(openmm.MonteCarloBarostat(1, 300, 10))
    simulation = app.Simulation(prmtop.topology, system, openmm.LangevinMiddleIntegrator(300, 5, 0.002))
    simulation.context.setPositions(start.positions)
    simulation.minimizeEnergy(maxIterations=100)
    simulation.context.setVelocitiesToTemperature(300)
    simulation.reporters.append(parmed.openmm.RestartReporter("peptide.rst7", 5000))
    simulation.step(5000)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        Path("leap.in").write_text(LEAP)
        subprocess.run(["tleap", "-f", "leap.in"], check=True)
        equilibrate()
        for name in ("peptide.prmtop", "peptide.rst7"):
            (HERE / f"{name}.gz").write_bytes(gzip.compress(Path(name).read_bytes(), mtime=0))
