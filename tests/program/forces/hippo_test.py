"""HIPPO: forces and the virial as derivatives of the energy, symmetries, dynamics, outputs and refusals."""

import csv
import itertools
import unittest
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from harness import ROOT, ProgramTest
from hippo_models import FRAME_KINDS, SKEWED_BOX, Array, Model, cluster, make_water, write

PARTS = ("permanent_electrostatics", "polarization", "repulsion", "dispersion", "charge_transfer")
SHORT_RUN = {"dt": "0.5fs", "temperature": 300, "seed": 1, "energy_every": 20, "trajectory_every": 50}


class HippoTest(ProgramTest):
    def energy(self, model: Model, **options: Any) -> dict[str, Any]:
        """With the forces and the induced dipoles."""
        result = self.result("energy", *write(model, self.folder), forces="forces", dipoles="dipoles", **options)
        return result | {name: np.loadtxt(self.folder / name) for name in ("forces", "dipoles")}

    def slope(self, model_at: Callable[[float], Model], step: float) -> float:
        """To fourth order, so that the step can be long beside the rounding of the energy."""
        weights = {-2: 1, -1: -8, 1: 8, 2: -1}
        return sum(w * self.energy(model_at(k * step))["energy"]["hippo"] for k, w in weights.items()) / (12 * step)


class Derivatives(HippoTest):
    def check(self, model: Model) -> dict[str, Any]:
        """Along a random displacement and a random strain. Returns the result for the model itself."""
        random, result = np.random.default_rng(2), self.energy(model)
        forces, virial = result["forces"], np.array(result["virial"])

        direction = random.normal(size=forces.shape)
        slope = self.slope(lambda t: replace(model, positions=model.positions + t * direction), 1.5e-3)
        self.assertAlmostEqual(slope, -np.sum(forces * direction), delta=1e-3 * np.linalg.norm(forces))

        strain = np.tril(random.normal(size=(3, 3)))  # which keeps a box triangular

        def strained(t: float) -> Model:
            change = np.eye(3) + t * strain
            return replace(
                model, positions=model.positions @ change, box=None if model.box is None else model.box @ change
            )

        expected = -np.sum(virial * strain)
        self.assertAlmostEqual(self.slope(strained, 8e-3), expected, delta=1e-3 * np.linalg.norm(virial))
        return result

    def test_each_kind_of_frame_in_an_isolated_cluster(self) -> None:
        for kind in FRAME_KINDS:
            with self.subTest(kind):
                model = cluster([kind] * 3)
                forces = self.check(model)["forces"]
                self.assertEqual(forces.sum(axis=0).tolist(), [0, 0, 0])
                torques = np.cross(model.positions - model.positions.mean(axis=0), forces)
                self.assertLess(np.linalg.norm(torques.sum(axis=0)), 1e-5 * np.linalg.norm(torques))

    def test_each_kind_of_frame_in_a_charged_and_skewed_cell(self) -> None:
        for kind in FRAME_KINDS:
            with self.subTest(kind):
                self.check(cluster([kind] * 3, SKEWED_BOX))

    def test_other_numbers_of_orders(self) -> None:
        for coefficients in ((1.1,), (0.3, 0.8), (0.042, 0.635, 0.414), (0.1, -0.2, 0.3, 0.1, 0.4, -0.1, 0.2, 0.2)):
            with self.subTest(coefficients):
                model = replace(cluster(["bisector", "chiral", "z-only"], SKEWED_BOX), coefficients=coefficients)
                self.check(model)


class Symmetries(HippoTest):
    def assert_close(self, found: Array, expected: Array, tolerance: float) -> None:
        self.assertLess(np.linalg.norm(found - expected), tolerance * np.linalg.norm(expected))

    def test_a_mirror_image_has_the_same_energy_only_with_chiral_frames(self) -> None:
        for kind, same in (("chiral", True), ("z-then-x", False)):
            model = cluster([kind] * 3)
            a, b = (self.energy(replace(model, positions=sign * model.positions)) for sign in (1, -1))
            self.assertEqual(abs(a["energy"]["hippo"] - b["energy"]["hippo"]) < 1e-3, same)

    def test_ewald_sums_in_a_large_cell_give_the_forces_of_the_isolated_cluster(self) -> None:
        model = cluster(["z-bisect", "three-fold"])
        excess = np.mean([site.parameters["charge"] for site in model.sites])
        model.sites = [
            replace(site, parameters=site.parameters | {"charge": site.parameters["charge"] - excess})
            for site in model.sites
        ]
        boxed = self.energy(replace(model, box=12 * np.eye(3), cutoff=2.5, switch=2.4, ewald={}))
        self.assert_close(boxed["forces"], self.energy(model)["forces"], 1e-4)

    def test_copies_have_the_forces_of_one(self) -> None:
        model = cluster(list(FRAME_KINDS), SKEWED_BOX)
        one = self.energy(model)
        for mesh in ("replicated", "distributed"):
            many = self.energy(model, replicate="2x1x2", mesh=mesh, ranks=3)
            self.assert_close(many["forces"], np.tile(one["forces"], (4, 1)), 1e-4)  # the meshes differ
            self.assert_close(np.array(many["virial"]), 4 * np.array(one["virial"]), 1e-4)
            for part in PARTS:
                self.assertAlmostEqual(many["hippo_terms"][part], 4 * one["hippo_terms"][part], delta=0.02)

    def test_an_exception_counts_at_any_distance_within_the_cutoff(self) -> None:
        """The lists mask only near ones, and the last is beyond the cutoff and a patch of the usual size."""
        ion = replace(make_water.HYDROGEN, dipole=np.zeros(3), quadrupole=np.zeros((3, 3)))
        ion = replace(ion, parameters=ion.parameters | {"charge": 1, "polarizability": 0, "c6": 0, "pauliK": 0})
        pair = Model(6 * np.eye(3), cutoff=1.2, sites=[ion, ion], frames=[(make_water.NO_AXES,)] * 2)
        for distance, lost in ((0.8, 0.75), (1.1, 0.75), (2.7, 0)):
            pair.positions = np.array([[1.1, 1, 1], [1.1 + distance, 1, 1]])
            whole, scaled = (
                self.energy(replace(pair, exceptions=exceptions))["energy"]["hippo"]
                for exceptions in ({}, {(0, 1): (0.25, 1, 1, 1, 1, 1)})
            )
            self.assertAlmostEqual(whole - scaled, lost * 138.935458 / distance, delta=1e-3)


