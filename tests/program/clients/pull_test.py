"""The pull client."""

import math
import unittest
from collections.abc import Callable
from typing import Any

import numpy as np
from beads import CUBE, OCTAHEDRON, measure, offset, scattered, slope, write_beads, write_gro
from clients import TRANSPORTS, ClientTest, clients
from harness import DIPEPTIDE, VACUUM, flags

Energy = Callable[[np.ndarray, Any], float]

# Four clumps of three beads, of which the first two lie across faces of the cell.
CENTRES = np.array([[0, 0.1, 3], [1.5, 5.9, 4.1], [2.6, 0.9, 3.9], [3, 1.7, 2.5]])
POINTS = np.repeat(CENTRES, 3, axis=0) + np.array(scattered(12, seed=4, width=0.6)) - 0.3
REFERENCE = np.array(scattered(12, seed=6, width=1.5))
A, B, C, D = (f"'index {3 * n + 1} to {3 * n + 3}'" for n in range(4))


def centres(points: np.ndarray, count: int) -> list[list[float]]:
    return points.reshape(4, 3, 3).mean(axis=1)[:count].tolist()


def arm(points: np.ndarray, box: Any) -> np.ndarray:
    return np.array(offset(*centres(points, 2), box))


def rmsd(points: np.ndarray, reference: np.ndarray) -> float:
    """By Kabsch's method."""
    x, y = points - points.mean(axis=0), reference - reference.mean(axis=0)
    u, _, v = np.linalg.svd(y.T @ x)
    return math.sqrt(np.sum((x - y @ u @ np.diag([1, 1, np.linalg.det(u @ v)]) @ v) ** 2) / len(x))


def dihedral_excess(points: np.ndarray, box: Any, degrees: float) -> float:
    return math.remainder(measure(centres(points, 4), box) - math.radians(degrees), 2 * math.pi)


PULLS: dict[str, Energy] = {
    f"distance {A} {B} k=30 target=5A": lambda p, box: 15 * (measure(centres(p, 2), box) - 0.5) ** 2,
    f"distance {A} {B} k=30 target=3:4": lambda p, box: 15 * (abs(measure(centres(p, 2), box) - 3.5) - 0.5) ** 2,
    f"distance {A} {B} k=30 target=0:inf": lambda p, box: 0,
    f"distance {A} {B} k=30 target=0.2 axes=xz": lambda p, box: 15 * (math.hypot(*arm(p, box)[::2]) - 0.2) ** 2,
    f"distance {B} {A} k=30 target=0.2 along=z": lambda p, box: 15 * (-arm(p, box)[2] - 0.2) ** 2,
    f"distance {A} {B} force=-12": lambda p, box: 12 * measure(centres(p, 2), box),
    f"angle {A} {B} {C} k=40 target=30": lambda p, box: 20 * (measure(centres(p, 3), box) - math.pi / 6) ** 2,
    f"angle {A} {B} {C} force=7": lambda p, box: -7 * measure(centres(p, 3), box),
    f"dihedral {A} {B} {C} {D} k=20 target=175": lambda p, box: 10 * dihedral_excess(p, box, 175) ** 2,
    f"dihedral {A} {B} {C} {D} k=20 target=-175": lambda p, box: 10 * dihedral_excess(p, box, -175) ** 2,
    "rmsd 'index 7 to 12' k=90 target=0.1 reference=all.gro": lambda p, _: 45 * (rmsd(p[6:], REFERENCE[6:]) - 0.1) ** 2,
    "rmsd 'index 1 to 3' force=-9 reference=three.gro": lambda p, _: 9 * rmsd(p[:3], REFERENCE[:3]),
}


def wrapped(points: np.ndarray, box: Any) -> list[list[float]]:
    return ((points @ np.linalg.inv(box)) % 1 @ np.array(box)).tolist()


