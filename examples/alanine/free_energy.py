#!/usr/bin/env python3
"""The free energy along phi of alanine dipeptide in vacuum, by umbrella sampling and by PLUMED's metadynamics.

Writes free-energy.csv and, with Matplotlib, free-energy.png. Finished runs are not repeated, and stopped ones resume.
The exit status is 1 if the two differ by more than 2 kJ/mol anywhere that either is below 25 kJ/mol.
"""

import argparse
import importlib.util
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

HERE = Path(__file__).resolve().parent
KT = 0.008314462618 * 300  # kJ/mol
STEPS_PER_NS = 250_000
PHI = "dihedral 'index 5' 'index 7' 'index 9' 'index 15'"
STIFFNESS = 400  # kJ/mol/rad^2
TARGETS = np.loadtxt(HERE / "windows.txt")  # degrees
APPROACH = 0.1  # the share of each window that steers phi to the target; a sudden pull would twist peptide bonds to cis
EDGES = np.linspace(-180, 180, 361)  # of the fine bins, in degrees
FINE = (EDGES[1:] + EDGES[:-1]) / 2
MERGED = 6  # fine bins in one that is reported
CEILING, TOLERANCE = 25, 2  # kJ/mol


def radians_between(a: Array, b: Array) -> Array:
    """A row for each of a, and a column for each of b, which are in degrees."""
    return np.radians((a[:, None] - b[None, :] + 180) % 360 - 180)


def profile(probability: Array) -> Array:
    """The free energy of the merged bins, from the probability of the fine ones."""
    merged = probability.reshape(-1, MERGED).sum(axis=1) / probability.sum()
    return -KT * np.log(np.maximum(merged, 1e-300))


def umbrella_profile(series: list[Path]) -> Array:
    """By the weighted histogram analysis method. The series are in the order of TARGETS."""
    counts = np.array([np.histogram(np.loadtxt(path)[:, 1], EDGES)[0] for path in series])
    factors = np.exp(-STIFFNESS / 2 * radians_between(TARGETS, FINE) ** 2 / KT)
    partitions = np.ones(len(series))
    while True:
        probability = counts.sum(axis=0) / ((counts.sum(axis=1) / partitions) @ factors)
        probability /= probability.sum()
        previous, partitions = partitions, factors @ probability
        if np.allclose(partitions, previous, rtol=1e-8, atol=0):
            return profile(probability)


def metadynamics_profile(hills: list[Path]) -> Array:
    """PLUMED scales the heights so that the hills add up to minus the free energy.

    That sum is averaged over the last three quarters of each run, and over the runs.
    """
    total = np.zeros(len(FINE))
    for path in hills:
        _, centres, widths, heights, _ = np.loadtxt(path, unpack=True)
        shares = np.minimum(np.linspace(4 / 3, 0, len(heights)), 1)  # of that time for which each hill is there
        total += np.exp(-((radians_between(FINE, np.degrees(centres)) / widths) ** 2) / 2) @ (shares * heights)
    return profile(np.exp((total - total.max()) / len(hills) / KT))


def plot(table: Array, path: Path) -> None:
    from matplotlib.figure import Figure

    phi, umbrella, metadynamics = table.T
    figure = Figure(figsize=(6.4, 4.8), layout="constrained")
    top, bottom = figure.subplots(2, sharex=True, height_ratios=(3, 1))
    top.plot(phi, umbrella, label="Umbrella sampling (pull)")
    top.plot(phi, metadynamics, ".", label="Metadynamics (PLUMED)")
    top.axhline(CEILING, color="grey", linestyle=":")
    top.set(title="Alanine dipeptide in vacuum at 300 K", ylabel="Free energy (kJ/mol)")
    top.legend(loc="upper left")
    bottom.axhspan(-TOLERANCE, TOLERANCE, color="0.9")
    bottom.plot(phi, metadynamics - umbrella, "k")
    bottom.set(xlabel="φ (degrees)", ylabel="Difference", xlim=(-180, 180), xticks=range(-180, 181, 60))
    figure.savefig(path, dpi=110)


def window_options(folder: Path, nanoseconds: float) -> list[str]:
    """Writes a row for each window: its target, and the rate that takes phi there from the start at 180 degrees."""
    arrival = round(APPROACH * nanoseconds * STEPS_PER_NS)
    rates = (TARGETS % 360 - 180) / (APPROACH * nanoseconds)
    np.savetxt(folder / "table.txt", np.column_stack([TARGETS, rates]), "%g")
    return [
        "--replica-table=table.txt",
        f"--client=name=approach until={arrival} pull {PHI} k={STIFFNESS} target=180 rate={{2}}deg/ns every=0",
        f"--client=from={arrival} pull {PHI} k={STIFFNESS} target={{1}} every=10",
    ]


def simulate(program: str, folder: Path, name: str, seed: int, nanoseconds: float, options: list[str]) -> None:
    """One job runs all replicas of a method. PLUMED writes in the working folder."""
    steps = round(nanoseconds * STEPS_PER_NS)
    command = [program, "run", "-c", str(HERE / "alanine.ini"), f"--seed={seed}", f"--steps={steps}"]
    done = subprocess.run(
        [*command, f"--output={name}", *options], cwd=folder, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        sys.exit(f"{name}: {done.stderr}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--program", default=os.environ.get("TESSERA_PROGRAM", "tessera"), help="what to run")
    parser.add_argument("--folder", type=Path, default=Path("alanine"), help="for all files")
    parser.add_argument("--window-ns", type=float, default=0.5, help="the length of an umbrella window")
    parser.add_argument("--metadynamics-ns", type=float, default=4, help="the length of a metadynamics run")
    parser.add_argument("--replicas", type=int, default=4, help="the number of such runs")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="the cores to use")
    options = parser.parse_args()
    program = shutil.which(options.program) or parser.error(f"there is no program {options.program}; give --program")
    program = os.path.abspath(program)
    if not os.environ.get("PLUMED_KERNEL"):
        parser.error("set PLUMED_KERNEL to the path of libplumedKernel.so")
    if min(options.window_ns, options.metadynamics_ns) < 0.002 or min(options.replicas, options.jobs) < 1:
        parser.error("runs must last at least 0.002 ns, and there must be a replica and a job")

    folder: Path = options.folder
    folder.mkdir(parents=True, exist_ok=True)
    windows = [*window_options(folder, options.window_ns), f"--threads={max(options.jobs - 1, 1)}"]
    biased = [f"--replicas={options.replicas}", "--plumed", str(HERE / "plumed.dat")]
    runs = [("metadynamics", 2, options.metadynamics_ns, biased), ("umbrella", 1, options.window_ns, windows)]
    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(lambda run: simulate(program, folder, *run), runs))

    umbrella = umbrella_profile([folder / f"umbrella.r{n:03}.pull.dat" for n in range(len(TARGETS))])
    metadynamics = metadynamics_profile([folder / f"HILLS.{n}" for n in range(options.replicas)])
    umbrella, metadynamics = umbrella - umbrella.min(), metadynamics - umbrella.min()  # both are normalised
    table = np.column_stack([FINE.reshape(-1, MERGED).mean(axis=1), umbrella, metadynamics])
    np.savetxt(options.folder / "free-energy.csv", table, "%.3f", ",", header="phi,umbrella,metadynamics", comments="")
    if importlib.util.find_spec("matplotlib"):
        plot(table, options.folder / "free-energy.png")
    largest = np.abs(metadynamics - umbrella)[np.minimum(umbrella, metadynamics) < CEILING].max()
    print(f"Below {CEILING} kJ/mol the two differ by at most {largest:.2f} kJ/mol")
    return 0 if largest <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
