"""Velocities and forces in trajectories, the energies of frames, and the energies between selections."""

import gzip
import unittest

import numpy as np
from beads import CUBE, scattered, write_beads
from harness import DIPEPTIDE, OCTAHEDRON, VACUUM, ProgramTest, flags
from trajectories import FORMATS, read_trr

NPT = [*DIPEPTIDE, *flags(barostat="c-rescale", barostat_every=10, barostat_time=0.5, steps=20, energy_every=10)]
VECTORS = flags(trajectory_velocities="true", trajectory_forces="true")
COULOMB = 138.935457644  # kJ/mol nm/e^2


class Vectors(ProgramTest):
    def test_frames_hold_the_states_velocities_and_forces(self) -> None:
        self.result("run", *NPT, trajectory_every=0, output="plain")
        self.result(
            "run", *NPT, *VECTORS, trajectory_every=0, trr_every=5, output="a", final_structure="a.gro", ranks=2
        )
        self.assert_same_files("plain", "a", ("csv",))
        last = read_trr(self.folder / "a.trr")[-1]
        lines = (self.folder / "a.gro").read_text().splitlines()[2:-1]
        np.testing.assert_allclose(
            last.velocities, [[float(line[k : k + 8]) for k in (44, 52, 60)] for line in lines], atol=6e-5
        )
        self.result("energy", *DIPEPTIDE, coordinates="a.chk", forces="forces")
        np.testing.assert_allclose(last.forces, np.loadtxt(self.folder / "forces"), atol=2)

    def test_netcdf_frames_of_some_atoms_have_them_in_ambers_units(self) -> None:
        from scipy.io import netcdf_file  # which MDTraj needs too

        job = [*NPT, *VECTORS, *flags(trajectory_format="nc", trajectory_every=10, trr_every=10, output="a")]
        job += flags(trajectory_atoms="index 5 to 9")
        self.result("run", *job, steps=13)
        self.result("run", *job)
        full = read_trr(self.folder / "a.trr")
        with netcdf_file(self.folder / "a.nc", mmap=False) as file:
            velocities, forces = file.variables["velocities"], file.variables["forces"]
            expected = [frame.velocities[4:9] for frame in full]
            np.testing.assert_allclose(velocities[:] * velocities.scale_factor / 10, expected, rtol=1e-6)
            np.testing.assert_allclose(forces[:] * 41.84, [frame.forces[4:9] for frame in full], rtol=1e-6)

    def test_a_format_that_cannot_hold_them_is_refused(self) -> None:
        self.assertIn("dcd frames cannot hold them", self.error(2, "run", *NPT, *VECTORS))
        self.assertIn("the input of energy", self.error(2, "run", *NPT, trajectory="a.dcd"))


