"""A page with a row of plots for each leg."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from lib.free_energy.report import energy_text
from lib.free_energy.statistics import Estimate
from lib.free_energy.switching import SwitchingLeg
from lib.free_energy.windows import WindowLeg

MOST_LABELLED_STATES = 12  # whose overlaps fit in the matrix as numbers


def plot_overlap(axes: Axes, leg: WindowLeg) -> None:
    matrix, states = leg.overlap_matrix, [each.window.state for each in leg.samples]
    largest = max(np.nanmax(matrix), 0.1)
    axes.figure.colorbar(axes.imshow(matrix, "Blues", vmin=0, vmax=largest), shrink=0.8)
    if len(states) <= MOST_LABELLED_STATES:
        for row, column in np.argwhere(matrix >= 0.005):
            colour = "white" if matrix[row, column] > 0.6 * largest else "black"
            label = f"{matrix[row, column]:.2f}".removeprefix("0")
            axes.text(column, row, label, color=colour, fontsize=7, ha="center", va="center")
    poor = np.flatnonzero([pair.poor for pair in leg.pairs])
    axes.scatter(np.r_[poor, poor + 1], np.r_[poor + 1, poor], color="C3", marker="x")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
        axis.set_major_formatter(FuncFormatter(lambda x, _: str(states[int(x)]) if 0 <= x < len(states) else ""))
    axes.set(
        title="Overlap matrix" if leg.method == "MBAR" else "Overlap of neighbours", xlabel="State", ylabel="State"
    )


def plot_band(axes: Axes, estimate: Estimate) -> None:
    axes.axhspan(estimate.value - estimate.error, estimate.value + estimate.error, color="grey", alpha=0.25, lw=0)


def plot_convergence(axes: Axes, leg: WindowLeg) -> None:
    plot_band(axes, leg.bar)
    for label, estimates in (("From the start", leg.from_start), ("From the end", leg.from_end)):
        shares = np.arange(1, len(estimates) + 1) / len(estimates)
        axes.errorbar(shares, *np.transpose(estimates), marker="o", markersize=4, capsize=2, label=label)
    axes.set(title="Convergence of BAR", xlabel="Share of the samples", ylabel="kJ/mol")
    axes.legend()


def plot_slopes(axes: Axes, leg: WindowLeg) -> None:
    """Each component is drawn over the states between which its λ changes."""
    states = [each.window.state for each in leg.samples]
    means = np.array([each.dhdl.mean(axis=0) for each in leg.samples if each.dhdl is not None])
    errors = np.array([each.dhdl.std(axis=0) for each in leg.samples if each.dhdl is not None])
    errors /= np.sqrt([[len(each.independent)] for each in leg.samples])
    changes = np.pad(np.diff([each.window.lambdas for each in leg.samples], axis=0) != 0, ((1, 1), (0, 0)))
    for column, name in enumerate(leg.samples[0].window.components):
        if (shown := changes[1:, column] | changes[:-1, column]).any():
            curve = (np.where(shown, values[:, column], np.nan) for values in (means, errors))
            axes.errorbar(states, *curve, marker="o", markersize=4, label=name.replace("$", ""))
    axes.axhline(0, color="grey", linewidth=0.5)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(title="Mean dH/dλ", xlabel="State", ylabel="kJ/mol")
    if changes.any():
        axes.legend()


def plot_work(spread: Axes, in_order: Axes, leg: SwitchingLeg) -> None:
    """The forward work and minus the reverse work have distributions that cross at the free energy."""
    works = {"Forward": leg.forward.work, "Minus reverse": -leg.reverse.work}
    # A switch that ran into an atom would squeeze all others into one bin.
    low, high = np.percentile(np.concatenate(list(works.values())), [10, 90])
    margin = max(high - low, 1e-3)
    for label, work in works.items():
        shown = np.flatnonzero((work > low - margin) & (work < high + margin))
        legend = label + (f" ({len(work) - len(shown)} off the scale)" if len(shown) < len(work) else "")
        bins = np.linspace(low - margin, high + margin, int(np.clip(5 * np.sqrt(len(leg.forward.work)), 20, 120)))
        spread.hist(work[shown], bins.tolist(), alpha=0.5, label=legend)
        in_order.plot(shown, work[shown], ".")
    spread.axvline(leg.simulated.value, color="black", linestyle="--", label="BAR")
    spread.set(title="Distributions of the work", xlabel="kJ/mol", ylabel="Switches")
    spread.legend()
    in_order.axhline(leg.simulated.value, color="black", linestyle="--")
    in_order.set(title="Work in the order of the replicas", xlabel="Switch", ylabel="kJ/mol")


def draw(legs: Sequence[WindowLeg | SwitchingLeg], page: Path) -> None:
    figure = Figure(figsize=(13, 4.2 * len(legs)), layout="constrained")
    for row, leg in zip(figure.subfigures(len(legs), squeeze=False).flat, legs, strict=True):
        verdict = ", not to be trusted" if leg.poor_overlap else ""
        row.suptitle(f"{leg.name}: {energy_text(leg.total)}{verdict}", parse_math=False, fontweight="bold")
        if isinstance(leg, SwitchingLeg):
            spread, in_order = row.subplots(1, 2)
            plot_work(spread, in_order, leg)
            continue
        panels = row.subplots(1, 3 if leg.ti else 2)
        plot_overlap(panels[0], leg)
        plot_convergence(panels[1], leg)
        if leg.ti:
            plot_slopes(panels[2], leg)
    figure.savefig(page, dpi=120)
