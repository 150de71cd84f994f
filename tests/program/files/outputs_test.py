"""Trajectories, final structures and the report, as other programs see them."""

import gzip
import math
import random
import resource
import subprocess
import sys
import unittest

from harness import AMBER, DIPEPTIDE, OCTAHEDRON, ROOT, VACUUM, ProgramTest, Vector, flags
from trajectories import FORMATS, Frame, read_trajectory

OCTAHEDRON_CELL = (2.50408693,) * 3 + (109.471219,) * 3
ROUNDING = {"trr": 1e-6, "dcd": 1e-6, "nc": 1e-6, "xtc": 5.01e-4}  # nm


class OutputTest(ProgramTest):
    def assert_close(self, got: object, expected: object, delta: float) -> None:
        if isinstance(got, list | tuple) and isinstance(expected, list | tuple):
            for a, b in zip(got, expected, strict=True):
                self.assert_close(a, b, delta)
        else:
            self.assertAlmostEqual(got, expected, delta=delta)  # type: ignore[call-overload]

    def frames(self, extension: str, *words: str, **options: object) -> list[Frame]:
        prefix = f"run{len(self.files())}"
        self.result("run", *words, trajectory_format=extension, output=prefix, **options)
        return read_trajectory(self.folder / f"{prefix}.{extension}")

    def gas(self, positions: list[Vector], box: str) -> list[str]:
        """The options of atoms that feel no force."""
        (self.folder / "gas.top").write_text(
            "[ defaults ]\n1 2\n[ atomtypes ]\nA 40 0 A 0 0\n[ moleculetype ]\nGAS 1\n[ atoms ]\n1 A 1 GAS AR 1 0\n"
            f"[ system ]\ngas\n[ molecules ]\nGAS {len(positions)}\n"
        )
        lines = [f"    1GAS     AR    1{x:12.3f}{y:12.3f}{z:12.3f}" for x, y, z in positions]
        (self.folder / "gas.gro").write_text("\n".join(["gas", str(len(positions)), *lines, box]))
        return flags(topology="gas.top", coordinates="gas.gro", electrostatics="reaction-field", temperature=0, steps=0)


