"""What each command prints and writes."""

import gzip
import math
import os
import statistics
import subprocess
import unittest

import numpy as np
from harness import AMBER, BACKEND, DIPEPTIDE, OCTAHEDRON, PEPTIDE, PROGRAM, ROOT, VACUUM, ProgramTest
from trajectories import read_trajectory

BOLTZMANN = 0.00831446261815324  # kJ/mol/K
BAR = 0.0602214076  # kJ/mol/nm^3


def files_of(case: str) -> dict[str, object]:
    return {"topology": AMBER / case / "system.prmtop.gz", "coordinates": AMBER / case / "system.rst7.gz"}


class Help(ProgramTest):
    def test_only_commands_that_compute_refuse_unconnected_tasks(self) -> None:
        task = os.environ | {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "0"}
        for word, status, text in (
            ("--help", 0, "Usage:"),
            ("--version", 0, "tessera "),
            ("info", 0, "Rank 0:"),
            ("run", 2, "srun started 4 tasks"),
        ):
            done = subprocess.run([PROGRAM, word], env=task, capture_output=True, text=True, check=False)
            self.assertEqual(done.returncode, status, done.stderr)
            self.assertIn(text, done.stdout + done.stderr)

    def test_the_manual_has_every_option(self) -> None:
        text = subprocess.run([PROGRAM, "--help"], capture_output=True, text=True, check=True).stdout
        names = [line.split()[0][2:] for line in text.splitlines() if line.startswith("  --")]
        self.assertIn("ewald-tolerance", names)
        if not (ROOT / "docs").is_dir():
            self.skipTest("a bundle has no manual")
        manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
        self.assertEqual([name for name in names if f"`{name}`" not in manual and f"`--{name}`" not in manual], [])

    def test_version(self) -> None:
        self.assertRegex(self.finish(self.start("--version"))[0], r"^tessera \d+\.\d+\.\d+\n$")


class Info(ProgramTest):
    def test_needs_no_input(self) -> None:
        self.assertEqual(self.result("info")["backend"], BACKEND)

    def test_defaults_follow_the_input_and_say_why(self) -> None:
        settings = self.result("info", **files_of("dipeptide"))["settings"]
        self.assertEqual(settings["cutoff"], {"value": "0.9", "source": "usual with Amber input"})
        self.assertEqual(settings["dispersion-correction"]["value"], "true")
        self.assertEqual(settings["remove-com-motion"]["value"], "false")
        settings = self.result("info", **files_of("vacuum"), thermostat="none")["settings"]
        self.assertEqual(settings["electrostatics"], {"value": "direct", "source": "there is no box"})
        self.assertEqual(settings["remove-com-motion"]["value"], "true")
        self.assertNotIn("cutoff", settings)

    def test_a_hundred_million_atoms_are_counted(self) -> None:
        one, many = self.result("info", *DIPEPTIDE), self.result("info", *DIPEPTIDE, replicate="50x50x50")
        self.assertEqual(many["atoms"], 50**3 * one["atoms"])
        self.assertGreater(many["atoms"], 100_000_000)


class Energy(ProgramTest):
    def test_terms_add_up_and_forces_balance(self) -> None:
        result = self.result("energy", *VACUUM, forces="f.txt")
        potential = result["energy"].pop("potential")
        self.assertAlmostEqual(sum(result["energy"].values()), potential, places=6)
        forces = [[float(word) for word in line.split()] for line in (self.folder / "f.txt").read_text().splitlines()]
        self.assertEqual(len(forces), result["atoms"])
        self.assertGreater(max(map(max, forces)), 10)
        for axis in range(3):
            self.assertAlmostEqual(sum(force[axis] for force in forces), 0, delta=0.01)

    def test_replicas_of_a_skewed_cell_multiply_the_energy(self) -> None:
        one = self.result("energy", *OCTAHEDRON, ewald_tolerance=1e-5)
        six = self.result("energy", *OCTAHEDRON, ewald_tolerance=1e-5, replicate="1x3x2", ranks=2)
        self.assertEqual(six["atoms"], 6 * one["atoms"])
        for term in ("angle", "lj", "coulomb"):
            self.assertAlmostEqual(six["energy"][term] / one["energy"][term], 6, delta=2e-4, msg=term)

    def test_an_open_axis_is_a_periodic_one_with_vacuum(self) -> None:
        a, b, _ = self.result("info", *DIPEPTIDE)["cell"]["lengths"]
        common = {"electrostatics": "reaction-field", "dispersion_correction": "false"}
        slab = self.result("energy", *DIPEPTIDE, **common, periodic="xy")["energy"]
        padded = self.result("energy", *DIPEPTIDE, **common, box=f"{a} {b} 9")["energy"]
        bulk = self.result("energy", *DIPEPTIDE, **common)["energy"]
        self.assertAlmostEqual(slab["potential"], padded["potential"], delta=0.05)
        self.assertGreater(abs(slab["potential"] - bulk["potential"]), 10)


class Bench(ProgramTest):
    def test_reports_each_rank_and_writes_nothing(self) -> None:
        result = self.result("bench", *DIPEPTIDE, steps=20, ranks=2)
        self.assertEqual((result["ranks"], result["backend"], len(result["peak_host_mib"])), (2, BACKEND, 2))
        self.assertAlmostEqual(result["ns_per_day"] * result["us_per_step"], 0.002 * 86.4e6, delta=1e-3)
        self.assertTrue(all(rank["phases"] and rank["bytes_per_step"] > 0 for rank in result["by_rank"]))
        self.assertEqual(self.files(), {})


