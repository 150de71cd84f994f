"""Statistics and a page of plots for an ensemble of replicas."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lib.exchanges import Exchanges, read_exchanges, replica_prefix, replicas_with
from lib.run_report import SMOOTH_POINTS, Table, block_means, mean_text, read_table

LOW_ACCEPTANCE = 0.1  # a pair below this splits the ladder in two
MOST_ROWS, CLOSE_ROWS = 2000, 400  # of exchanges that are drawn for all walkers, and for two
COLOURS = colormaps["coolwarm"]


@dataclass(frozen=True)
class Ensemble:
    tables: dict[int, Table]  # by replica
    unread: list[str]  # why a replica has none
    exchanges: Exchanges | None


def is_ensemble(prefix: str) -> bool:
    return bool(replicas_with(prefix, "csv")) or Path(f"{prefix}.exchange.csv").exists()


def read_ensemble(prefix: str, begin: float) -> Ensemble:
    """One replica that has failed early does not keep the others from being reported."""
    tables, unread = {}, []
    for replica in replicas_with(prefix, "csv"):
        try:
            tables[replica] = read_table(Path(f"{replica_prefix(prefix, replica)}.csv"), begin)
        except ValueError as error:
            unread.append(str(error))
    exchanges = read_exchanges(prefix) if Path(f"{prefix}.exchange.csv").exists() else None
    if not tables and not exchanges:
        raise ValueError(unread[0])
    return Ensemble(tables, unread, exchanges)


def exchange_summary(exchanges: Exchanges) -> list[str]:
    acceptance, trips = exchanges.acceptance(), exchanges.round_trips()
    lines = [
        f"{len(exchanges.steps) - 1} attempts to exchange, up to step {exchanges.steps[-1]}",
        "Acceptance by pair: " + " ".join(f"{share:.3f}" for share in acceptance),
        f"Round trips by walker: {' '.join(map(str, trips))} ({sum(trips)} in all)",
    ]
    if low := [f"{pair} and {pair + 1}" for pair, share in enumerate(acceptance) if share < LOW_ACCEPTANCE]:
        lines.append(f"Under {LOW_ACCEPTANCE:.0%} are accepted between states {', '.join(low)}; put states in between")
    return lines


def summary(ensemble: Ensemble) -> list[str]:
    noun = "state" if ensemble.exchanges else "replica"
    lines = [f"{noun:<8}{'rows':>7}  {'potential':<28}{'temperature':<20}density"] if ensemble.tables else []
    for replica, table in ensemble.tables.items():
        potential, temperature = (mean_text(table, name) for name in ("potential", "temperature"))
        density = mean_text(table, "density") if "density" in table else "none"
        lines.append(f"{replica:<8}{len(table['time']):>7}  {potential:<28}{temperature:<20}{density}")
    lines += [f"Left out: {cause}" for cause in ensemble.unread]
    return lines + (exchange_summary(ensemble.exchanges) if ensemble.exchanges else [])


def draw_energies(in_time: Axes, spread: Axes, tables: dict[int, Table]) -> None:
    for replica, table in tables.items():
        colour, energy = COLOURS(replica / max(*tables, 1)), table["potential"]
        in_time.plot(block_means(table["time"], SMOOTH_POINTS), block_means(energy, SMOOTH_POINTS), color=colour)
        spread.hist(energy, bins=int(np.clip(np.sqrt(len(energy)), 5, 60)), density=True, histtype="step", color=colour)
    in_time.set(title="Potential energy, from the first (blue) to the last (red)", xlabel="Time (ps)", ylabel="kJ/mol")
    spread.set(title="Its distributions", xlabel="kJ/mol", yticks=[])
    spread.xaxis.set_major_locator(MaxNLocator(5))


def draw_exchanges(panels: dict[str, Axes], exchanges: Exchanges) -> None:
    acceptance, trips = exchanges.acceptance(), exchanges.round_trips()
    panels["acceptance"].bar(np.arange(len(acceptance)) + 0.5, acceptance)
    panels["acceptance"].axhline(LOW_ACCEPTANCE, color="grey", linestyle=":")
    panels["acceptance"].set(
        title="Acceptance between neighbours", xlabel="State", xlim=(0, len(acceptance)), ylim=(0, 1)
    )
    panels["trips"].bar(range(len(trips)), trips)
    panels["trips"].set(title=f"Round trips: {sum(trips)}", xlabel="Walker", ylim=(0, 1.05 * max(*trips, 1)))

    stride, last = -(-len(exchanges.steps) // MOST_ROWS), len(trips) - 1
    steps, states = exchanges.steps[::stride], exchanges.states()[::stride]
    for walker, colour in ((0, "C0"), (last, "C3")):
        path = exchanges.states()[-CLOSE_ROWS:, walker]
        panels["two"].step(exchanges.steps[-CLOSE_ROWS:], path, where="post", color=colour, linewidth=1)
    panels["two"].set(title=f"The latest paths of walkers 0 (blue) and {last} (red)", xlabel="Step", ylabel="State")
    extent = (0, max(int(steps[-1]), 1), -0.5, last + 0.5)
    image = panels["all"].imshow(
        states.T, COLOURS, aspect="auto", interpolation="nearest", origin="lower", extent=extent
    )
    panels["all"].set(title="The paths of all walkers", xlabel="Step", ylabel="Walker")
    panels["all"].figure.colorbar(image, label="State", ticks=MaxNLocator(integer=True), pad=0.01)
    for axis in (
        panels["acceptance"].xaxis,
        panels["trips"].xaxis,
        *(panels[n].yaxis for n in ("trips", "two", "all")),
    ):
        axis.set_major_locator(MaxNLocator(integer=True))


def draw(ensemble: Ensemble, title: str, page: Path) -> None:
    rows = [["in time", "spread"]] if ensemble.tables else []
    if ensemble.exchanges:
        rows += [["acceptance", "trips"], ["two", "two"], ["all", "all"]]
    figure = Figure(figsize=(11, 2.6 * len(rows) + 1), layout="constrained")
    figure.suptitle(title, parse_math=False, fontweight="bold")
    panels = figure.subplot_mosaic(rows)
    if ensemble.tables:
        draw_energies(panels["in time"], panels["spread"], ensemble.tables)
    if ensemble.exchanges:
        draw_exchanges(panels, ensemble.exchanges)
    figure.savefig(page, dpi=120)
