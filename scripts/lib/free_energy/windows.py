"""The free energy along a set of windows, each of which samples one state."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from alchemlyb.estimators import MBAR
from pymbar.timeseries import subsample_correlated_data

from lib.free_energy.files import Array, Lambdas, Window
from lib.free_energy.statistics import (
    Bennett,
    Estimate,
    Leg,
    bennett,
    equilibrated_start,
    inefficiency,
    reduced,
    thermal_energy,
)

# Rows at the spacing of independent samples lack some of what the run has learnt, and would scatter more than their
# error says. So they give only the error, and the value comes from rows that are this many times as dense.
DENSITY = 4
FEWEST_ROWS = 4
FEW_SAMPLES = 50
CONVERGENCE_POINTS = 10
# Two estimates disagree if they are further apart than both of these.
DISAGREEING_ERRORS, DISAGREEING_ENERGY = 3, 0.5  # the second in kJ/mol


@dataclass(frozen=True)
class Samples:
    """Equilibrated rows of a window."""

    window: Window
    begin: float  # ps
    inefficiency: float
    # ΔH/kT by row and sampled state; NaN where the file has none.
    dense: Array
    independent: Array
    dhdl: Array | None  # kJ/mol, by row and component


@dataclass(frozen=True)
class WindowLeg(Leg):
    samples: list[Samples]
    profile: list[Estimate]  # G of each sampled state less G of the first
    pairs: list[Bennett]  # of neighbours, in kT
    overlap_matrix: Array
    bar: Estimate
    ti: Estimate | None
    # BAR from the first and from the last tenth, two tenths and so on of each window's samples.
    from_start: list[Estimate]
    from_end: list[Estimate]


def check_alike(windows: list[Window]) -> None:
    for one, other in pairwise(windows):
        if one.state == other.state:
            raise ValueError(
                f"{one.path} and {other.path} are both of state {one.state}; for two legs, put each pattern in quotes"
            )
        for name in ("temperature", "components", "restraint_correction"):
            if (first := getattr(one, name)) != (second := getattr(other, name)):
                what = name.replace("_", " ")
                raise ValueError(f"{one.path} and {other.path} differ in the {what}: {first} and {second}")


def first_targets(windows: list[Window]) -> list[int]:
    """The state that each file's first ΔH leads to. Files do not say so, but all reach as far as that of state 0."""
    if windows[0].state != 0:
        raise ValueError(f"the file of state 0 is missing; the first is {windows[0].path}")
    firsts = [max(window.state - len(windows[0].targets) + 1, 0) for window in windows]
    schedule: dict[int, Lambdas] = {}
    for window, first in zip(windows, firsts, strict=True):
        for state, lambdas in [(window.state, window.lambdas), *enumerate(window.targets, first)]:
            if schedule.setdefault(state, lambdas) != lambdas:
                raise ValueError(f"{window.path} has other lambdas for state {state} than the files before it")
    if max(schedule) != windows[-1].state:
        raise ValueError(f"the file of state {max(schedule)} is missing; the last is {windows[-1].path}")
    return firsts


def equilibrated_samples(window: Window, first_target: int, states: list[int], begin: float | None) -> Samples:
    """Without a time to `begin` at, it finds one."""
    energies = np.full((len(window.time), len(states)), np.nan)
    for place, state in enumerate(states):
        if 0 <= state - first_target < len(window.targets):
            energies[:, place] = reduced(window.delta_h[:, state - first_target], window.temperature)
    own = states.index(window.state)
    neighbours = max(own - 1, 0), min(own + 1, len(states) - 1)
    start = 0 if begin is None else int(np.searchsorted(window.time, begin))
    if len(window.time) - start < FEWEST_ROWS:
        raise ValueError(
            f"{window.path} has fewer than {FEWEST_ROWS} rows" + (f" from {begin:g} ps on" if begin else "")
        )
    for place in (own, *neighbours):
        if np.isnan(energies[0, place]):
            raise ValueError(f"{window.path} has no ΔH to state {states[place]}; the file of a state is missing")

    series = energies[:, neighbours[1]] - energies[:, neighbours[0]]
    if begin is None:
        start = equilibrated_start(series)
    stride = inefficiency(series[start:])
    dense, independent = (
        energies[start:][subsample_correlated_data(series[start:], g=max(step, 1))]
        for step in (stride / DENSITY, stride)
    )
    dhdl = None if window.dhdl is None else window.dhdl[start:]
    return Samples(window, float(window.time[start]), stride, dense, independent, dhdl)


def neighbour_pairs(energies: list[Array]) -> list[Bennett]:
    return [
        bennett(lower[:, k + 1] - lower[:, k], upper[:, k] - upper[:, k + 1])
        for k, (lower, upper) in enumerate(pairwise(energies))
    ]


def chained(pairs: list[Bennett]) -> Estimate:
    """Two pairs in a row use the samples of the state between them, so their errors are correlated."""
    variance = sum(pair.estimate.error**2 for pair in pairs)
    variance += 2 * sum(float(lower.reverse_influence @ upper.forward_influence) for lower, upper in pairwise(pairs))
    return Estimate(sum(pair.estimate.value for pair in pairs), math.sqrt(max(variance, 0)))


