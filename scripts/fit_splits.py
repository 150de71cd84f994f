#!/usr/bin/env python3
"""Fit the Ewald splits, and print them as core/nonbonded/fitted_splits.inc. Needs NumPy, SciPy and OpenMM.

For a given mesh the force error is linear in the coefficients of chi, so least squares against a
converged Ewald sum gives the best ones. The sample is rigid TIP3P water with 0.15 M of salt, and
errors are relative to its total RMS force: a strict measure, as it has no bonded forces.
"""

from __future__ import annotations

import random
from dataclasses import dataclass

import numpy as np
import openmm
from numpy.polynomial import Polynomial
from numpy.typing import NDArray
from openmm import app, unit
from scipy.interpolate import BSpline, CubicSpline
from scipy.sparse import csr_array
from scipy.spatial import cKDTree
from scipy.special import erfc

Array = NDArray[np.float64]

COULOMB = 138.93545764438198
EDGE = 3.0  # nm
FITTED_CUTOFF, LEAST_CUTOFF = 0.9, 0.5  # nm, as in core/nonbonded/splitting.cpp
MARGIN = 1.25  # for four-site water and solutes

# The filter of a halved mesh, as in core/nonbonded/halving.hpp.
OUTERMOST_TAP, NEXT_TAP = 175 / 4096, 854 / 4096
TAPS = np.array([OUTERMOST_TAP, NEXT_TAP, 0.5 - OUTERMOST_TAP, 1 - 2 * NEXT_TAP])[[0, 1, 2, 3, 2, 1, 0]]

# Whether the mesh is halved, the spline order, the degree of chi and points per cutoff; each kind in order of cost.
CANDIDATES = [
    *[(True, 4, 4, points) for points in (2.4, 2.7, 3.0, 3.2, 3.3, 3.4, 3.6, 3.9, 4.2, 4.5)],
    *[(False, 4, 4, points) for points in (3.6, 3.9, 4.2, 4.5, 4.8, 5.2)],
    *[(False, 4, 4, 0.3 * size) for size in range(18, 28)],
    *[(False, 6, 7, 0.3 * size) for size in range(16, 29)],
    *[(False, 8, 8, 0.3 * size) for size in range(23, 26)],
]


@dataclass(frozen=True)
class Sample:
    positions: Array  # nm
    charges: Array
    coulomb: Array  # converged forces in kJ/mol/nm, with no pair excluded
    rms_force: float


def make_sample() -> Sample:
    random.seed(1)
    field = app.ForceField("amber14/tip3p.xml")
    box = app.Modeller(app.Topology(), [])
    box.addSolvent(field, boxSize=openmm.Vec3(EDGE, EDGE, EDGE), ionicStrength=0.15 * unit.molar)
    system = field.createSystem(box.topology, nonbondedMethod=app.PME, nonbondedCutoff=FITTED_CUTOFF)
    integrator = openmm.LangevinMiddleIntegrator(300, 10, 0.002)
    integrator.setRandomNumberSeed(1)
    context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName("CPU"), {"Threads": "1"})
    context.setPositions(box.positions)
    openmm.LocalEnergyMinimizer.minimize(context, maxIterations=10)
    context.setVelocitiesToTemperature(300, 1)
    integrator.step(500)
    state = context.getState(getPositions=True, getForces=True)
    positions = np.asarray(state.getPositions(asNumpy=True).value_in_unit(unit.nanometer)) % EDGE
    forces = state.getForces(asNumpy=True).value_in_unit(unit.kilojoule_per_mole / unit.nanometer)
    (nonbonded,) = (force for force in system.getForces() if isinstance(force, openmm.NonbondedForce))
    charges = np.array([nonbonded.getParticleParameters(i)[0] / unit.elementary_charge for i in range(len(positions))])
    return Sample(positions, charges, ewald_forces(positions, charges), rms(forces))


