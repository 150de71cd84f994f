"""Builds ethanol.prmtop.gz and ethanol.rst7.gz. Needs AmberTools and OpenMM; running the example does not."""

import gzip
import os
import subprocess
import tempfile
from pathlib import Path

import openmm
import parmed
from openmm import app

HERE = Path(__file__).resolve().parent

# A rough structure in Å, which antechamber optimises before it assigns the charges.
ETHANOL = {
    "C1": (0.00, 0.00, 0.00),
    "C2": (1.52, 0.00, 0.00),
    "O": (2.00, 1.34, 0.00),
    "H11": (-0.38, -1.02, 0.00),
    "H12": (-0.38, 0.51, 0.89),
    "H13": (-0.38, 0.51, -0.89),
    "H21": (1.90, -0.51, 0.89),
    "H22": (1.90, -0.51, -0.89),
    "HO": (2.96, 1.32, 0.00),
}
LEAP = """
source leaprc.gaff2
source leaprc.water.tip3p
ethanol = loadmol2 ethanol.mol2
solvatebox ethanol TIP3PBOX 10 iso
saveamberparm ethanol ethanol.prmtop ethanol.rst7
quit
"""


def parametrise() -> None:
    """Gives the molecule GAFF2's types and AM1-BCC charges that add up to zero."""
    lines = [
        f"HETATM{number:5} {name:<4} EOH     1    {x:8.3f}{y:8.3f}{z:8.3f}\n"
        for number, (name, (x, y, z)) in enumerate(ETHANOL.items(), 1)
    ]
    Path("ethanol.pdb").write_text("".join(lines))
    command = "antechamber -i ethanol.pdb -fi pdb -o charged.mol2 -fo mol2 -at gaff2 -c bcc"
    subprocess.run(command.split(), check=True)
    parmed.load_file("charged.mol2").fix_charges(0, precision=4).save("ethanol.mol2")


def equilibrate() -> None:
    """Minimises, then runs 20 ps at 298.15 K and 1 bar."""
    prmtop, start = app.AmberPrmtopFile("ethanol.prmtop"), app.AmberInpcrdFile("ethanol.rst7")
    system = prmtop.createSystem(nonbondedMethod=app.PME, nonbondedCutoff=0.9, constraints=app.HBonds)
    system.addForce(openmm.MonteCarloBarostat(1, 298.15, 10))
    simulation = app.Simulation(prmtop.topology, system, openmm.LangevinMiddleIntegrator(298.15, 5, 0.002))
    simulation.context.setPositions(start.positions)
    simulation.minimizeEnergy(maxIterations=100)
    simulation.context.setVelocitiesToTemperature(298.15)
    simulation.reporters.append(parmed.openmm.RestartReporter("ethanol.rst7", 10000))
    simulation.step(10000)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        parametrise()
        subprocess.run(["tleap", "-f", "-"], input=LEAP, text=True, check=True)
        equilibrate()
        for name in ("ethanol.prmtop", "ethanol.rst7"):
            (HERE / f"{name}.gz").write_bytes(gzip.compress(Path(name).read_bytes(), mtime=0))
