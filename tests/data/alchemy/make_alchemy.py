"""Makes the cases in this folder from model.top, with GROMACS 2026 as their reference. Needs gmx and NumPy.

Each case is warmed for 1 ps in its own state, so that water enters its soft cores, and then evaluated with a converged
mesh. GROMACS's ΔH is checked against its potential energies in the first and the last state. Arguments pick cases by
name. If GMX_DOUBLE names a GROMACS in double precision, its agreement is noted in each reference. It is the reference
for LJ-PME, under which version 2026.3 gives these chains energies of 1e32.
"""

from __future__ import annotations

import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
BOX = 1.9  # nm

CHAIN = {
    "C1": (0.000, 0.000, 0.0), "C2": (0.127, 0.085, 0.0), "C3": (0.254, 0.000, 0.0), "C4": (0.381, 0.085, 0.0),
    "C5": (0.508, 0.000, 0.0), "C6": (0.635, 0.085, 0.0), "O7": (0.750, 0.003, 0.0), "H8": (0.828, 0.059, 0.0),
    "H9": (0.127, 0.148, 0.089), "X10": (0.381, 0.173, -0.125),
}  # fmt: skip
SITES = {"M1": (0.3, 0.03, 0.0), "M2": (0.74, 0.02, 0.0), "M3": (0.5, -0.04, 0.0), "M4": (0.25, -0.02, 0.05)}

MODEL = {
    "integrator": "md", "nsteps": 0, "dt": 1e-6, "continuation": "yes", "comm-mode": "none", "constraints": "none",
    "coulombtype": "PME", "rcoulomb": 0.8, "rvdw": 0.8, "vdw-modifier": "Potential-shift", "DispCorr": "EnerPres",
    "ewald-rtol": 1e-7, "fourierspacing": 0.04, "pme-order": 8, "verlet-buffer-tolerance": -1, "rlist": 0.94,
    "free-energy": "yes", "init-lambda-state": 2, "calc-lambda-neighbors": -1, "nstdhdl": 1, "nstcalcenergy": 1,
}  # fmt: skip
COARSE_MESH = {
    "ewald-rtol": 1e-5, "fourierspacing": 0.12, "pme-order": 4, "vdwtype": "Cut-off", "nstdhdl": 0,
    "nstcalcenergy": 100,
}  # fmt: skip
RELAXING = COARSE_MESH | {"integrator": "steep", "nsteps": 40, "continuation": "no"}
WARMING = COARSE_MESH | {
    "integrator": "sd", "nsteps": 1000, "dt": 0.001, "continuation": "no", "tc-grps": "System", "tau-t": 0.1,
    "ref-t": 300, "ld-seed": 1,
}  # fmt: skip

LISTS = {"coul-lambdas": "0 0.2 0.45 0.8 1", "vdw-lambdas": "0 0.3 0.65 0.9 1"}
BEUTLER = LISTS | {"sc-alpha": 0.5, "sc-power": 1, "sc-sigma": 0.3, "sc-coul": "yes"}
GAPSYS = LISTS | {"sc-function": "gapsys"}
SWITCH = {"vdw-modifier": "Potential-switch", "rvdw-switch": 0.55, "DispCorr": "AllEnerPres"}
FIELD = {"coulombtype": "Reaction-Field", "epsilon-rf": 60}
# With a sharper splitting, GROMACS's mixed precision is inexact for excluded pairs so far beyond the cutoff.
SHORT = {"rcoulomb": 0.65, "rvdw": 0.65, "ewald-rtol": 1e-6}
LJ_PME = {"vdwtype": "PME", "ewald-rtol-lj": 1e-5, "DispCorr": "no"}
NEARLY_GONE = {"coul-lambdas": "0 0.5 0.85 0.95 1", "vdw-lambdas": "0 0.5 0.9 0.95 1"}
UNEVEN = "0 0.15 0.4 0.7 1"


def coupling(first: str, last: str, intramolecular: str) -> dict:
    return {"couple-moltype": "CHN", "couple-lambda0": first, "couple-lambda1": last, "couple-intramol": intramolecular}


def ramp(power: float) -> str:
    return " ".join(f"{value**power:.4f}" for value in np.linspace(0, 1, 70))


@dataclass(frozen=True)
class Case:
    macros: str
    settings: dict = field(default_factory=dict)
    chains: int = 1