class Forces(ClientTest):
    def check(self, pulls: dict[str, Energy], box: Any, **options: Any) -> None:
        """The forces and the virial are the derivatives of an energy that is computed here."""
        points = POINTS.copy()
        points[3:6] += np.array(box[1]) - CUBE[1] if box else 0
        system = write_beads(self.folder, wrapped(points, box) if box else points.tolist(), box or CUBE)
        write_gro(self.folder / "all.gro", REFERENCE.tolist(), CUBE)
        write_gro(self.folder / "three.gro", REFERENCE[:3].tolist(), CUBE)
        energy, forces, virial = self.evaluate(*system, *clients(*(f"pull {text}" for text in pulls)), **options)

        def total(change: np.ndarray, strain: np.ndarray) -> float:
            cell = (np.array(box) @ (np.eye(3) + strain)).tolist() if box else None
            return sum(pull((points + change) @ (np.eye(3) + strain), cell) for pull in pulls.values())

        still, unstrained = np.zeros_like(points), np.zeros((3, 3))
        self.assertAlmostEqual(energy, total(still, unstrained), delta=1e-5)
        gradient = [slope(lambda h, e=e: total(h * e, unstrained)) for e in np.eye(36).reshape(36, 12, 3)]
        np.testing.assert_allclose(forces.ravel(), -np.array(gradient), atol=5e-4)
        stress = [slope(lambda h, e=e: total(still, h * e)) for e in np.eye(9).reshape(9, 3, 3)]
        np.testing.assert_allclose(virial, -(np.reshape(stress, (3, 3)) + np.reshape(stress, (3, 3)).T) / 2, atol=1e-4)

    def test_each_coordinate_and_potential(self) -> None:
        for text, energy in PULLS.items():
            with self.subTest(text):
                self.check({text: energy}, CUBE)

    def test_all_at_once_in_a_skewed_cell_on_ranks_that_own_none_of_a_group(self) -> None:
        self.check(PULLS, OCTAHEDRON, ranks=4)

    def test_open_boundaries_have_no_images(self) -> None:
        self.check(PULLS, None, electrostatics="direct")

    def test_centres_are_weighted_by_mass(self) -> None:
        _, plain, _ = self.evaluate(*VACUUM)
        pull = "pull distance 'index 1 2' 'index 9' along=x force=100"  # H and C, and another atom
        for words, share in (("", 1.008 / 13.018), (" weights=equal", 0.5)):
            _, forces, _ = self.evaluate(*VACUUM, *clients(pull + words))
            np.testing.assert_allclose(
                (forces - plain)[[0, 1, 8], 0], [-100 * share, 100 * share - 100, 100], atol=0.01
            )

    def test_the_nearest_image_is_found_in_a_corner_of_a_skewed_cell(self) -> None:
        box = ((6, 0, 0), (0, 6, 0), (3, 3, 4.24264))
        points = [[0, 0, 0], [2.7, 2.7, 1.8]]
        pull = clients("pull distance 'index 1' 'index 2' force=-1")
        energy, _, _ = self.evaluate(*write_beads(self.folder, points, box), *pull)
        self.assertAlmostEqual(energy, math.hypot(0.3, 0.3, 2.44264), 5)

    def test_half_a_cell_is_a_limit_only_along_pulled_axes(self) -> None:
        system = write_beads(self.folder, [[0, 0, 0], [2.99, 0, 1]])
        pull = "pull distance 'index 1' 'index 2' k=2 target=0"
        self.assertAlmostEqual(self.evaluate(*system, *clients(f"{pull} axes=yz"))[0], 1, 6)
        message = self.error(3, "energy", *system, *clients(pull))
        self.assertIn("client pull: two of its groups are almost half a cell apart", message)

    def test_the_minimiser_feels_it(self) -> None:
        system = write_beads(self.folder, POINTS.tolist())
        pull = clients(f"pull distance {C} {D} k=1000 target=0.7")
        result = self.result("minimize", *system, *pull, force_tolerance=0.1, output="minimum")
        self.assertLess(result["energy"]["external"], 1e-4)
        self.assertGreater(self.evaluate(*system, *pull)[0], 100)


