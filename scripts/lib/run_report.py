"""Statistics and a page of plots from a run's CSV file."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

Column = NDArray[np.float64]
Table = dict[str, Column]

UNITS = {
    "potential": "kJ/mol",
    "kinetic": "kJ/mol",
    "total": "kJ/mol",
    "temperature": "K",
    "pressure": "bar",
    "density": "g/cm³",
}
# Only some tables have these.
EDGES = ("cell_a", "cell_b", "cell_c")
MORE_UNITS = {"restraint": "kJ/mol"} | dict.fromkeys(EDGES, "nm")
ALL_UNITS = UNITS | MORE_UNITS
BLOCKS = 5  # for the error of a mean
MOST_POINTS = 4000  # that a curve is drawn with
SMOOTH_POINTS = 50


def read_table(path: Path, begin: float) -> Table:
    """Passes over a last row that is still being written."""
    lines = [line for line in path.read_text(encoding="utf-8-sig").splitlines(keepends=True) if line.strip()]
    names = lines[0].strip().split(",") if lines else []
    if missing := [name for name in ("time", *UNITS) if name not in names]:
        raise ValueError(f"{path} is not the CSV file of a run: it has no column {missing[0]}")
    if lines[-1].count(",") < len(names) - 1 or lines[-1].endswith((",", "-", "e")):
        lines.pop()
    try:
        rows = np.loadtxt(lines[1:], delimiter=",", ndmin=2) if lines[1:] else np.empty((0, len(names)))
        rows = rows[rows[:, names.index("time")] >= begin]
        table = dict(zip(names, rows.T, strict=True))
    except (ValueError, IndexError) as error:
        raise ValueError(f"{path} is damaged: {error}") from error
    if len(rows) < 2:
        raise ValueError(f"{path} has fewer than two rows from {begin:g} ps on")
    if not table["density"].any():  # some axis is not periodic
        del table["pressure"], table["density"]
    return {name: values for name, values in table.items() if name not in EDGES or values.any()}


def conserves_energy(log: Path) -> bool:
    """Whether the run's log shows that nothing gives it energy or takes any: no thermostat and no electric field."""
    lines = log.read_text(errors="replace").splitlines() if log.exists() else []
    start = max((n for n, line in enumerate(lines) if line.startswith("Ensemble: ")), default=None)
    if start is None or lines[start] != "Ensemble: NVE":
        return False
    return not any(line.startswith("  electric-field = ") for line in lines[start:])


def block_means(values: Column, blocks: int) -> Column:
    return np.array([block.mean() for block in np.array_split(values, min(blocks, len(values)))])


def mean_text(table: Table, name: str) -> str:
    means = block_means(table[name], BLOCKS)
    error = means.std(ddof=1) / np.sqrt(len(means))
    decimals = int(np.clip(1 - np.floor(np.log10(error)), 0, 5)) if error > 0 else 5
    return f"{table[name].mean():.{decimals}f} ± {error:.{decimals}f} {ALL_UNITS[name]}"


def drift_line(table: Table) -> tuple[float, Column]:
    """The total energy's least-squares slope per ns, and that line."""
    time, total = table["time"] - table["time"].mean(), table["total"]
    slope = float(time @ (total - total.mean()) / (time @ time))
    return 1000 * slope, total.mean() + slope * time


def summary(table: Table, with_drift: bool) -> list[str]:
    lines = [
        f"{len(table['time'])} rows from {table['time'][0]:g} to {table['time'][-1]:g} ps",
        *(f"{column:<12} {mean_text(table, column)}" for column in ALL_UNITS if column in table),
    ]
    if with_drift:
        lines.append(f"{'drift':<12} {drift_line(table)[0]:.4g} kJ/mol/ns in the total energy")
    return lines


def plot(axes: Axes, time: Column, values: Column) -> None:
    """The rows, or the range of neighbouring rows if there are many, under block means."""
    if len(time) < 4 * SMOOTH_POINTS:
        axes.plot(time, values, color="C0", linewidth=1)
        return
    if len(time) <= MOST_POINTS:
        axes.plot(time, values, color="C0", linewidth=0.5, alpha=0.4)
    else:
        starts = np.linspace(0, len(time), MOST_POINTS // 4, endpoint=False).astype(int)
        low, high = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
        axes.fill_between(time[starts], low, high, color="C0", linewidth=0, alpha=0.3)
    axes.plot(block_means(time, SMOOTH_POINTS), block_means(values, SMOOTH_POINTS), color="C0")


def plot_edges(axes: Axes, time: Column, table: Table, edges: list[str]) -> None:
    for name, style in zip(edges, ("-", "--", ":"), strict=False):
        curve = (block_means(values, MOST_POINTS // 4) for values in (time, table[name]))
        axes.plot(*curve, linestyle=style, label=f"{name[-1]}: {mean_text(table, name)}")
    axes.set(title="Edges of the cell", ylabel="nm")
    axes.legend()


def plot_drift(axes: Axes, time: Column, table: Table) -> None:
    slope, line = drift_line(table)
    plot(axes, time, table["total"] - table["total"][0])
    axes.plot(time, line - table["total"][0], color="C1", linestyle="--")
    axes.set(title=f"Drift of the total energy: {slope:.4g} kJ/mol/ns", ylabel="kJ/mol from the first row")


def draw(table: Table, title: str, page: Path, with_drift: bool) -> None:
    time, unit = (table["time"] / 1000, "ns") if table["time"][-1] > 2000 else (table["time"], "ps")
    names = [name for name in ALL_UNITS if name in table and name not in ("total", *EDGES)]
    edges = [name for name in EDGES if name in table]
    count = len(names) + bool(edges) + with_drift
    rows = (count + 1) // 2
    figure = Figure(figsize=(11, 2.6 * rows + 0.5), layout="constrained")
    figure.suptitle(title, parse_math=False, fontweight="bold")
    panels = [figure.add_subplot(rows, 2, number + 1) for number in range(count)]
    for axes, name in zip(panels, names, strict=False):
        plot(axes, time, table[name])
        label = name.capitalize() + (" energy" if ALL_UNITS[name] == "kJ/mol" else "")
        axes.set(title=f"{label}: {mean_text(table, name)}", ylabel=ALL_UNITS[name])
    if edges:
        plot_edges(panels[len(names)], time, table, edges)
    if with_drift:
        plot_drift(panels[-1], time, table)
    for axes in panels:
        axes.grid(alpha=0.25)
        axes.set_xlim(time[0], time[-1])
        axes.ticklabel_format(axis="y", useOffset=False)
    for axes in panels[-2:]:
        axes.set_xlabel(f"Time ({unit})")
    figure.savefig(page, dpi=120)