CASES = {
    "masses": Case("MASSES_B", {"fep-lambdas": "0 0.3 0.6 0.8 1", "mass-lambdas": UNEVEN}),
    "constraints": Case(
        "PLAIN_ATOMS CONSTRAINTS_B", {"bonded-lambdas": UNEVEN, "constraints": "h-bonds", "dt": 0.0005}
    ),
    "seventy-states": Case(
        "ATOMS_B", BEUTLER | {"coul-lambdas": ramp(2), "vdw-lambdas": ramp(1), "init-lambda-state": 66}
    ),
    "reaction-field": Case("ATOMS_B", BEUTLER | FIELD),
    "reaction-field-gapsys": Case("ATOMS_B", GAPSYS | FIELD),
    "potential-switch": Case("ATOMS_B", BEUTLER | SWITCH),
    "potential-switch-gapsys": Case("ATOMS_B", GAPSYS | SWITCH),
    "virtual-sites": Case("ATOMS_B SITES", BEUTLER | {"init-lambda-state": 1}),
    "position-restraints": Case("PLAIN_ATOMS RESTRAINTS_B", {"restraint-lambdas": UNEVEN}),
    "urey-bradley-ryckaert": Case("PLAIN_ATOMS BONDED_B", {"bonded-lambdas": UNEVEN, "init-lambda-state": 3}),
    "charges-only": Case("CHARGES_B", BEUTLER),
    "no-lj-beutler": Case("PLAIN_ATOMS", BEUTLER | NEARLY_GONE | coupling("vdw-q", "none", "yes")),
    "no-lj-gapsys": Case("PLAIN_ATOMS", GAPSYS | NEARLY_GONE | coupling("vdw-q", "none", "yes")),
    "far-exclusions": Case("PLAIN_ATOMS", BEUTLER | coupling("vdw-q", "none", "no") | SHORT),
    "sc-power-2": Case("ATOMS_B", BEUTLER | {"sc-power": 2, "sc-alpha": 0.7}),
    "couple-from-q": Case("PLAIN_ATOMS", BEUTLER | coupling("q", "vdw", "no")),
    "couple-to-q": Case("PLAIN_ATOMS", BEUTLER | coupling("vdw-q", "q", "yes") | {"init-lambda-state": 1}),
    "three-copies": Case("PLAIN_ATOMS", BEUTLER | coupling("vdw-q", "none", "no"), chains=3),
    "lj-pme": Case("ATOMS_B", BEUTLER | LJ_PME),
    "lj-pme-far-exclusions": Case("PLAIN_ATOMS", GAPSYS | coupling("vdw-q", "none", "no") | SHORT | LJ_PME),
}
TERMS = {
    "Bond": "bond", "Angle": "angle", "U-B": "angle", "Proper Dih.": "torsion", "Ryckaert-Bell.": "torsion",
    "Fourier Dih.": "torsion", "LJ-14": "lj", "LJ (SR)": "lj", "Disper. corr.": "lj", "Coulomb-14": "coulomb",
    "Coulomb (SR)": "coulomb", "Coul. recip.": "coulomb", "LJ recip.": "lj", "Position Rest.": "restraint",
    "Potential": "potential",
}  # fmt: skip