class Dynamics(ClientTest):
    def test_the_work_is_the_energy_that_the_system_gains(self) -> None:
        system = write_beads(self.folder, POINTS.tolist())
        pulls = clients(
            f"pull distance {C} {D} k=500 rate=-0.5 every=10",
            f"name=twist pull dihedral {A} {B} {C} {D} k=300 rate=20000deg/ns every=10",
            "name=shape pull rmsd 'index 1 to 3' k=800 target=0 rate=0.05 every=10",
        )
        self.result("run", *system, *pulls, thermostat="none", temperature=10, steps=1001, energy_every=10, output="md")
        pull, twist, shape = (self.series(f"md.{name}.dat") for name in ("pull", "twist", "shape"))
        np.testing.assert_allclose(pull[:, 2], pull[0, 1] - 0.5 * pull[:, 0], atol=1e-8)
        np.testing.assert_allclose(twist[:, 2], twist[0, 1] + 20 * twist[:, 0], atol=1e-6)
        np.testing.assert_allclose(pull[:, 3], 500 * (pull[:, 2] - pull[:, 1]), atol=1e-5)
        rows, work = self.rows("md")[:-1], pull[:, 5] + twist[:, 5] + shape[:, 5]
        np.testing.assert_allclose([row["external"] for row in rows], pull[:, 4] + twist[:, 4] + shape[:, 4], atol=1e-6)
        self.assertGreater(work.max(), 5)
        np.testing.assert_allclose([row["total"] - rows[0]["total"] for row in rows], work, atol=0.05)

    def test_a_group_wider_than_half_the_cell_keeps_its_centre(self) -> None:
        """A rod of 4.8 nm and a loose row of 3.6 nm fly twice through the cell side by side, across a restart."""
        rod = [[1, 1, (4 + 0.4 * n) % 6] for n in range(13)]
        row = [[3, 0.5 * n, (5.5 + 0.4 * n) % 6] for n in range(10)]
        bonds = "[ bonds ]\n" + "".join(f"{n} {n + 1} 1 0.4 1000\n" for n in range(1, 13))
        job = write_beads(self.folder, [*rod, *row, [5, 5, 0.8]], sections=bonds)
        job += flags(thermostat="none", temperature=0, fix_atoms="index 24", dt=0.01, output="md")
        job += clients(
            "pull distance 'index 1 to 13' 'index 14 to 23' along=z k=10 every=10",
            "name=kick until=10 pull distance 'index 24' 'index 1 to 23' along=z force=16560",  # to 6 nm/ps
            "name=gauge pull distance 'index 24' 'index 1 to 13' along=z k=0 every=1",
        )
        self.result("run", *job, steps=100)
        self.result("run", *job, steps=220)
        np.testing.assert_allclose(self.series("md.pull.dat")[:, 1], 0.9, atol=1e-4)
        strides = np.diff(self.series("md.gauge.dat")[10:, 1])
        np.testing.assert_allclose(strides % 6, 0.06, atol=1e-5)
        self.assertEqual(np.count_nonzero(strides < 0), 2)

    def test_a_monte_carlo_barostat_feels_it(self) -> None:
        """Two beads that hardly move attract or repel each other so strongly that only moves one way are accepted."""
        system = write_beads(self.folder, [[0, 0, 0], [1, 1, 1]])
        npt = flags(barostat="monte-carlo", barostat_every=10, dt="0.001fs", rebuild_interval=10, energy_every=10)
        for sign in (-1, 1):
            pull = clients(f"pull distance 'index 1' 'index 2' force={sign}e7")
            self.result("run", *system, *npt, *pull, steps=400, output=f"md{sign}")
            changes = np.sign(np.diff([row["volume"] for row in self.rows(f"md{sign}")]))
            self.assertNotIn(-sign, changes)
            self.assertGreater(np.count_nonzero(changes), 10)

    def test_a_steered_run_has_the_same_files_on_any_ranks_and_across_a_kill(self) -> None:
        job = [*DIPEPTIDE, *flags(barostat="c-rescale", barostat_every=20, energy_every=5, trajectory_every=10)]
        job += clients(
            "pull distance 'resid 1' 'resid 3' k=2000 rate=0.5 every=1",
            "name=fit pull rmsd 'protein and not hydrogen' k=5000 rate=0.2 every=3",
            "name=layer from=15 pull distance 'resid 4 to 40' protein along=z force=30 every=2",
        )
        series = ("pull.dat", "fit.dat", "layer.dat")
        self.kill_when_longer("killed.pull.dat", 2500, *job, checkpoint_every=17, output="killed")
        steps = len(self.series("killed.pull.dat")) + 25
        with (self.folder / "killed.pull.dat").open("a") as file:
            file.write("0.5 a torn li")
        self.result("run", *job, steps=steps, output="killed")
        self.assertRegex(self.messages, "Resuming from the checkpoint at step [1-9]")
        self.result("run", *job, steps=steps, output="one")
        self.assert_same_files("one", "killed", ("csv", "dcd", "chk", *series))
        self.assertNotEqual(self.series("one.pull.dat")[-1, 5], 0)
        for transport in TRANSPORTS:
            self.result("run", *job, steps=steps, output=transport, ranks=4, transport=transport)
            self.assert_same_files("one", transport, ("csv", "dcd", "chk", *series))
        self.result("run", *job, steps=steps, energy_every=0, trajectory_every=0, output="quiet")
        self.assert_same_files("one", "quiet", series)

    def test_no_sample_is_lost_between_rare_outputs(self) -> None:
        pull = clients("pull distance 'index 1' 'index 9' k=10 every=1")
        self.result("run", *VACUUM, *pull, steps=2345, energy_every=0, trajectory_every=0, output="md")
        np.testing.assert_allclose(self.series("md.pull.dat")[:, 0], 0.002 * np.arange(2345), atol=1e-12)


