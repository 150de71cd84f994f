"""Runs GROMACS on the benchmark systems, and searches for its fastest settings."""

import gzip
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lib.benchmark.systems import TEMPERATURE, BenchmarkError, System
from lib.benchmark.tessera import Evaluation, Record, Vectors, call

# ewald-rtol, and the mesh spacing over the cutoff. The coarse mesh trades a softer split for fewer points, at about
# the same force error as GROMACS's default has with a cutoff of 0.9 nm.
MESHES = {"coarse": (1e-4, 0.15), "fine": (1e-5, 0.4 / 3)}


def meshes(system: System) -> list[str]:
    """The first is where the search starts."""
    return ["no"] if system.has_beads else list(MESHES)


@dataclass(frozen=True)
class Settings:
    mesh: str
    search_every: int  # steps
    bonded: str  # "gpu" or "cpu"

    def __str__(self) -> str:
        return f"{self.mesh} mesh, nstlist {self.search_every}, bonded terms on the {self.bonded.upper()}"


def write_topology(system: System, data: list[Path], file: Path) -> None:
    """The system's .top file, with its molecules listed once for each copy."""
    text = gzip.decompress(system.file("top", data).read_bytes()).decode()
    parts = re.split(r"^\s*\[\s*molecules\s*\].*$", text, flags=re.MULTILINE | re.IGNORECASE)
    if len(parts) != 2:
        raise BenchmarkError(f"{system.file('top', data)} must have one [ molecules ] section")
    file.write_text(parts[0] + "\n[ molecules ]" + (parts[1] + "\n") * system.copy_count)


def write_structure(positions: Vectors, cell: Vectors, file: Path) -> None:
    """In the GROMOS format, since a .gro file would round the positions."""
    box = [*cell.diagonal(), *cell[~np.eye(3, dtype=bool)]]
    rows = "".join(f"    1 RES   ATOM       1{x:15.9f}{y:15.9f}{z:15.9f}\n" for x, y, z in positions.tolist())
    file.write_text(f"TITLE\nstart\nEND\nPOSITION\n{rows}END\nBOX\n{''.join(f'{x:15.9f}' for x in box)}\nEND\n")


def bead_parameters(system: System) -> dict[str, object]:
    """GROMACS sizes its lists for 0.5 bar, as tessera does. It couples as seldom as a barostat of 12 ps allows."""
    return {
        **{"dt": system.dt, "nsteps": -1, "nstlist": 20, "nstcalcenergy": 1000, "nstcomm": 1000, "nstenergy": 0},
        **{"nstlog": 0, "coulombtype": "reaction-field", "epsilon-r": 15, "epsilon-rf": 0},
        **{"rcoulomb": system.cutoff, "rvdw": system.cutoff, "tcoupl": "v-rescale", "tc-grps": "System"},
        **{"ref-t": TEMPERATURE, "nsttcouple": 20, "tau-t": 2, "gen-vel": "yes", "gen-temp": TEMPERATURE},
        **{"gen-seed": 1, "pcoupl": "C-rescale", "pcoupltype": "semiisotropic", "ref-p": "1 1"},
        **{"compressibility": "3e-4 3e-4", "nstpcouple": 20, "tau-p": 12},
    }


def run_parameters(system: System, mesh: str) -> dict[str, object]:
    if system.has_beads:
        return bead_parameters(system)
    tolerance, spacing = MESHES[mesh]
    parameters: dict[str, object] = {
        **{"dt": system.dt, "nsteps": -1, "constraints": "h-bonds", "nstlist": 20},
        **{"nstcalcenergy": 1000, "nstcomm": 1000, "nstenergy": 0, "nstlog": 0},
        **{"coulombtype": "PME", "ewald-rtol": tolerance, "fourierspacing": spacing * system.cutoff},
        **{"rcoulomb": system.cutoff, "rvdw": system.cutoff},
        **{"tcoupl": "v-rescale", "tc-grps": "System", "ref-t": TEMPERATURE},
        **{"nsttcouple": 100, "tau-t": 500 * system.dt, "gen-vel": "yes", "gen-temp": TEMPERATURE, "gen-seed": 1},
    }
    if system.switch:
        parameters |= {"vdw-modifier": "force-switch", "rvdw-switch": system.switch}
    elif system.lj_pme:
        parameters |= {"vdwtype": "PME"}
    else:
        parameters |= {"DispCorr": "EnerPres"}
    if system.hydrogen_mass:
        # GROMACS draws velocities for the old masses, so at the full temperature it would start far too hot.
        factor = round(system.hydrogen_mass / 1.008, 3)
        parameters |= {"mass-repartition-factor": factor, "gen-temp": 2 * TEMPERATURE / (1 + factor)}
    if system.npt:
        parameters |= {"pcoupl": "C-rescale", "ref-p": 1, "compressibility": 4.5e-5}
        parameters |= {"nstpcouple": 100, "tau-p": 2500 * system.dt}
    return parameters