class Trajectories(OutputTest):
    def test_formats_agree_in_an_octahedron_and_without_a_cell(self) -> None:
        for system, cell in ((OCTAHEDRON, OCTAHEDRON_CELL), (VACUUM, ())):
            job = [*system, *flags(steps=7, trajectory_every=3)]
            frames = {extension: self.frames(extension, *job) for extension in FORMATS}
            for extension, got in frames.items():
                self.assert_close([frame.cell for frame in got], [cell] * 3, 1e-5)
                self.assert_close(got[-1].positions, frames["dcd"][-1].positions, ROUNDING[extension])
            for extension in ("xtc", "nc"):
                self.assert_close([frame.time for frame in frames[extension]], [0, 0.006, 0.012], 1e-8)
            self.assertEqual([frame.step for frame in frames["xtc"]], [0, 3, 6])

    def test_xtc_of_few_atoms_and_of_distant_ones(self) -> None:
        chance = random.Random(1)
        for atoms, length in ((1, 4), (9, 4), (10, 4), (40, 3000)):
            positions = [(chance.uniform(0.1, length - 0.1), chance.uniform(1, 2), 0.06 * k + 1) for k in range(atoms)]
            (frame,) = self.frames("xtc", *self.gas(positions, f"{length} 4 4"))
            self.assert_close(frame.positions, positions, 7e-4)

    def test_a_subset_of_each_copy(self) -> None:
        job = [*DIPEPTIDE, *flags(steps=0, replicate="2x1x1")]
        everything = self.frames("dcd", *job)[0].positions
        expected = everything[2:9] + everything[1035:1042]
        for extension in FORMATS:
            (frame,) = self.frames(extension, *job, trajectory_atoms="index 3 to 9")
            self.assert_close(frame.positions, expected, ROUNDING[extension])
        lines = next(self.folder.glob("*.atoms.pdb")).read_text().splitlines()
        self.assertEqual([line[12:20] for line in lines if line.startswith("ATOM")][6::7], [" CA  ALA"] * 2)

    def test_parts_of_molecules_are_wrapped_as_in_a_full_frame_on_several_ranks(self) -> None:
        job = [*DIPEPTIDE, *flags(steps=2, trajectory_every=1, replicate="2x1x1")]
        self.result("run", *job, output="all")
        # The dipeptide has 22 atoms. These are some of them, and a hydrogen of every second water.
        chosen = [4, 5, *range(23, 1033, 6)]
        selection = "index " + " ".join(str(atom + 1) for atom in chosen)
        self.result("run", *job, output="some", trajectory_atoms=selection, ranks=3)
        for whole, part in zip(
            *(read_trajectory(self.folder / f"{name}.dcd") for name in ("all", "some")), strict=True
        ):
            self.assertEqual(part.positions, [whole.positions[first + atom] for first in (0, 1033) for atom in chosen])

    def test_a_run_resumes_only_with_the_same_atoms(self) -> None:
        job = [*VACUUM, *flags(output="a", index_file="a.ndx", trajectory_atoms="group some")]
        (self.folder / "a.ndx").write_text("[ some ]\n1 2 3\n")
        self.result("run", *job, steps=1)
        self.result("run", *job, steps=2, trajectory_atoms="index 1 to 3")
        (self.folder / "a.ndx").write_text("[ some ]\n1 2 4\n")
        self.assertIn("trajectory-atoms was 3 atoms", self.error(2, "run", *job, steps=3))
        self.assertIn("trajectory-atoms", self.error(2, "run", *VACUUM, steps=1, trajectory_atoms="water"))

    def test_torn_frames_are_cut_off_and_counts_repaired(self) -> None:
        for extension in FORMATS:
            job = [*VACUUM, *flags(trajectory_every=10, checkpoint_every=20, trajectory_format=extension)]
            self.result("run", *job, steps=60, output=extension)
            path = self.folder / f"{extension}.{extension}"
            with path.open("ab") as file:
                file.write(b"torn" * 9)
            (self.folder / f"{extension}.chk").unlink()  # the previous one is at step 40
            self.result("run", *job, steps=45, output=extension)
            self.assertEqual(len(read_trajectory(path)), 5)
            self.result("run", *job, steps=45, output=f"whole-{extension}")
            self.assert_same_files(f"whole-{extension}", extension, (extension,))

    def test_a_full_disk_leaves_netcdf_readable_and_the_run_resumes(self) -> None:
        job = [*DIPEPTIDE, *flags(steps=20, trajectory_every=1, checkpoint_every=5, trajectory_format="nc")]
        self.result("run", *job, output="whole")
        limit = self.size("whole.nc") * 3 // 5

        def limit_files() -> None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

        self.assertIn("cannot write a.nc: File too large", self.error(3, "run", *job, output="a", prepare=limit_files))
        self.assertTrue(read_trajectory(self.folder / "a.nc") == read_trajectory(self.folder / "whole.nc")[:12])
        self.result("run", *job, output="a")
        self.assert_same_files("whole", "a", ("csv", "nc", "chk"))


