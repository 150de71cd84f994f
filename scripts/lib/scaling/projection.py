"""Shows a projection of strong scaling as Markdown tables and a chart."""

from pathlib import Path

from lib.scaling.counts import Counts
from lib.scaling.model import Projection, Record

LIMITS = ("kernels", "mesh", "halo", "host")


def table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---:"] * len(header), *rows])


def efficiency(system: Record, point: Projection) -> float:
    return system["us_per_step"] / (point.ranks * point.step)


def limit_cells(point: Projection) -> list[str]:
    greatest = max(point.limits.values())
    times = [point.limits.get(name) for name in LIMITS]
    cells = ["" if time is None else f"**{time:.0f}**" if time == greatest else f"{time:.0f}" for time in times]
    return [*cells, f"{point.rebuild:.0f}"]


def time_table(system: Record, points: list[Projection]) -> str:
    def row(point: Projection) -> list[str]:
        return [
            str(point.ranks),
            f"{system['ns_per_day'] * system['us_per_step'] / point.step:.0f}",
            f"{efficiency(system, point):.0%}",
            f"{point.step:.0f}",
            *limit_cells(point),
        ]

    return table(["GPUs", "ns/day", "Efficiency", "Step", *map(str.title, LIMITS), "Rebuild"], list(map(row, points)))


def count_table(points: list[Projection]) -> str:
    def row(point: Projection, name: str, counts: Counts) -> list[str]:
        network_bytes = sum(each.network_bytes for each in counts.rounds)
        figures = [len(counts.rounds), sum(each.messages for each in counts.rounds), counts.bytes / 1e3]
        figures += [network_bytes / 1e3, counts.launches + counts.transport_launches, counts.waits]
        figures += [counts.collectives + counts.exchanges]
        return [str(point.ranks), f"{point.imbalance:.1%}", name, *(f"{figure:.0f}" for figure in figures)]

    rows = [
        row(point, event.title(), Counts.total(phases.values()))
        for point in points
        for event, phases in (point.counts or {}).items()
        if phases
    ]
    header = ["Ranks", "Imbalance", "Of a", "Rounds", "Messages", "kB", "By network", "Launches", "Waits"]
    return table([*header, "Host rounds"], rows)


def study_table(studied: list[tuple[Record, Projection, Projection, float]]) -> str:
    """Each entry has a system, its time on one part, its projection for all parts, and the time that they took."""
    rows = [
        [
            f"{system['atoms']:,}",
            f"{lone.step:.0f}",
            f"{taken:.0f}",
            f"{lone.step / (point.ranks * taken):.0%}",
            f"{point.step:.0f}",
            f"{point.step / taken - 1:+.0%}",
            *limit_cells(point),
        ]
        for system, lone, point, taken in studied
    ]
    header = ["Atoms", "One part", "All parts", "Efficiency", "Predicted", "Error", *map(str.title, LIMITS), "Rebuild"]
    return table(header, rows)


def draw(device: str, studies: list[tuple[Record, list[Projection]]], file: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.2 * (len(studies) + 1), 3.8), layout="constrained")
    figure.suptitle(f"Projected strong scaling, from the times of one {device}")
    overview, *details = figure.subplots(1, len(studies) + 1)
    for axes, (system, points) in zip(details, studies, strict=True):
        name, ranks, shared = f"{system['atoms']:,} atoms", [point.ranks for point in points], points[1:]
        overview.plot(ranks, [100 * efficiency(system, point) for point in points], "o--", label=name)
        axes.plot(ranks, [system["us_per_step"] / count for count in ranks], color="lightgrey", label="ideal")
        axes.plot(ranks, [point.step for point in points], "ko--", label="step")
        for limit in LIMITS:
            axes.plot(ranks[1:], [point.limits[limit] for point in shared], ".:", label=limit)
        axes.plot(ranks[1:], [point.rebuild for point in shared], ".:", label="rebuild")
        axes.set(title=name, ylabel="µs per step", yscale="log")
    overview.set(title="Efficiency", ylabel="%", ylim=(0, 105))
    for axes in (overview, *details):
        ticks = sorted({int(count) for line in axes.get_lines() for count in line.get_xdata()})
        axes.set_xscale("log", base=2)
        axes.set_xticks(ticks, map(str, ticks))
        axes.set_xlabel("GPUs")
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small", frameon=False, ncols=1 if axes is overview else 2)
    figure.savefig(file, dpi=90)
