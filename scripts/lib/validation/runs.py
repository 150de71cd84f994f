"""The simulations of scripts/validate. Each leaves NAME.csv in the folder, and is not repeated if it has finished."""

import math
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from lib.water_box import write_water_box

LATTICE, EDGE = (10, 10, 9), 3.02  # of the box of water, in molecules and nm
MOLECULES = math.prod(LATTICE)
TEMPERATURE = 298  # K
CUTOFF = 0.9  # nm
TIME_STEPS = (4.0, 2.0, 1.0, 0.5)  # fs
# One run of 8 ps at each step gives the fluctuations' ratio to only 5%, and in a longer one the drift would count.
STARTS = 16
PRESSURES = (1, 301)  # bar; the mean volumes then differ by about twice their spread
THERMOSTATS: dict[str, dict[str, object]] = {"langevin": {"friction": 5}, "v-rescale": {"thermostat_time": 0.2}}
# Ten times as quick as by default. The step is still a 25th of the time constant.
BAROSTATS: dict[str, dict[str, object]] = {"c-rescale": {"barostat_time": 0.5}, "monte-carlo": {}}
# The rescaling methods forget more slowly, and need more steps for the same error.
STEPS = {"langevin": 300_000, "v-rescale": 1_200_000, "c-rescale": 850_000, "monte-carlo": 300_000}


@dataclass(frozen=True)
class Runs:
    folder: Path
    program: list[str]
    length: float  # scales the numbers of steps

    def steps(self, full: int) -> int:
        return max(round(full * self.length / 100), 1) * 100

    def tessera(self, name: str, coordinates: str | Path, **options: object) -> None:
        """An option is left out if its value is None, and repeated if that is a list."""
        settings = {
            "topology": self.folder / "water.top",
            "coordinates": self.folder / coordinates,
            "output": self.folder / name,
            "cutoff": CUTOFF,
            "lj_modifier": "none",
            "dispersion_correction": "true",
            "temperature": TEMPERATURE,
            "energy_every": 100,
            "trajectory_every": 0,
            "checkpoint_every": 0,
            **options,
        }
        lists = {key: value if isinstance(value, list) else [value] for key, value in settings.items()}
        words = [f"--{key.replace('_', '-')}={value}" for key in lists for value in lists[key] if value is not None]
        start = time.monotonic()
        done = subprocess.run([*self.program, "run", *words], capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"{name} failed:\n{done.stderr}")
        print(f"{name}: {time.monotonic() - start:.1f} s", flush=True)

    def equilibrate(self) -> None:
        cube = (EDGE, 0, 0), (0, EDGE, 0), (0, 0, EDGE)
        write_water_box(self.folder / "water.top", self.folder / "water.gro", LATTICE, cube)
        self.tessera("melt", "water.gro", dt="1fs", friction=50, steps=500)
        self.tessera("settle", "melt.chk", friction=5, barostat="c-rescale", barostat_time=1, steps=self.steps(20_000))

    def integrator(self) -> None:
        for start in range(STARTS):
            self.tessera(f"start-{start}", "settle.chk", friction=5, seed=start, steps=self.steps(2500))
            for dt in TIME_STEPS:
                every = round(20 / dt)
                options = {"thermostat": "none", "lj_modifier": "switch", "energy_every": every, "dt": f"{dt}fs"}
                self.tessera(f"nve-{dt:g}fs-{start}", f"start-{start}.chk", steps=every * self.steps(400), **options)

    def thermostats(self) -> None:
        for name, options in THERMOSTATS.items():
            self.tessera(name, "settle.chk", thermostat=name, steps=self.steps(STEPS[name]), **options)

    def barostats(self) -> None:
        for name, options in BAROSTATS.items():
            for pressure in PRESSURES:
                self.tessera(
                    f"{name}-{pressure}bar",
                    "settle.chk",
                    barostat=name,
                    barostat_every=10,
                    pressure=pressure,
                    seed=pressure,
                    steps=self.steps(STEPS[name]),
                    **options,
                )

    def openmm(self) -> None:
        """The reference for the density: the same files, cutoff, correction, integrator and time step."""
        table = self.folder / "openmm.csv"
        if table.exists():
            return
        import openmm
        from openmm import app, unit

        start = time.monotonic()
        gro = app.GromacsGroFile(str(self.folder / "water.gro"))
        top = app.GromacsTopFile(str(self.folder / "water.top"), periodicBoxVectors=gro.getPeriodicBoxVectors())
        system = top.createSystem(nonbondedMethod=app.PME, nonbondedCutoff=CUTOFF, removeCMMotion=False)
        system.addForce(openmm.MonteCarloBarostat(PRESSURES[0], TEMPERATURE, 25))
        mass = sum(system.getParticleMass(i).value_in_unit(unit.dalton) for i in range(system.getNumParticles()))
        integrator = openmm.LangevinMiddleIntegrator(TEMPERATURE, 50, 0.001)
        context = openmm.Context(system, integrator)
        context.setPositions(gro.positions)
        context.applyConstraints(1e-6)
        integrator.step(self.steps(5000))
        integrator.setStepSize(0.002)
        integrator.setFriction(1)
        lines = ["step,density"]
        for step in range(100, self.steps(500_000) + 1, 100):
            integrator.step(100)
            volume = context.getState().getPeriodicBoxVolume().value_in_unit(unit.nanometer**3)
            lines.append(f"{step},{mass / volume / 602.214076}")
        table.write_text("\n".join([*lines, ""]))
        print(f"openmm {openmm.__version__} on {context.getPlatform().getName()}: {time.monotonic() - start:.1f} s")
