"""Makes the HIPPO cases: PYTHONPATH=tests/data:tests/support python tests/data/hippo/make_hippo.py"""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import openmm
from hippo_models import FRAME_KINDS, Array, Model, cluster, ewald, make_water
from openmm import unit
from references import write_gzipped

HERE = Path(__file__).resolve().parent


class Reference:
    """OpenMM's Reference platform, which ignores chirality and so gets the moments already reflected."""

    def __init__(self, model: Model) -> None:
        sites, mirror = list(model.sites), np.diag([1, -1, 1])
        for atom, (kind, *others) in enumerate(model.frames):
            arms = model.positions[others] - model.positions[atom]
            if kind == make_water.Z_THEN_X and len(others) == 3 and np.linalg.det(arms) > 0:
                site = sites[atom]
                sites[atom] = replace(site, dipole=mirror @ site.dipole, quadrupole=mirror @ site.quadrupole @ mirror)
        system = openmm.XmlSerializer.deserialize(make_water.system_xml(replace(model, sites=sites)))
        for group, force in enumerate(system.getForces()):
            force.setForceGroup(group)
        self.hippo = system.getForce(2)
        self.context = openmm.Context(system, openmm.VerletIntegrator(1), openmm.Platform.getPlatformByName("Reference"))

    def energy(self, positions: Array, group: int) -> float:
        self.context.setPositions(positions)
        state = self.context.getState(getEnergy=True, groups={group})
        return state.getPotentialEnergy().value_in_unit(unit.kilojoule_per_mole)

    def differenced_forces(self, positions: Array) -> Array:
        """Its own forces are not the gradient for Z-bisect and three-fold frames."""
        step = 1e-6
        shifts = step * np.eye(positions.size).reshape(-1, *positions.shape)
        rises = [self.energy(positions + shift, 2) - self.energy(positions - shift, 2) for shift in shifts]
        return -np.reshape(rises, positions.shape) / (2 * step)


def write_case(name: str, model: Model, converged: Model) -> None:
    folder, reference = HERE / name, Reference(converged)
    forces = reference.differenced_forces(model.positions) if model.box is None else None
    energy = {term: reference.energy(model.positions, group) for group, term in enumerate(("bond", "angle", "hippo"))}
    energy["potential"] = sum(energy.values())
    if forces is None:
        forces = np.array(reference.context.getState(getForces=True).getForces().value_in_unit_system(unit.md_unit_system))
    dipoles = reference.hippo.getInducedDipoles(reference.context)

    folder.mkdir(exist_ok=True)
    (folder / "case.ini").write_text("topology = system.xml.gz\ncoordinates = state.xml.gz\n")
    method = f"OpenMM {openmm.__version__}, Reference platform"
    summary = {"atoms": len(model.sites), "energy": energy, "method": method}
    (folder / "reference.json").write_text(json.dumps(summary, indent=2) + "\n")
    write_gzipped(folder / "system.xml.gz", make_water.system_xml(model))
    write_gzipped(folder / "state.xml.gz", make_water.state_xml(model))
    for stem, rows in (("forces", forces), ("dipoles", dipoles)):
        write_gzipped(folder / f"{stem}.txt.gz", "".join(f"{x:.7e} {y:.7e} {z:.7e}\n" for x, y, z in rows))


if __name__ == "__main__":
    frames = cluster(list(FRAME_KINDS), seed=3)
    for site in frames.sites:  # OpenMM's closed forms lose their digits where two rates are close
        site.parameters.update({name: round(site.parameters[name]) for name in ("alpha", "pauliAlpha")})
    write_case("frames", frames, frames)
    water = replace(make_water.water(np.diag([1.52, 1.56, 1.62]), side=5), cutoff=0.75, switch=0.7)
    water.positions = water.positions.round(5)
    write_case("water", replace(water, ewald=ewald(4.6, 32)), replace(water, ewald=ewald(4.9, 160)))