class Dynamics(HippoTest):
    def water(self) -> list[str]:
        return write(
            replace(make_water.water(np.diag([1.56, 1.56, 1.56]), side=5), cutoff=0.6, switch=0.5), self.folder
        )

    def test_ranks_threads_outputs_and_restarts_change_no_bit(self) -> None:
        options = SHORT_RUN | {"barostat": "c-rescale", "thermostat": "v-rescale", "dipoles_every": 40}
        options |= {"rebuild_interval": 10, "migration_interval": 20}
        inputs = self.water()
        self.result("run", *inputs, **options, steps=100, output="one")
        self.result("run", *inputs, **options, steps=55, output="many", ranks=2, threads=2)
        moved = self.result("run", *inputs, **options, steps=100, output="many", ranks=4)["migrated"]
        self.assert_same_files("one", "many", ("csv", "dcd", "dipoles.csv", "chk"))
        self.assertGreater(min(moved["atoms"], moved["frame"], moved["exception"]), 0)

    def test_ranks_change_no_bit_without_a_box(self) -> None:
        model = replace(make_water.water(np.eye(3), side=3), box=None)
        for ranks in (1, 3):
            self.result("run", *write(model, self.folder), **SHORT_RUN, steps=100, output=ranks, ranks=ranks)
        self.assert_same_files("1", "3")

    def test_the_error_of_the_energy_falls_as_the_square_of_the_step(self) -> None:
        inputs, spread = self.water(), []
        for divisor in (1, 2):
            steps = {"dt": 5e-4 / divisor, "steps": 100 * divisor, "energy_every": 4 * divisor}
            self.result("run", *inputs, **SHORT_RUN | steps, thermostat="none", output=divisor)
            spread.append(np.std([row["total"] for row in self.rows(str(divisor))]))
        self.assertAlmostEqual(spread[0] / spread[1], 4, delta=0.6)

    def test_the_example_writes_the_parts_and_the_dipoles(self) -> None:
        example = ["-c", str(ROOT / "examples/hippo/run.ini")]
        self.result("run", *example, steps=2, energy_every=1, dipoles_every=2, output="water")
        for row in self.rows("water"):
            self.assertAlmostEqual(sum(row[f"hippo_{part}"] for part in PARTS), row["hippo"], delta=1e-6)
        with (self.folder / "water.dipoles.csv").open() as table:
            header, *rows = csv.reader(table)
        self.assertEqual(header, ["step", "atom", "x", "y", "z"])
        self.assertEqual([(int(row[0]), int(row[1])) for row in rows], list(itertools.product((0, 2), range(1, 1537))))
        self.result("energy", *example, dipoles="dipoles")
        np.testing.assert_allclose(np.array(rows[:1536], float)[:, 2:], np.loadtxt(self.folder / "dipoles"), atol=1e-7)


class Refusals(HippoTest):
    def test_a_bad_force_is_refused_by_line_and_cause(self) -> None:
        inputs = write(make_water.water(1.6 * np.eye(3), side=2), self.folder)
        text = (self.folder / "system.xml").read_text()
        for old, new, cause in (
            ('axisType="1"', 'axisType="6"', "out of range"),
            ('axisType="1"', 'axisType="3"', "axisType 3 needs an atomY"),
            ('atomZ="1"', 'atomZ="2"', "named twice"),
            ('atomZ="1"', 'atomZ="24"', "out of range"),
            ('alpha="42.8982"', 'alpha="0"', "alpha is 0"),
            ('polarizability="', 'polarizability="-', "polarizability is -"),
            ('q1="0.0"', 'q1="0.001"', "not symmetric"),
            ('q0="', 'q0="-', "trace"),
            ('<Exception p1="0" p2="2"', '<Exception p1="1" p2="0"', "a second exception"),
            ('c1="', 'c3="', "c1"),
            ('pmeAlpha="0"', 'pmeAlpha="3"', "pmeGridX must be positive"),
            ('nonbondedMethod="1"', 'nonbondedMethod="2"', "out of range"),
        ):
            with self.subTest(new):
                (self.folder / "system.xml").write_text(text.replace(old, new, 1))
                line = 1 + text[: text.index(old)].count("\n")
                self.assertRegex(self.error(2, "energy", *inputs), f"system.xml:{line}: .*{cause}")

    def test_options_that_do_not_apply(self) -> None:
        inputs = write(make_water.water(1.6 * np.eye(3), side=2), self.folder)
        self.assertIn("HIPPO needs Ewald", self.error(2, "energy", *inputs, electrostatics="reaction-field"))
        self.assertIn("HIPPO needs Ewald", self.error(2, "energy", *inputs, periodic="xy"))
        self.assertIn("at most 20000", self.error(2, "energy", *inputs, electrostatics="direct", replicate="10x10x10"))
        peptide = ["-c", str(ROOT / "examples/peptide/run.ini")]
        self.assertIn("only a polarizable system", self.error(2, "energy", *peptide, dipoles="dipoles"))


if __name__ == "__main__":
    unittest.main()