def rms(forces: Array) -> float:
    return float(np.sqrt(3 * np.mean(forces**2)))


class Pairs:
    """The pairs within a cutoff."""

    def __init__(self, positions: Array, charges: Array, cutoff: float) -> None:
        i, j = cKDTree(positions, boxsize=EDGE).query_pairs(cutoff, output_type="ndarray").T
        apart = (positions[i] - positions[j] + EDGE / 2) % EDGE - EDGE / 2
        self.r = np.linalg.norm(apart, axis=1)
        push = (COULOMB * charges[i] * charges[j] / self.r**3)[:, None] * apart
        rows = (3 * np.concatenate([i, j])[:, None] + np.arange(3)).ravel()
        columns = np.tile(np.arange(len(i)), 2).repeat(3)
        self.matrix = csr_array((np.concatenate([push, -push]).ravel(), (rows, columns)), (positions.size, len(i)))

    def forces(self, share: Array) -> Array:
        """With each pair feeling that share of Coulomb's force."""
        return np.reshape(self.matrix @ share, (-1, 3))


def ewald_forces(positions: Array, charges: Array) -> Array:
    """A Gaussian Ewald sum, converged to 1e-8."""
    alpha, numbers = 3.0, np.arange(-13, 14)
    pairs = Pairs(positions, charges, EDGE / 2)
    x = alpha * pairs.r
    forces = pairs.forces(erfc(x) + 2 / np.sqrt(np.pi) * x * np.exp(-(x**2)))
    k = 2 * np.pi / EDGE * np.stack(np.meshgrid(numbers, numbers, numbers, indexing="ij"))
    k2 = np.sum(k**2, axis=0)
    k2[k2 == 0] = np.inf
    ex, ey, ez = np.exp(2j * np.pi / EDGE * positions.T[:, :, None] * numbers)
    exy = (charges[:, None, None] * ex[:, :, None] * ey[:, None, :]).reshape(len(charges), -1)
    potential = 4 * np.pi * COULOMB / EDGE**3 * np.exp(-k2 / (4 * alpha**2)) / k2
    potential = potential * np.conj(exy.T @ ez).reshape(k2.shape)
    for axis in range(3):
        forces[:, axis] += np.sum((exy @ (k[axis] * potential).reshape(-1, len(numbers))) * ez, axis=1).imag
    return forces