@dataclass(frozen=True)
class Gromacs:
    program: str
    on_gpu: bool
    threads: int
    system: System
    folder: Path  # holds topol.top and conf.g96

    def gmx(self, arguments: str, answer: str = "", threads: int = 1) -> str:
        environment = os.environ | {"GMX_MAXBACKUP": "-1", "GMX_CUDA_GRAPH": "1", "OMP_NUM_THREADS": str(threads)}
        return call([self.program, *arguments.split()], self.folder, environment, answer)

    def compile(self, name: str, parameters: dict[str, object]) -> None:
        (self.folder / f"{name}.mdp").write_text("".join(f"{key} = {value}\n" for key, value in parameters.items()))
        self.gmx(f"grompp -f {name} -c conf.g96 -po {name}-full -o {name} -maxwarn 3")

    def prepare(self, mesh: str) -> None:
        self.compile(mesh, run_parameters(self.system, mesh))

    def evaluate(self, mesh: str) -> Evaluation:
        """At conf.g96, on the CPU. Unlike the timed runs, it does not shift the potentials, as tessera does not."""
        parameters = run_parameters(self.system, mesh) | {"nstfout": 1, "nstenergy": 1, "nstcalcenergy": 1}
        if not self.system.has_beads:
            parameters |= {"coulomb-modifier": "none"} | ({"vdw-modifier": "none"} if "DispCorr" in parameters else {})
        name = f"{mesh}-once"
        self.compile(name, parameters)
        self.gmx(f"mdrun -deffnm {name} -rerun conf.g96 -ntmpi 1 -nb cpu")
        self.gmx(f"energy -f {name} -o {name}-energy -xvg none", "Potential\n")
        self.gmx(f"traj -f {name}.trr -s {name} -of {name}-forces -xvg none -fp", "System\n")
        potential, forces = (np.loadtxt(self.folder / f"{name}-{kind}.xvg")[1:] for kind in ("energy", "forces"))
        return Evaluation(float(potential[0]), forces.reshape(-1, 3))

    def time(self, settings: Settings, steps: int) -> float:
        """In µs a step. Integration runs on the GPU too, unless GROMACS cannot do that for this system."""
        steps = settings.search_every * max(2, round(steps / settings.search_every))
        warm_up = settings.search_every * max(1, steps // settings.search_every // 4)
        mesh = "" if self.system.has_beads or self.system.lj_pme else "-pme gpu"  # its LJ-PME runs only on the CPU
        place = f"-nb gpu {mesh} -bonded {settings.bonded}" if self.on_gpu else "-nb cpu"
        self.gmx(
            f"mdrun -s {settings.mesh} -ntmpi 1 -pin on {place} -notunepme -nstlist {settings.search_every} "
            f"-nsteps {warm_up + steps} -resetstep {warm_up} -noconfout",
            threads=self.threads,
        )
        ns_per_day = float(re.findall(r"Performance:\s+(\S+)", (self.folder / "md.log").read_text())[-1])
        return self.system.ns_per_day(1) / ns_per_day

    def search(self, steps: int) -> Iterator[Record]:
        """Changes one setting at a time, and keeps each change that helps. Yields the best so far after each run."""
        interval = 20 if self.system.has_beads else round((0.4 if self.on_gpu else 0.1) / self.system.dt)
        first, *others = meshes(self.system)
        best = Settings(first, interval, "gpu" if self.on_gpu else "cpu")
        times: dict[Settings, float] = {}

        def changes() -> Iterator[Record]:
            yield {}
            for mesh in others:
                yield {"mesh": mesh}
            yield {"search_every": interval // 2}
            for halves in range(3, 11):
                yield {"search_every": interval * halves // 2}
                # One timing that does not help may be noise.
                if best.search_every < interval * (halves - 1) // 2:
                    break
            yield {"bonded": "cpu"}

        for change in changes():
            if (settings := replace(best, **change)) in times:
                continue
            times[settings] = self.time(settings, steps)
            best = min(times, key=times.__getitem__)
            yield {
                "version": re.findall(r"GROMACS version:\s+([\d.]+)", (self.folder / "md.log").read_text())[0],
                "us_per_step": times[best],
                "settings": str(best),
                "mesh": best.mesh,
                "tried": {str(tried): time for tried, time in times.items()},
            }