class FinalStructures(OutputTest):
    def test_each_format_reads_back(self) -> None:
        names = {"end.pdb": 6e-5, "end.GRO": 5.01e-4, "end.rst7": 1e-6}
        for system in (OCTAHEDRON, VACUUM):
            files = [word for name in names for word in ("--final-structure", name)]
            last = self.frames("nc", *system, *files, steps=4, trajectory_every=4)[-1]
            for name, rounding in names.items():
                (frame,) = self.frames(
                    "nc", *system, coordinates=name, steps=0, constraints="none", rigid_water="false"
                )
                self.assertNotIn("differ", self.messages)
                self.assertIn("have no velocities" if name == "end.pdb" else "have velocities", self.messages)
                self.assert_close(frame.cell, last.cell, 0.006)
                # Without a cell, only distances are kept.
                distances = [[math.dist(at, f.positions[0]) for at in f.positions[:22]] for f in (frame, last)]
                self.assert_close(*distances, 3.5 * rounding)

    def test_a_restart_keeps_the_energies(self) -> None:
        self.result("run", *OCTAHEDRON, steps=4, output="a", final_structure="a.rst7")
        for name in ("a.rst7", "a.chk"):
            self.result("run", *OCTAHEDRON, steps=0, output=name, coordinates=name, seed=1)
        for column in ("potential", "kinetic"):
            self.assertAlmostEqual(self.rows("a.rst7")[0][column], self.rows("a.chk")[0][column], delta=0.1)

    def test_after_a_minimisation(self) -> None:
        energy = self.result("minimize", *VACUUM, steps=20, output="a", final_structure="a.rst7")["energy"]
        again = self.result("energy", *VACUUM, coordinates="a.rst7")["energy"]
        self.assertAlmostEqual(again["potential"], energy["potential"], delta=0.01)

    def test_only_a_finished_run_writes_one_and_makes_up_for_a_missing_one(self) -> None:
        self.result("run", *VACUUM, steps=10**9, max_hours="0.01s", output="stopped", final_structure="stopped.pdb")
        self.assertNotIn("stopped.pdb", self.files())
        job = [*VACUUM, *flags(output="a", final_structure="a.pdb")]
        self.result("run", *job, steps=5)
        before = self.files()
        (self.folder / "a.pdb").unlink()
        self.result("run", *job, steps=5)
        self.assertEqual(self.files(), before)
        self.result("run", *job, steps=10)
        self.assertIn(b"t= 0.02 ps", self.files()["a.pdb"])

    def test_bad_names_are_refused_before_the_run(self) -> None:
        start = gzip.decompress((AMBER / "vacuum/system.rst7.gz").read_bytes())
        (self.folder / "start.rst7").write_bytes(start)
        for name, cause in (("a.xyz", "must end in"), ("no/a.pdb", "no folder"), ("./start.rst7", "as coordinates")):
            self.assertIn(cause, self.error(2, "run", *VACUUM, coordinates="start.rst7", steps=1, final_structure=name))
        self.assertEqual(self.files(), {"start.rst7": start})


class Report(OutputTest):
    def report(self, *words: str) -> subprocess.CompletedProcess[str]:
        line = [sys.executable, str(ROOT / "scripts/report"), *words]
        done = subprocess.run(line, cwd=self.folder, capture_output=True, text=True, check=False)
        if "needs Matplotlib" in done.stderr:
            self.skipTest(done.stderr)
        return done

    def test_means_and_drift_of_a_table_that_is_still_growing(self) -> None:
        rows = [f"{k},{k},-5,2,{k / 100},{299 + 2 * (k % 2)},1,8,0.99\r\n" for k in range(120)]
        header = "step,time,potential,kinetic,total,temperature,pressure,volume,density\r\n"
        (self.folder / "a $1$.csv").write_text(header + "".join(rows) + "120,120,-")
        (self.folder / "a $1$.log").write_text("Ensemble: NVE\n")
        out = self.report("a $1$", "--begin", "20").stdout
        self.assertIn("100 rows from 20 to 119 ps", out)
        self.assertRegex(out, r"temperature +300\.0+ ± 0\.0+ K")
        self.assertRegex(out, "drift +10 kJ/mol/ns")
        self.assertTrue(self.files()["a $1$.png"].startswith(b"\x89PNG"))

    def test_the_cell_and_restraints_and_drift_only_at_constant_energy(self) -> None:
        job = [*DIPEPTIDE, *flags(steps=4, energy_every=1, restrain_positions="name CA, 100")]
        for name, thermostat, field in (("nvt", "langevin", None), ("field", "none", "0 0 1"), ("nve", "none", None)):
            self.result("run", *job, thermostat=thermostat, electric_field=field, output=name)
            out = self.report(name).stdout
            self.assertEqual("drift" in out, name == "nve")
        self.assertRegex(out, r"restraint +0\.\d+ ± ")
        self.assertIn(f"cell_c       {self.rows('nve')[0]['cell_c']:.5f}", out)

    def test_a_run_without_a_cell_and_one_without_rows(self) -> None:
        self.result("run", *VACUUM, steps=20, energy_every=5, output="a")
        out = self.report("a").stdout
        self.assertIn("Wrote a.png", out)
        self.assertNotIn("density", out)
        self.assertIn("fewer than two rows", self.report("a", "--begin", "1").stderr)


if __name__ == "__main__":
    unittest.main()