class FrameEnergies(ProgramTest):
    def test_frames_of_each_format_have_the_energies_of_their_run(self) -> None:
        for extension in FORMATS:
            with self.subTest(extension):
                self.result("run", *NPT, trajectory_every=10, trajectory_format=extension, output=extension)
                found = self.result("energy", *DIPEPTIDE, trajectory=f"{extension}.{extension}", output="frames")
                self.assertEqual(found["frames"], 3)
                for frame, row in zip(self.rows("frames"), self.rows(extension), strict=True):
                    self.assertAlmostEqual(frame["time"], row["time"], delta=1e-7)
                    self.assertAlmostEqual(frame["volume"] / row["volume"], 1, delta=1e-6)
                    # XTC rounds positions to a picometre.
                    self.assertAlmostEqual(
                        frame["potential"], row["potential"], delta=60 if extension == "xtc" else 0.2
                    )
        self.result("energy", *DIPEPTIDE, trajectory="nc.nc", output="ranks", ranks=3)
        self.assert_same_files("frames", "ranks", ("csv",))

    def test_other_programs_files_with_split_molecules(self) -> None:
        import mdtraj

        self.result("run", *OCTAHEDRON, steps=0, trr_every=1, trajectory_every=0, output="a")
        with mdtraj.open(str(self.folder / "a.trr")) as file:
            xyz, _, _, box, _ = file.read()
        shifts = np.random.default_rng(1).integers(-1, 2, xyz.shape) @ box[0]
        frame = mdtraj.Trajectory(xyz + shifts, None)
        frame.unitcell_vectors = box
        for extension in ("dcd", "trr"):
            frame.save(str(self.folder / f"split.{extension}"))
        (self.folder / "split.gz").write_bytes(gzip.compress((self.folder / "split.dcd").read_bytes()))
        for extension in ("dcd", "trr", "gz"):
            self.result("energy", *OCTAHEDRON, trajectory=f"split.{extension}", output="frames")
            self.assertAlmostEqual(self.rows("frames")[0]["potential"], self.rows("a")[0]["potential"], delta=1)

    def test_an_xtc_file_of_another_packer_gives_its_own_positions(self) -> None:
        import mdtraj

        self.result("run", *DIPEPTIDE, steps=0, trr_every=1, trajectory_every=0, output="a")
        with mdtraj.open(str(self.folder / "a.trr")) as file:
            xyz, _, _, box, _ = file.read()
        frame = mdtraj.Trajectory(xyz.round(3), None)
        frame.unitcell_vectors = box
        for extension in ("xtc", "trr"):
            frame.save(str(self.folder / f"other.{extension}"))
            self.result("energy", *DIPEPTIDE, trajectory=f"other.{extension}", output=extension)
        self.assertAlmostEqual(self.rows("xtc")[0]["potential"], self.rows("trr")[0]["potential"], delta=0.2)

    def test_bad_trajectories_and_files_in_the_way(self) -> None:
        self.result("run", *VACUUM, steps=20, trajectory_every=10, output="a")
        (self.folder / "torn.dcd").write_bytes((self.folder / "a.dcd").read_bytes()[:-30])
        (self.folder / "b.csv").write_text("notes")
        self.assertEqual(self.result("energy", *VACUUM, trajectory="torn.dcd", output="b")["frames"], 2)
        self.assertIn("ends within frame 2", self.messages)
        self.assertEqual(self.files()["b.backup1.csv"], b"notes")
        before = self.files()
        self.assertIn("a.csv", self.error(2, "energy", *VACUUM, trajectory="a.dcd", output="a"))
        self.assertIn("atoms, and the system has", self.error(2, "energy", *DIPEPTIDE, trajectory="a.dcd", output="b"))
        self.assertIn("not a DCD", self.error(2, "energy", *VACUUM, trajectory=__file__, output="b"))
        self.assertEqual(self.files(), before)


class Between(ProgramTest):
    def test_sums_over_the_pairs_of_two_selections(self) -> None:
        points, charges = np.array(scattered(9, seed=4, width=1.5)), np.linspace(-1, 0.6, 9)
        sections = "[ exclusions ]\n1 5\n2 6\n[ pairs ]\n1 5 1\n1 9 1\n"
        job = write_beads(self.folder, points.tolist(), CUBE, sections=sections, charges=charges.tolist(), epsilon=1)
        job += flags(electrostatics="direct", energy_between="index 1 to 3, index 5 to 8")
        r = np.linalg.norm(points[:3, None] - points[4:8], axis=2)
        weights = np.ones_like(r)
        weights[0, 0], weights[1, 1] = 0.5, 0
        expected = {
            "coulomb": COULOMB * (weights * np.outer(charges[:3], charges[4:8]) / r).sum(),
            "lj": 4 * (weights * ((0.3 / r) ** 12 - (0.3 / r) ** 6)).sum(),
        }
        self.result("run", *job, steps=0, output="a")
        (found,) = self.result("energy", *job, trajectory="a.dcd", output="b", ranks=2)["between"]
        for name, value in expected.items():
            self.assertAlmostEqual(found[name], value, delta=1e-5 * abs(value) + 1e-5)
            self.assertAlmostEqual(self.rows("b")[0][f"between1_{name}"], value, delta=1e-4 * abs(value) + 1e-4)
        self.assertIn("in both selections", self.error(2, "energy", *job, energy_between="all, index 2"))

    def test_the_parts_of_an_ewald_sum_add_up(self) -> None:
        pairs = ("not water, water", "index 1 to 8, water", "not water and not index 1 to 8, water")
        whole, *parts = self.result("energy", *DIPEPTIDE, *(w for p in pairs for w in ("--energy-between", p)))[
            "between"
        ]
        self.assertLess(whole["coulomb"], -30)
        for name in ("coulomb", "lj"):
            self.assertAlmostEqual(sum(part[name] for part in parts), whole[name], delta=0.05)


if __name__ == "__main__":
    unittest.main()