class Mesh:
    """The forces of the engine's mesh, in double precision."""

    def __init__(self, sample: Sample, size: int, order: int, halved: bool) -> None:
        fineness = 2 if halved else 1
        scaled = sample.positions / EDGE * size * fineness
        first = np.floor(scaled).astype(int)
        spline = BSpline.basis_element(np.arange(order + 1))
        at = (scaled - first)[:, :, None] + np.arange(order)[::-1]
        self.weight, self.slope = spline(at), spline(at, nu=1) * size * fineness / EDGE
        if halved:
            tap = (first % 2)[:, :, None, None] + np.arange(order)[:, None] + len(TAPS) - 1 - 2 * np.arange(order + 2)
            share = np.pad(TAPS, (0, len(TAPS)))[tap]  # zero past either end
            self.weight, self.slope = (np.einsum("naf,nafc->nac", fine, share) for fine in (self.weight, self.slope))
        x, y, z = np.moveaxis((first[:, :, None] // fineness + np.arange(self.weight.shape[2])) % size, 1, 0)
        self.points = (x[:, :, None, None] * size + y[:, None, :, None]) * size + z[:, None, None, :]
        self.charges = sample.charges
        spread = np.einsum("n,ni,nj,nk->nijk", self.charges, *np.moveaxis(self.weight, 1, 0))
        density = np.bincount(self.points.ravel(), spread.ravel(), size**3).reshape(size, size, size)
        waves = np.stack(np.meshgrid(np.fft.fftfreq(size), np.fft.fftfreq(size), np.fft.rfftfreq(size), indexing="ij"))
        self.k = 2 * np.pi * size / EDGE * np.linalg.norm(waves, axis=0)
        kept = np.all(np.abs(waves) < 0.4999, axis=0) & (self.k > 0)
        along_axes = np.sinc(waves / fineness) ** order
        if halved:
            along_axes *= np.cos(np.pi * waves[..., None] * (np.arange(len(TAPS)) - len(TAPS) // 2)) @ TAPS / 2
        window = np.prod(along_axes, axis=0) ** 2
        influence = 4 * np.pi * COULOMB * (size / EDGE) ** 3 / np.where(kept, self.k**2 * window, np.inf)
        self.unscreened = influence * np.fft.rfftn(density)

    def forces(self, screen: Array) -> Array:
        """With each wave scaled by `screen`."""
        near = np.fft.irfftn(screen * self.unscreened, [len(screen)] * 3, (0, 1, 2)).ravel()[self.points]
        gradient = []
        for axis in range(3):
            x, y, z = (self.slope[:, a] if a == axis else self.weight[:, a] for a in range(3))
            gradient.append(np.einsum("nij,ni,nj->n", np.einsum("nijk,nk->nij", near, z), x, y))
        return -self.charges[:, None] * np.stack(gradient, axis=1)


def basis(power: int) -> Polynomial:
    """(1 - x^2)^power."""
    return Polynomial([1, 0, -1]) ** power


def basis_errors(sample: Sample, halved: bool, order: int, degree: int, cutoff: float, points: float) -> Array:
    """One column of force errors for each chi of the basis, at the cutoff nearest to this that has a whole mesh."""
    size = round(EDGE / cutoff * points)
    cutoff = points * EDGE / size
    mesh, pairs = Mesh(sample, size, order, halved), Pairs(sample.positions, sample.charges, cutoff)
    nodes, weights = np.polynomial.legendre.leggauss(128)
    u, x = np.arange(0, mesh.k.max() * cutoff + 1, 0.02), pairs.r / cutoff
    columns = []
    for power in range(1, degree + 1):
        chi = basis(power)
        transform = CubicSpline(u, np.cos(np.outer(u, nodes)) @ (weights * chi(nodes)) / 2)
        total = chi.integ()(1)
        near = pairs.forces(total - chi.integ()(x) + x * chi(x))
        columns.append((near + mesh.forces(transform(mesh.k * cutoff)) - total * sample.coulomb).ravel())
    return np.stack(columns, axis=1)


def fit(errors: Array) -> Array:
    """The combination of the basis with a unit integral and the least error."""
    integrals = np.array([basis(power + 1).integ()(1) for power in range(errors.shape[1])])
    triangle: Array = np.asarray(np.linalg.qr(errors, mode="r"))
    shape = np.linalg.solve(triangle, np.linalg.solve(triangle.T, integrals))
    return np.asarray(shape / (shape @ integrals))


def main() -> None:
    sample = make_sample()
    print("// Written by scripts/fit_splits.py. Each row is a FittedSplit.")
    for halved, order, degree, points in CANDIDATES:
        least, fitted = (basis_errors(sample, halved, order, degree, c, points) for c in (LEAST_CUTOFF, FITTED_CUTOFF))
        shape = fit(fitted)
        # A coarse mesh's aliases may miss the peak of water's structure factor by luck, which a skewed cell undoes.
        # The error at the least cutoff, which is otherwise larger by `growth`, has no such luck.
        growth = (FITTED_CUTOFF / LEAST_CUTOFF) ** 3 if halved else 2
        error = MARGIN * max(rms(fitted @ shape), rms(least @ shape) / growth) / sample.rms_force
        coefficients = ", ".join(f"{c:.7f}" for c in shape)
        print(f"{{{str(halved).lower()}, {order}, {points:.1f}, {error:.2e}, {{{coefficients}}}}},", flush=True)


if __name__ == "__main__":
    main()