def gmx(arguments: str, answer: str = "", program: str = "gmx") -> None:
    # With domain decomposition, step 0 would mix placed virtual sites with those of the file.
    environment = os.environ | {"GMX_DD_SINGLE_RANK": "0"}
    command = [program, "-quiet", "-nobackup", *arguments.split()]
    done = subprocess.run(command, input=answer, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{program} {arguments}\n{done.stderr}")


def mdp_text(settings: dict) -> str:
    return "".join(f"{key} = {value}\n" for key, value in settings.items())


def simulate(settings: dict, start: str, end: str, program: str = "gmx") -> None:
    Path("run.mdp").write_text(mdp_text(settings))
    gmx(f"grompp -f run.mdp -c {start} -r start.gro -o run.tpr -maxwarn 3", program=program)
    gmx(f"mdrun -deffnm run -c {end} -dhdl dhdl.xvg -nt 1", program=program)


def solvate(case: Case) -> None:
    """Writes topol.top and start.gro. The first chain lies across the box's face."""
    atoms = CHAIN | (SITES if "SITES" in case.macros else {})
    lines = []
    for chain in range(case.chains):
        for name, position in atoms.items():
            x, y, z = np.add(position, (1.4 - 0.3 * chain, 0.7 + 0.45 * (chain == 1), 0.7 + 0.45 * (chain == 2)))
            lines.append(f"{chain + 1:5}CHN  {name:>5}{len(lines) + 1:5}{x:8.3f}{y:8.3f}{z:8.3f}")
    Path("dry.gro").write_text("\n".join(["Chains", str(len(lines)), *lines, f"{BOX} {BOX} {BOX}\n"]))
    Path("topol.top").write_text(f'#include "{HERE}/model.top"\nCHN {case.chains}\n')
    gmx("solvate -cp dry.gro -cs spc216.gro -p topol.top -o start.gro")


def with_overlap(structure: str) -> str:
    """Moves the chain until H8 is 0.03 nm from the nearest hydrogen of water. Neither has Lennard-Jones terms."""
    lines = structure.splitlines(keepends=True)
    positions = np.array([line[20:44].split() for line in lines[2:-1]], float)
    gaps = positions[["HW" in line for line in lines[2:-1]]] - positions[list(CHAIN).index("H8")]
    gap = min(gaps - BOX * np.round(gaps / BOX), key=np.linalg.norm)
    for row, position in enumerate(positions[: len(CHAIN)] + gap * (1 - 0.03 / np.linalg.norm(gap)), 2):
        lines[row] = lines[row][:20] + "".join(f"{x:8.3f}" for x in position) + "\n"
    return "".join(lines)


def first_row(path: str) -> tuple[list[str], np.ndarray]:
    legends = re.findall(r'@ s\d+ legend "(.*)"', Path(path).read_text())
    return legends, np.loadtxt(path, comments=["#", "@"], ndmin=2)[0, 1:]


def energies(program: str = "gmx") -> dict[str, float]:
    gmx("energy -f run.edr -dp -o energy.xvg", " ".join(map(str, range(1, 21))) + "\n\n", program)
    names, values = first_row("energy.xvg")
    energy: dict[str, float] = defaultdict(float)
    for name, value in zip(names[: names.index("Potential") + 1], values, strict=False):
        energy[TERMS[name]] += value
    # GROMACS reports the 1-3 springs with their angles. The potential covers both.
    return {name: value for name, value in energy.items() if "U-B" not in names or name not in ("bond", "angle")}


def evaluate(settings: dict, start: str, program: str = "gmx") -> tuple[dict, dict, np.ndarray]:
    """The energy terms, the alchemical terms and the forces."""
    simulate(settings | {"nstfout": 1}, start, "end.gro", program)
    columns = list(zip(*first_row("dhdl.xvg"), strict=True))
    alchemy = {
        "state": settings["init-lambda-state"],
        "dhdl": {match[1]: value for name, value in columns if (match := re.match(r"dH/d\S+ (\w+)-lambda", name))},
        "delta_h": [value for name, value in columns if " to " in name],
    }
    gmx("traj -f run.trr -s run.tpr -fp -of forces.xvg", "0\n", program)
    return energies(program), alchemy, first_row("forces.xvg")[1].reshape(-1, 3)


def lambdas(settings: dict, component: str) -> np.ndarray:
    return np.array(settings[f"{component}-lambdas"].split(), float)


def g96_block(text: str, name: str) -> np.ndarray:
    lines = text.split(f"\n{name}\n")[1].split("\nEND")[0].splitlines()
    return np.array([line.split()[-3:] for line in lines], float)


def mass_slope(structure: str) -> float:
    """Half the sum of (m_B - m_A) v²."""
    changes = {0: 35.45 - 14.027, 2: 13.019 - 14.027, 4: 79.9 - 14.027, 7: 3.016 - 1.008, 9: 4 - 14.027}
    velocities = g96_block(structure, "VELOCITY")
    return sum(change * velocities[atom] @ velocities[atom] / 2 for atom, change in changes.items())


def constraint_slope(structure: str, forces: np.ndarray) -> float:
    """Minus the sum of tension times (b_B - b_A), for atoms at rest. No two of the constraints share an atom."""
    positions, slope = g96_block(structure, "POSITION"), 0.0
    for i, j, mass_i, mass_j, change in (
        (6, 7, 15.999, 1.008, 0.02),
        (1, 8, 13.019, 1.008, 0.03),
        (3, 9, 13.019, 14.027, 0.037),
    ):
        bond = positions[j] - positions[i]
        bond -= BOX * np.round(bond / BOX)
        parting = (forces[j] / mass_j - forces[i] / mass_i) @ bond / np.linalg.norm(bond)
        slope -= change * parting / (1 / mass_i + 1 / mass_j)
    return slope


def check_delta_h(settings: dict, start: str, program: str, potential: float, delta_h: np.ndarray) -> None:
    for state in (0, len(delta_h) - 1):
        simulate(settings | {"init-lambda-state": state}, start, "end.gro", program)
        np.testing.assert_allclose(delta_h[state], energies(program)["potential"] - potential, rtol=2e-5, atol=0.03)


def agreement(settings: dict, start: str, program: str, first: tuple[dict, dict, np.ndarray]) -> str:
    def alchemical(values: dict) -> np.ndarray:
        return np.array([*values["dhdl"].values(), *values["delta_h"]])

    energy, alchemy, forces = evaluate(settings, start, program)
    force_gap = np.linalg.norm(forces - first[2]) / np.linalg.norm(forces)
    gaps = np.abs(alchemical(alchemy) - alchemical(first[1])) / (0.05 + 1e-4 * np.abs(alchemical(alchemy)))
    return (
        f"; {version()} in double precision differs by {force_gap:.1e} "
        f"in relative RMS force, {max(abs(energy[name] - first[0][name]) for name in energy):.1e} kJ/mol in the worst "
        f"term, and {gaps.max():.2f} of the allowed error in dhdl and delta_h"
    )


def version() -> str:
    return "GROMACS " + re.search(r"GROMACS version: +([\d.]+)", Path("run.log").read_text())[1]


def make(name: str, case: Case) -> None:
    settings = {"define": " ".join(f"-D{macro}" for macro in case.macros.split())} | MODEL | case.settings
    # Held straight, the chain has pairs beyond the cutoff. Its own restraints hold it otherwise.
    held = settings if "RESTRAINTS_B" in case.macros else settings | {"define": settings["define"] + " -DHOLD"}
    # Velocities and constraints need more digits than a GRO file has.
    start = "conf.g96" if name in ("masses", "constraints") else "conf.gro"
    solvate(case)
    simulate(held | RELAXING, "start.gro", "relaxed.gro")
    simulate(held | WARMING, "relaxed.gro", start)
    structure = Path(start).read_text()
    if name != "masses":
        structure = re.sub(r"VELOCITY\n.*?END\n", "", structure, flags=re.DOTALL)
        structure = re.sub(r"(?m)^(.{44}).{24}$", r"\1", structure) if start == "conf.gro" else structure
        structure = with_overlap(structure) if name.startswith("no-lj") else structure
        Path(start).write_text(structure)

    double, needs_double = os.environ.get("GMX_DOUBLE"), "vdwtype" in settings
    program = os.environ["GMX_DOUBLE"] if needs_double else "gmx"
    energy, alchemy, forces = found = evaluate(settings, start, program)
    method = f"{version()}, {'double' if needs_double else 'mixed'} precision, zero steps"
    if double and not needs_double:
        method += agreement(settings, start, double, found)
    own, delta_h = alchemy["state"], np.array(alchemy["delta_h"])
    if name == "masses":
        np.testing.assert_allclose(alchemy["dhdl"]["mass"], slope := mass_slope(structure), atol=0.01)
        method += "; GROMACS 2022 leaves the masses out of delta_h" if double else ""
        delta_h -= slope * (lambdas(settings, "mass") - lambdas(settings, "mass")[own])
    if name == "constraints":
        # GROMACS finds the tensions from a finite step, so its value is only near their limit.
        np.testing.assert_allclose(alchemy["dhdl"]["bonded"], slope := constraint_slope(structure, forces), rtol=0.01)
        method += f"; dhdl and delta_h are exact for atoms at rest, where GROMACS's dhdl is {alchemy['dhdl']['bonded']}"
        steps = lambdas(settings, "bonded") - lambdas(settings, "bonded")[own]
        delta_h -= alchemy["dhdl"]["bonded"] * steps
        alchemy |= {"dhdl": {"bonded": slope}, "delta_h": list(slope * steps)}
    check_delta_h(settings, start, program, energy["potential"], delta_h)

    files = {
        "case.ini": f"topology = topol.top\ncoordinates = {start}.gz\nmdp = run.mdp\n",
        "topol.top": Path("topol.top").read_text().replace(str(HERE), ".."),
        "run.mdp": mdp_text(settings),
        f"{start}.gz": structure,
        "forces.txt.gz": "".join(f"{x:.4f} {y:.4f} {z:.4f}\n" for x, y, z in forces),
    }
    if "RESTRAINTS_B" in case.macros:
        files["case.ini"] += "restraint-reference = reference.gro.gz\n"
        files["reference.gro.gz"] = Path("start.gro").read_text()
    restraint = energy.pop("restraint", 0.0)
    reference = {"atoms": len(forces), "energy": energy, "restraint": restraint, "alchemy": alchemy, "method": method}
    files["reference.json"] = json.dumps(reference, indent=2) + "\n"
    (HERE / name).mkdir(exist_ok=True)
    for file, text in files.items():
        (HERE / name / file).write_bytes(gzip.compress(text.encode(), mtime=0) if ".gz" in file else text.encode())
    print(name, method, flush=True)


if __name__ == "__main__":
    for chosen in sys.argv[1:] or CASES:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            make(chosen, CASES[chosen])
            os.chdir(HERE)
