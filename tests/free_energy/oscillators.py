"""Files of an alchemical run whose free energy is known: harmonic oscillators, one for each of two lambdas.

Each has the energy k(λ) x²/2 + λ OFFSET, where k goes linearly from 1 to STIFFNESS, so G = kT ln(k)/2 + λ OFFSET.
"""

import numpy as np
from scipy.signal import lfilter

TEMPERATURE = 310.0
KT = 8.314462618e-3 * TEMPERATURE
STIFFNESS = np.array([3.0, 5.0])
OFFSET = np.array([20.0, -7.0])
STEPS = np.linspace(0, 1, 4)
SCHEDULE = np.array([(coul, 0) for coul in STEPS] + [(1, vdw) for vdw in STEPS[1:]]).round(4)


def stiffness(lambdas):
    return 1 + lambdas * (STIFFNESS - 1)


def free_energy(lambdas):
    return (KT / 2 * np.log(stiffness(lambdas)) + lambdas * OFFSET).sum(axis=-1)


def slope(lambdas):
    return KT / 2 * (STIFFNESS - 1) / stiffness(lambdas) + OFFSET


EXACT = float(free_energy(SCHEDULE[-1]))


def sample(random, lambdas, rows, memory=0.0):
    """dH/dλ by row and component. `memory` is the correlation of the positions in one row and the next."""
    noise = random.normal(size=(rows, 2))
    noise[1:] *= np.sqrt(1 - memory**2)
    squares = lfilter([1], [1, -memory], noise, axis=0) ** 2 * KT / stiffness(lambdas)
    return (STIFFNESS - 1) * squares / 2 + OFFSET


def xvg(state, dhdl, schedule=SCHEDULE, neighbours=None, extra_columns=True, edit=None):
    """The text of a window's file, with a row each picosecond. `edit` may change ΔH in place."""

    def vector(lambdas):
        return "({:.4f}, {:.4f})".format(*lambdas)

    own = schedule[state]
    targets = schedule[max(state - neighbours, 0) : state + neighbours + 1] if neighbours else schedule
    delta_h = dhdl @ (targets - own).T
    if edit:
        edit(delta_h)
    columns = [(rf"dH/d\xl\f{{}} {name}-lambda = {own[n]:.4f}", dhdl[:, n]) for n, name in enumerate(("coul", "vdw"))]
    columns += [(rf"\xD\f{{}}H \xl\f{{}} to {vector(target)}", delta_h[:, n]) for n, target in enumerate(targets)]
    if extra_columns:
        columns = [("Potential Energy (kJ/mol)", dhdl[:, 0] - 2e4), *columns, ("pV (kJ/mol)", 1 + dhdl[:, 1] / 100)]
    lines = [
        '@    xaxis  label "Time (ps)"',
        rf'@ subtitle "T = {TEMPERATURE:g} (K) \xl\f{{}} state {state}: (coul-lambda, vdw-lambda) = {vector(own)}"',
        *(f'@ s{n} legend "{legend}"' for n, (legend, _) in enumerate(columns)),
    ]
    form = "%.4f" + " %#.8g" * len(columns)
    lines += [form % (time, *row) for time, row in enumerate(np.transpose([values for _, values in columns]))]
    return "\n".join(lines) + "\n"


def work_csv(random, delta_g, dissipation, count, states):
    """Gaussian work obeys Crooks's theorem if its variance is 2 kT times the mean dissipation."""
    work = random.normal(delta_g + dissipation, np.sqrt(2 * KT * dissipation), count)
    rows = [f"{replica},{states[0]},{states[1]},{TEMPERATURE:g},{value:.6f}\n" for replica, value in enumerate(work)]
    return "replica,from_state,to_state,temperature,work\n" + "".join(rows)
