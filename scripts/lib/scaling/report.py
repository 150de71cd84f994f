"""Turns the JSON file of a scaling study into a table and a figure beside it."""

import csv
import json
import subprocess
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

# Where the set-up scripts install Matplotlib, which need not be the Python on the PATH.
SET_UP_PYTHONS = [Path(__file__).resolve().parents[3] / ".tools/conda/bin/python3", Path("/usr/bin/python3")]


@dataclass(frozen=True)
class Point:
    ranks: int
    atoms: int
    ns_per_day: float
    us_per_step: float
    efficiency: float  # atom-steps per second and rank, over that of the first point
    phases: dict[str, float]  # µs per step, on the rank that is slowest in each


@dataclass(frozen=True)
class Study:
    kind: str
    backend: str
    points: list[Point]

    @property
    def phases(self) -> list[str]:
        return list(dict.fromkeys(name for point in self.points for name in point.phases))


def read_study(results: Path) -> Study:
    def rate(bench: dict[str, Any]) -> float:
        return bench["atoms"] / bench["us_per_step"] / bench["ranks"]

    content = json.loads(results.read_text())
    first = content["points"][0]
    points = [
        Point(b["ranks"], b["atoms"], b["ns_per_day"], b["us_per_step"], rate(b) / rate(first), b["phases"])
        for b in content["points"]
    ]
    return Study(content["study"], first["backend"], points)


def write_table(study: Study, file: Path) -> None:
    with file.open("w", newline="") as output:
        table = csv.writer(output, lineterminator="\n")
        table.writerow(
            ["ranks", "atoms", "ns_per_day", "us_per_step", "efficiency", *(f"us_{n}" for n in study.phases)]
        )
        for p in study.points:
            figures = [p.ns_per_day, p.us_per_step, p.efficiency, *(p.phases.get(name, 0) for name in study.phases)]
            table.writerow([p.ranks, p.atoms, *(f"{figure:.6g}" for figure in figures)])


def draw(study: Study, file: Path) -> None:
    from matplotlib import colormaps, ticker
    from matplotlib.figure import Figure

    figure = Figure(figsize=(13, 4), layout="constrained")
    speed, efficiency, phases = figure.subplots(1, 3)
    points, first, strong = study.points, study.points[0], study.kind == "strong"
    ranks = [point.ranks for point in points]
    size = f"{first.atoms:,} atoms" if strong else f"{first.atoms // first.ranks:,} atoms per rank"
    figure.suptitle(f"{study.kind.capitalize()} scaling: {size}, {study.backend} back end")
    ideal_style: dict[str, Any] = {"color": "grey", "linestyle": "--", "label": "ideal"}

    speed.plot(ranks, [point.ns_per_day / point.efficiency for point in points], **ideal_style)
    speed.plot(ranks, [point.ns_per_day for point in points], "o-", label="measured")
    speed.set(title="Speed", ylabel="ns/day")
    speed.legend()
    if strong:
        speed.set_yscale("log")
        speed.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 1.5, 2, 3, 5, 7)))
        speed.yaxis.set_major_formatter("{x:g}")
    else:
        speed.set_ylim(0, 1.1 * speed.get_ylim()[1])

    percentages = [100 * point.efficiency for point in points]
    efficiency.axhline(100, **ideal_style)
    efficiency.plot(ranks, percentages, "o-")
    efficiency.set(title=f"Efficiency against {first.ranks} rank(s)", ylabel="%", ylim=(0, 1.1 * max(percentages)))

    for axes in (speed, efficiency):
        axes.set_xscale("log", base=2)
        axes.set_xticks(ranks, map(str, ranks))
        axes.minorticks_off()
        axes.set_xlabel("ranks")
        axes.grid(alpha=0.3)

    labels, tops = list(map(str, ranks)), [0.0] * len(points)
    for index, name in enumerate(study.phases):
        times = [point.phases.get(name, 0) for point in points]
        phases.bar(labels, times, bottom=tops, label=name, color=colormaps["tab20"](2 * index % 20 + index // 10 % 2))
        tops = [top + time for top, time in zip(tops, times, strict=True)]
    steps = [point.us_per_step for point in points]
    phases.plot(labels, steps, "kD", label="whole step")
    phases.set(title="Phases on the slowest rank, timed apart", xlabel="ranks", ylabel="µs per step")
    phases.set_ylim(0, 1.08 * max(tops + steps))
    phases.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    figure.savefig(file, dpi=120)


def report(results: Path) -> bool:
    """Returns whether it could draw the figure as well."""
    study, table, figure = read_study(results), results.with_suffix(".csv"), results.with_suffix(".png")
    write_table(study, table)
    print(f"{'ranks':>6} {'atoms':>12} {'ns/day':>10} {'us/step':>10} {'efficiency':>10}")
    for p in study.points:
        print(f"{p.ranks:6} {p.atoms:12,} {p.ns_per_day:10.2f} {p.us_per_step:10.1f} {p.efficiency:10.0%}")

    for python in filter(Path.exists, [Path(sys.executable), *SET_UP_PYTHONS]):
        if subprocess.run([python, __file__, results, figure], check=False).returncode == 0:
            print(f"Wrote {table} and {figure}")
            return True
    print(f"Wrote {table}. For the figure, install Matplotlib and run: scripts/scaling plot {results}")
    return False


if __name__ == "__main__":
    if not find_spec("matplotlib"):
        sys.exit(1)
    draw(read_study(Path(sys.argv[1])), Path(sys.argv[2]))