class Input(ClientTest):
    def test_mistakes_are_named(self) -> None:
        pair = "distance 'index 1' 'index 9'"
        write_gro(self.folder / "three.gro", REFERENCE[:3].tolist(), CUBE)
        for text, cause in [
            ("", "expected one of distance, angle, dihedral, rmsd"),
            ("distance index 1 index 9 k=1", "distance takes 2 group(s), each one word or in quotes, and has 4"),
            ("distance 'name XX' all k=1", "it matches no atom"),
            ("distance all all k=1", "two groups are the same"),
            (pair, "give a force constant"),
            (f"{pair} k=-1", "k: expected a value from 0"),
            (f"{pair} k=1 k=2", "k is given twice"),
            (f"{pair} k=1 speed=2", "unknown setting 'speed'"),
            (f"{pair} k=1 target=2:1", "must rise"),
            (f"{pair} k=1 target=inf", "out of range"),
            (f"{pair} k=1 target=-1", "out of range"),
            (f"{pair} k=1 target=nan", "target: expected a number"),
            (f"{pair} k=1 axes=w", "axes: expected axes"),
            (f"{pair} k=1 axes=z along=z", "axes does not go with this distance"),
            (f"{pair} force=1 rate=1", "rate does not go with this distance under a constant force"),
            ("dihedral 'index 1' 'index 2' 'index 5' 'index 7' force=1", "has no potential"),
            ("rmsd all k=1 reference=three.gro", "three.gro has 3 atoms"),
            ("rmsd all k=1 reference=absent.pdb", "absent.pdb"),
        ]:
            message = self.error(2, "energy", *VACUUM, *clients(f"pull {text}"))
            self.assertRegex(message, "^error: client pull: ")
            self.assertIn(cause, message)

    def test_a_stiff_pull_is_warned_of_and_its_blow_up_explained(self) -> None:
        job = [*write_beads(self.folder, POINTS.tolist()), *flags(steps=200, checkpoint_every=2)]
        self.result("run", *job, *clients(f"pull distance {C} {D} k=5e6"), output="firm")
        self.assertNotIn("too stiff", self.messages)
        message = self.error(3, "run", *job, *clients(f"pull distance {C} {D} k=1e8"), output="stiff")
        self.assertRegex(message, "moves too fast.* is saved in stiff.last-good.chk")
        # Each group has 36 dalton.
        period = 2e3 * math.pi * math.sqrt(18 / 1e8)
        self.assertIn(f"its period is {period:.3g} fs", (self.folder / "stiff.log").read_text())

    def test_a_run_resumes_only_with_the_same_groups(self) -> None:
        job = [*VACUUM, *clients("pull distance 'group one' 'index 9' k=1"), *flags(index_file="g.ndx", output="md")]
        (self.folder / "g.ndx").write_text("[ one ]\n1 2\n")
        self.result("run", *job, steps=2)
        (self.folder / "g.ndx").write_text("[ one ]\n1 3\n")
        self.assertIn("not those of the checkpoint", self.error(2, "run", *job, steps=4))


if __name__ == "__main__":
    unittest.main()
