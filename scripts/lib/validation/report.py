"""Judges the simulations of scripts/validate with the physical_validation package."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import physical_validation as pv
from numpy.typing import NDArray
from pymbar import timeseries

from lib.validation.runs import BAROSTATS, EDGE, MOLECULES, PRESSURES, STARTS, TEMPERATURE, THERMOSTATS, TIME_STEPS

MOST_ERRORS = 3  # standard errors
MOST_RATIO_DEVIATION = 0.1  # of the fluctuations' ratio from that of the time steps squared
BAR = 0.0602214076  # kJ/mol/nm^3
UNITS = pv.data.UnitData.units("GROMACS")


class Finding(NamedTuple):
    test: str
    result: str
    passed: bool


def column(folder: Path, run: str, name: str) -> NDArray[np.float64]:
    """Without the first twentieth, in which the run settles."""
    values = np.genfromtxt(folder / f"{run}.csv", delimiter=",", names=True)[name]
    return np.array(values[len(values) // 20 :])


def mean_and_error(values: NDArray[np.float64]) -> tuple[float, float]:
    inefficiency = timeseries.statistical_inefficiency(values)
    return float(values.mean()), float(values.std() * math.sqrt(inefficiency / len(values)))


def variance_and_error(values: NDArray[np.float64]) -> tuple[float, float]:
    return mean_and_error((values - values.mean()) ** 2)


def simulation(ensemble: Any, removed_freedom: int = 0, dt: float = 0.002, **observables: NDArray[np.float64]) -> Any:
    system = pv.data.SystemData(3 * MOLECULES, 3 * MOLECULES, removed_freedom, 0)
    return pv.data.SimulationData(UNITS, dt, system, ensemble, pv.data.ObservableData(**observables))


def energy_deviations(folder: Path, dt: float) -> NDArray[np.float64]:
    """Of all runs with this step, each from its own mean."""
    totals = [column(folder, f"nve-{dt:g}fs-{start}", "total") for start in range(STARTS)]
    return np.concatenate([total - total.mean() for total in totals])


def integrator(folder: Path) -> Iterator[Finding]:
    totals = {dt: energy_deviations(folder, dt) for dt in TIME_STEPS}
    for pair in itertools.pairwise(TIME_STEPS):
        runs = [simulation(None, dt=dt / 1000, constant_of_motion=totals[dt]) for dt in pair]
        coarse, fine = (totals[dt].std() for dt in pair)
        yield Finding(
            f"Total energy's fluctuation, {pair[0]:g} over {pair[1]:g} fs",
            f"{coarse:.3g} / {fine:.3g} kJ/mol = {coarse / fine:.2f}; expected {(pair[0] / pair[1]) ** 2:g}",
            pv.integrator.convergence(runs, verbose=False) < MOST_RATIO_DEVIATION,
        )


def thermostats(folder: Path) -> Iterator[Finding]:
    ensemble = pv.data.EnsembleData("NVT", natoms=3 * MOLECULES, volume=EDGE**3, temperature=TEMPERATURE)
    for name in THERMOSTATS:
        removed, kinetic = 0 if name == "langevin" else 3, column(folder, name, "kinetic")
        run = simulation(ensemble, removed, kinetic_energy=kinetic)
        canonical = (6 * MOLECULES - removed) / 2 * (UNITS.kb * TEMPERATURE) ** 2
        variance, variance_error = variance_and_error(kinetic)
        mean, width = pv.kinetic_energy.distribution(run, verbosity=0, bootstrap_seed=1)
        temperature, error = mean_and_error(column(folder, name, "temperature"))
        yield Finding(
            f"Kinetic energy's distribution, `{name}`",
            f"{temperature:.2f} ± {error:.2f} K, and {variance / canonical:.3f} ± {variance_error / canonical:.3f} of "
            f"the exact variance; mean {mean:.1f} and width {width:.1f} standard errors from canonical",
            max(mean, width) < MOST_ERRORS,
        )


def gaussian_slope(low: NDArray[np.float64], high: NDArray[np.float64]) -> tuple[float, float]:
    """The slope of the logarithm of the ratio of two Gaussians of one width, and its error."""
    means, mean_errors = zip(*map(mean_and_error, (low, high)), strict=True)
    variances, variance_errors = zip(*map(variance_and_error, (low, high)), strict=True)
    gap = means[0] - means[1]
    slope = 2 * gap / sum(variances)
    return slope, slope * math.hypot(math.hypot(*mean_errors) / gap, math.hypot(*variance_errors) / sum(variances))


def barostats(folder: Path) -> Iterator[Finding]:
    for name in BAROSTATS:
        low, high = (column(folder, f"{name}-{pressure}bar", "volume") for pressure in PRESSURES)
        runs = [
            simulation(pv.data.EnsembleData("NPT", 3 * MOLECULES, pressure=p, temperature=TEMPERATURE), volume=volume)
            for p, volume in zip(PRESSURES, (low, high), strict=True)
        ]
        (deviation,) = pv.ensemble.check(*runs, verbosity=0)
        expected = (PRESSURES[1] - PRESSURES[0]) * BAR / (UNITS.kb * TEMPERATURE)
        slope, error = gaussian_slope(low, high)
        yield Finding(
            f"Volume ratio at {PRESSURES[0]} and {PRESSURES[1]} bar, `{name}`",
            f"Slope {slope / expected:.2f} ± {error / expected:.2f} of the exact one from the moments; "
            f"the fit is {deviation:.1f} standard errors from it",
            deviation < MOST_ERRORS,
        )


def densities(folder: Path) -> Iterator[Finding]:
    reference, reference_error = mean_and_error(column(folder, "openmm", "density"))
    for name in BAROSTATS:
        run = f"{name}-{PRESSURES[0]}bar"
        density, error = mean_and_error(column(folder, run, "density"))
        pressure, pressure_error = mean_and_error(column(folder, run, "pressure"))
        yield Finding(
            f"Density at {PRESSURES[0]} bar, `{name}`",
            f"{density:.4f} ± {error:.4f} g/cm³ at {pressure:.0f} ± {pressure_error:.0f} bar; "
            f"OpenMM {reference:.4f} ± {reference_error:.4f}",
            abs(density - reference) < MOST_ERRORS * math.hypot(error, reference_error),
        )