def mbar(energies: list[Array], guess: list[Estimate]) -> tuple[list[Estimate], Array]:
    """The profile in kT, and the overlap matrix. States go by number, since alchemlyb would sort them by λ."""
    states = np.repeat(np.arange(len(energies)), list(map(len, energies)))
    index = pd.MultiIndex.from_arrays([np.arange(len(states)), states], names=["time", "state"])
    fit = MBAR(initial_f_k=np.array([each.value for each in guess])).fit(pd.DataFrame(np.vstack(energies), index))
    return list(map(Estimate, fit.delta_f_.iloc[0], fit.d_delta_f_.iloc[0])), np.asarray(fit.overlap_matrix)


def neighbour_overlaps(pairs: list[Bennett]) -> Array:
    overlaps = [pair.overlap for pair in pairs]
    matrix = np.full((len(pairs) + 1,) * 2, np.nan)
    np.fill_diagonal(matrix[1:], overlaps)
    np.fill_diagonal(matrix[:, 1:], overlaps)
    return matrix


def integrate(samples: list[Samples]) -> Estimate | None:
    """Thermodynamic integration by the trapezoidal rule, along the states in their order, in kJ/mol."""
    path = np.pad([each.window.lambdas for each in samples], ((1, 1), (0, 0)), mode="edge")
    value = variance = 0.0
    for each, widths in zip(samples, (path[2:] - path[:-2]) / 2, strict=True):
        if each.dhdl is None:
            return None
        shares = each.dhdl[:, widths != 0] @ widths[widths != 0]
        value += float(shares.mean())
        variance += float(shares.var(ddof=1)) / len(each.independent)
    return Estimate(value, math.sqrt(variance)) if math.isfinite(value + variance) else None


def with_errors(dense: list[Estimate], independent: list[Estimate], kt: float) -> list[Estimate]:
    """The values of the first with the errors of the second, in kJ/mol."""
    return [Estimate(one.value, other.error).times(kt) for one, other in zip(dense, independent, strict=True)]


def convergence(energies: list[Array], direction: int) -> list[Estimate]:
    """From the start if `direction` is 1, and from the end if it is -1."""
    shares = [point / CONVERGENCE_POINTS for point in range(1, CONVERGENCE_POINTS + 1)]
    parts = ([rows[::direction][: math.ceil(share * len(rows))] for rows in energies] for share in shares)
    return [chained(neighbour_pairs(part)) for part in parts]


def bar_profile(pairs: list[Bennett]) -> list[Estimate]:
    return [chained(pairs[:count]) for count in range(len(pairs) + 1)]


def disagree(one: Estimate, other: Estimate) -> bool:
    gap = one.less(other)
    return abs(gap.value) > max(DISAGREEING_ERRORS * gap.error, DISAGREEING_ENERGY)


def sampling_warnings(samples: list[Samples], pairs: list[Bennett]) -> list[str]:
    states, warnings = [each.window.state for each in samples], []
    poor = [
        f"{lower} and {upper} ({pair.overlap:.3f})"
        for (lower, upper), pair in zip(pairwise(states), pairs, strict=True)
        if pair.poor
    ]
    if poor:
        warnings.append(
            f"the overlap is too poor to trust the result or its error, between states {', '.join(poor)}; "
            "put states in between, or run longer"
        )
    if gaps := [f"{lower} and {upper}" for lower, upper in pairwise(states) if upper > lower + 1]:
        warnings.append(f"files are missing between states {', '.join(gaps)}")
    if few := [str(each.window.state) for each in samples if len(each.independent) < FEW_SAMPLES]:
        warnings.append(f"fewer than {FEW_SAMPLES} independent samples are left of states {', '.join(few)}; run longer")
    return warnings


def analyse_windows(name: str, windows: list[Window], begin: float | None) -> WindowLeg:
    windows = sorted(windows, key=lambda window: window.state)
    check_alike(windows)
    states, kt = [window.state for window in windows], thermal_energy(windows[0].temperature)
    samples = [
        equilibrated_samples(window, first, states, begin)
        for window, first in zip(windows, first_targets(windows), strict=True)
    ]
    dense, independent = [each.dense for each in samples], [each.independent for each in samples]
    pairs = neighbour_pairs(independent)
    values, errors = bar_profile(neighbour_pairs(dense)), bar_profile(pairs)
    method, matrix = "BAR", neighbour_overlaps(pairs)
    # Across a gap that no sample bridges, MBAR has no solution, and yet reports a small error.
    if not any(np.isnan(rows).any() for rows in dense) and min(pair.shared_samples for pair in pairs) > 0.1:
        method, (values, _), (errors, matrix) = "MBAR", mbar(dense, values), mbar(independent, errors)

    profile, ti = with_errors(values, errors, kt), integrate(samples)
    result = profile[-1]
    from_start, from_end = (with_errors(convergence(dense, way), convergence(independent, way), kt) for way in (1, -1))
    warnings = sampling_warnings(samples, pairs)
    early, late = from_start[CONVERGENCE_POINTS // 2 - 1], from_end[CONVERGENCE_POINTS // 2 - 1]
    if disagree(early, late):
        warnings.append(f"the run's halves disagree, with {early.value:.2f} and {late.value:.2f} kJ/mol; run longer")
    if ti and disagree(ti, result):
        warnings.append(f"TI disagrees with {method}, as it does where the states are too few to follow dH/dλ")
    return WindowLeg(
        name=name,
        temperature=windows[0].temperature,
        method=method,
        simulated=result,
        restraint_correction=windows[0].restraint_correction,
        poor_overlap=any(pair.poor for pair in pairs),
        warnings=warnings,
        samples=samples,
        profile=profile,
        pairs=pairs,
        overlap_matrix=matrix,
        bar=from_start[-1],
        ti=ti,
        from_start=from_start,
        from_end=from_end,
    )