class Run(ProgramTest):
    def test_table_and_trajectory_describe_the_run(self) -> None:
        info = self.result("info", *PEPTIDE)
        result = self.result("run", *PEPTIDE, steps=130, energy_every=20, trajectory_every=50, output="a")
        self.assertEqual((result["step"], result["finished"]), (130, True))
        self.assertIn("seed = 1", (self.folder / "a.log").read_text())
        rows = self.rows("a")
        self.assertEqual([row["step"] for row in rows], [0, 20, 40, 60, 80, 100, 120, 130])
        self.assertEqual(rows[-1]["time"], 0.26)
        for row in rows:
            self.assertEqual(row["total"], row["potential"] + row["kinetic"])
            self.assertAlmostEqual(2 * row["kinetic"] / BOLTZMANN / row["temperature"], info["degrees_of_freedom"])
            self.assertAlmostEqual(row["temperature"], 300, delta=20)
            self.assertAlmostEqual(row["density"], 1, delta=0.05)
        # Leaving out the kinetic or the constraint part would be wrong by over a thousand bar.
        self.assertAlmostEqual(statistics.mean(row["pressure"] for row in rows), 0, delta=600)

        frames = read_trajectory(self.folder / "a.dcd")
        self.assertEqual([len(frame.positions) for frame in frames], 3 * [info["atoms"]])
        self.assertEqual(frames[-1].cell[0], float(np.float32(10 * info["cell"]["lengths"][0])) / 10)

    def test_frames_have_whole_molecules_in_the_cell(self) -> None:
        lengths = self.result("info", *DIPEPTIDE)["cell"]["lengths"]
        self.result("run", *DIPEPTIDE, steps=100, trajectory_every=100, output="a")
        solvent = read_trajectory(self.folder / "a.dcd")[-1].positions[-900:]
        for water in zip(solvent[::3], solvent[1::3], solvent[2::3], strict=True):
            for hydrogen in water[1:]:
                self.assertAlmostEqual(math.dist(water[0], hydrogen), 0.09572, delta=1e-5)
            for axis in range(3):
                self.assertTrue(-1e-6 <= statistics.mean(atom[axis] for atom in water) <= lengths[axis] + 1e-6)

    def test_the_tail_pressure_counts_the_impulse_of_a_plain_cutoff(self) -> None:
        for modifier, factor, tolerance in (("none", 2, 0.01), ("switch", 1, 1e-6)):
            for on in ("true", "false"):
                self.result(
                    "run", *DIPEPTIDE, steps=0, lj_modifier=modifier, dispersion_correction=on, output=modifier + on
                )
            (corrected,), (plain,) = self.rows(modifier + "true"), self.rows(modifier + "false")
            tail = (corrected["pressure"] - plain["pressure"]) * BAR * plain["volume"]
            self.assertAlmostEqual(tail / corrected["dispersion"], factor, delta=tolerance)

    def test_energy_is_conserved_without_a_thermostat(self) -> None:
        self.result("run", *DIPEPTIDE, thermostat="none", steps=400, energy_every=10, output="a")
        rows = self.rows("a")[1:]
        spread = {name: statistics.stdev(row[name] for row in rows) for name in ("total", "kinetic")}
        self.assertLess(spread["total"], 0.05 * spread["kinetic"])

    def test_a_ramp_heats_the_system(self) -> None:
        ramp = {"initial_temperature": 50, "temperature": 400, "ramp_steps": 200, "friction": 100}
        self.result("run", *DIPEPTIDE, **ramp, draw_velocities="true", steps=200, energy_every=100, output="a")
        for row, wanted in zip(self.rows("a"), (50, 225, 400), strict=True):
            self.assertAlmostEqual(row["temperature"], wanted, delta=40)

    def test_open_boundaries_grow_around_molecules_that_fly_apart(self) -> None:
        # The last water leaves the droplet at 4 nm/ps; Amber's unit of velocity is 2.0455 nm/ps.
        lines = gzip.decompress((AMBER / "dipeptide/system.rst7.gz").read_bytes()).decode().splitlines()
        atoms = int(lines[1].split()[0])
        text = "".join(line.rstrip("\n") for line in lines[2 : 2 + (atoms + 1) // 2])
        positions = [float(text[at : at + 12]) for at in range(0, 36 * atoms, 12)]
        lift = max(positions[2::3]) + 12 - positions[-1]
        for at in (-7, -4, -1):
            positions[at] += lift
        body = [
            "".join(f"{value:12.7f}" for value in values[at : at + 6])
            for values in (positions, [0.0] * (3 * atoms - 9) + [0, 0, 4 / 2.0455] * 3)
            for at in range(0, 3 * atoms, 6)
        ]
        (self.folder / "flying.rst7").write_text("\n".join(["flying", f"{atoms:6d}", *body, ""]))

        job = {"coordinates": "flying.rst7", "thermostat": "none", "electrostatics": "reaction-field", "periodic": "xy"}
        job |= {
            "dispersion_correction": "false",
            "energy_every": "50",
            "trajectory_every": "100",
            "trajectory_format": "nc",
        }
        self.result("run", *DIPEPTIDE, **job, steps=400, output="a")
        frames = read_trajectory(self.folder / "a.nc")
        self.assertGreater(frames[-1].cell[2], frames[0].cell[2])
        self.assertEqual(frames[-1].cell[:2] + frames[-1].cell[3:], frames[0].cell[:2] + frames[0].cell[3:])
        self.assertAlmostEqual(frames[-1].positions[-3][2] - frames[0].positions[-3][2], 4 * 0.8, delta=0.02)

        self.result("run", *DIPEPTIDE, **job, steps=333, output="b", ranks=3)
        self.result("run", *DIPEPTIDE, **job, steps=400, output="b", ranks=2)
        self.assert_same_files("a", "b", ("csv", "nc", "chk"))


if __name__ == "__main__":
    unittest.main()
