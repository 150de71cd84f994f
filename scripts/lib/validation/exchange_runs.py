"""The ensembles of scripts/validate: a ladder of temperatures in water, and REST2 against umbrella sampling."""

import itertools
import sys
from pathlib import Path

from lib.validation.runs import TEMPERATURE, Runs

# Neighbours' mean potential energies differ by about 1.3 times their spread.
LADDER = tuple(TEMPERATURE + 5 * rung for rung in range(4))  # K
LADDER_BAROSTATS = {"nvt": "none", "npt": "c-rescale"}
LADDER_STEPS = 400_000

# Alanine dipeptide (ff14SB) in 337 TIP3P waters.
DIPEPTIDE = Path(__file__).resolve().parents[3] / "tests/data/amber/dipeptide"
BACKBONE = (5, 7, 9, 15, 17)  # phi is the dihedral of the first four, and psi that of the last four
PEPTIDE_BONDS = ((2, 5, 7, 9), (9, 15, 17, 19))
# The barrier at phi = 0 is a clash of atoms, which scaling lowers only slowly. At 1,500 K it is still rarely crossed.
REST2_REPLICAS, HOTTEST_SOLUTE = 10, 5000  # K
REST2_STEPS = 2_000_000
# Only a few percent of the frames would be in the left-handed basin, too few for 1 kJ/mol. One weak spring on phi in
# all states makes it common, and the analysis weights the frames back.
TILT_TARGET, TILT_STIFFNESS = 60, 3  # degrees and kJ/mol/rad^2
# Windows along phi alone would leave psi stuck on one side of its barriers.
WINDOWS = tuple(itertools.product(range(-180, 180, 15), range(-180, 180, 30)))  # of phi and psi, in degrees
STIFFNESS = (200, 40)  # kJ/mol/rad^2
WINDOW_STEPS = 50_000


def dihedral(atoms: tuple[int, ...], target: str, stiffness: float) -> str:
    return ", ".join([*(f"index {atom}" for atom in atoms), target, str(stiffness)])


def ladder(runs: Runs) -> None:
    """Exchanges are frequent, so that a wrong rule would leave its mark on the distributions."""
    for name, barostat in LADDER_BAROSTATS.items():
        runs.tessera(
            f"ladder-{name}",
            "settle.chk",
            temperature=None,
            temperatures=" ".join(map(str, LADDER)),
            exchange_every=100,
            friction=5,
            barostat=barostat,
            barostat_time=1 if barostat != "none" else None,
            steps=runs.steps(LADDER_STEPS),
        )


def dipeptide(runs: Runs, name: str, coordinates: str | Path, *biases: str, **options: object) -> None:
    """A hot solute's peptide bonds would turn cis now and then. Flat-bottomed restraints keep them trans."""
    if not DIPEPTIDE.exists():
        sys.exit(f"error: this study needs {DIPEPTIDE}, which a checkout has")
    restraints = [dihedral(atoms, "120 to 240", 200) for atoms in PEPTIDE_BONDS]
    settings = {
        "topology": DIPEPTIDE / "system.prmtop.gz",
        "hydrogen_mass": 3,
        "dt": "4fs",
        "restrain_dihedral": [*restraints, *biases],
        "energy_every": 5000,
        "trajectory_format": "xtc",
        "trajectory_atoms": "index " + " ".join(map(str, BACKBONE)),
    }
    runs.tessera(name, coordinates, **(settings | options))


def settle_dipeptide(runs: Runs) -> None:
    start = DIPEPTIDE / "system.rst7.gz"
    dipeptide(runs, "dipeptide", start, dt="2fs", barostat="c-rescale", barostat_time=1, steps=runs.steps(20_000))


def rest2(runs: Runs) -> None:
    settle_dipeptide(runs)
    dipeptide(
        runs,
        "rest2",
        "dipeptide.chk",
        dihedral(BACKBONE[:4], str(TILT_TARGET), TILT_STIFFNESS),
        temperature=None,
        replicas=REST2_REPLICAS,
        temperatures=f"{TEMPERATURE} to {HOTTEST_SOLUTE}",
        temper="not water",
        exchange_every=250,
        mbar_every=0,
        trajectory_every=500,
        steps=runs.steps(REST2_STEPS),
    )


def umbrella(runs: Runs) -> None:
    """The reference for REST2. It has no exchanges, so that it shares nothing with what it tests."""
    settle_dipeptide(runs)
    table = runs.folder / "windows.txt"
    table.write_text("".join(f"{phi} {psi}\n" for phi, psi in WINDOWS))

    def springs(share: float) -> list[str]:
        return [dihedral(BACKBONE[k : k + 4], f"{{{k + 1}}}", share * STIFFNESS[k]) for k in range(2)]

    # Weak springs and strong friction first, since a sudden pull through half a turn could invert the alpha carbon.
    dipeptide(runs, "approach", "dipeptide.chk", *springs(0.2), replica_table=table, dt="2fs", friction=20, steps=2000)
    steps = runs.steps(WINDOW_STEPS)
    dipeptide(runs, "umbrella", "approach.chk", *springs(1), replica_table=table, trajectory_every=250, steps=steps)
