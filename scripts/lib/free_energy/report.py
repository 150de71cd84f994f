"""The result of one leg or of two, as text and as JSON."""

from collections.abc import Sequence
from typing import Any

from lib.free_energy.statistics import Estimate, Leg
from lib.free_energy.switching import SwitchingLeg
from lib.free_energy.windows import WindowLeg


def energy_text(estimate: Estimate) -> str:
    return f"{estimate.value:.2f} ± {estimate.error:.2f} kJ/mol"


def combined(legs: Sequence[Leg]) -> Estimate:
    """The one leg, or the first less the second."""
    if len(legs) == 1:
        return legs[0].total
    first, second = legs
    if first.temperature != second.temperature:
        raise ValueError(f"{first.name} is at {first.temperature:g} K, but {second.name} at {second.temperature:g} K")
    return first.total.less(second.total)


def binding_free_energy(legs: Sequence[Leg]) -> Estimate | None:
    """If just one of two legs has restraints, that is the complex, and the other is the ligand in water."""
    restrained = [leg.restraint_correction is not None for leg in legs]
    if len(legs) == 1 or restrained[0] == restrained[1]:
        return None
    return combined(legs).times(-1 if restrained[0] else 1)


def window_lines(leg: WindowLeg) -> list[str]:
    lines = [
        f"{leg.name}: {len(leg.samples)} states at {leg.temperature:g} K",
        f"{'state':>5}{'rows':>9}{'from ps':>10}{'samples':>9}{'G (kJ/mol)':>12}{'error':>8}{'overlap':>9}  "
        + ", ".join(leg.samples[0].window.components),
    ]
    overlaps = [*(f"{pair.overlap:.3f}" for pair in leg.pairs), ""]
    for each, energy, overlap in zip(leg.samples, leg.profile, overlaps, strict=True):
        lines.append(
            f"{each.window.state:5}{len(each.window.time):9}{each.begin:10g}{len(each.independent):9}"
            f"{energy.value:12.2f}{energy.error:8.2f}{overlap:>9}  " + ", ".join(f"{x:g}" for x in each.window.lambdas)
        )
    estimates = {leg.method: leg.simulated, "BAR": leg.bar, "TI": leg.ti}
    return lines + [f"{method:<5}{energy_text(estimate)}" for method, estimate in estimates.items() if estimate]


def switching_lines(leg: SwitchingLeg) -> list[str]:
    lines = [f"{leg.name}: switches at {leg.temperature:g} K"]
    for each in (leg.forward, leg.reverse):
        lines.append(
            f"{len(each.work)} from state {each.states[0]} to {each.states[1]}, with a mean work of "
            f"{each.work.mean():.2f} kJ/mol and a spread of {each.work.std(ddof=1):.2f}"
        )
    return [*lines, f"Overlap {leg.overlap:.3f}", f"BAR  {energy_text(leg.simulated)}"]


def summary(legs: Sequence[WindowLeg | SwitchingLeg]) -> list[str]:
    lines = []
    for leg in legs:
        lines += window_lines(leg) if isinstance(leg, WindowLeg) else switching_lines(leg)
        if leg.restraint_correction is not None:
            lines.append(
                f"Restraint correction: {leg.restraint_correction:.2f} kJ/mol, to free the decoupled ligand into the "
                "standard volume. ΔG includes it"
            )
        lines += [f"ΔG = {energy_text(leg.total)}, the last state less the first"]
        lines += [*(f"Warning: {warning}" for warning in leg.warnings), ""]
    if len(legs) == 2:
        lines.append(f"ΔΔG = {energy_text(combined(legs))}, the first leg less the second")
    if binding := binding_free_energy(legs):
        lines.append(
            f"Standard binding free energy = {energy_text(binding)}. The complex's leg less the water's is minus this"
        )
    if any(leg.poor_overlap for leg in legs):
        lines.append("Do not trust this result: the overlap is too poor")
    return lines


def estimate_json(estimate: Estimate) -> dict[str, float]:
    return {"delta_g": estimate.value, "error": estimate.error}


def leg_json(leg: WindowLeg | SwitchingLeg) -> dict[str, Any]:
    common = estimate_json(leg.total) | {
        "name": leg.name,
        "method": leg.method,
        "restraint_correction": leg.restraint_correction or 0.0,
    }
    if isinstance(leg, SwitchingLeg):
        counts = [len(leg.forward.work), len(leg.reverse.work)]
        return common | {"overlap": [leg.overlap], "switches": counts, "inefficiency": leg.inefficiency}
    states = [
        {
            "state": each.window.state,
            "lambdas": dict(zip(each.window.components, each.window.lambdas, strict=True)),
            "rows": len(each.window.time),
            "begin": each.begin,
            "inefficiency": each.inefficiency,
            "samples": len(each.independent),
            **estimate_json(energy),
        }
        for each, energy in zip(leg.samples, leg.profile, strict=True)
    ]
    checks = {"bar": estimate_json(leg.bar), "ti": estimate_json(leg.ti) if leg.ti else None}
    return common | checks | {"overlap": [pair.overlap for pair in leg.pairs], "states": states}


def as_json(legs: Sequence[WindowLeg | SwitchingLeg]) -> dict[str, Any]:
    corrections = [leg.restraint_correction or 0.0 for leg in legs]
    binding = binding_free_energy(legs)
    return estimate_json(combined(legs)) | {
        "restraint_correction": corrections[0] - sum(corrections[1:]),
        "binding_free_energy": binding.value if binding else None,
        "temperature": legs[0].temperature,
        "poor_overlap": any(leg.poor_overlap for leg in legs),
        "warnings": [f"{leg.name}: {warning}" for leg in legs for warning in leg.warnings],
        "legs": list(map(leg_json, legs)),
    }
