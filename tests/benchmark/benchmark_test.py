"""scripts/benchmark: its report on results whose figures are known, and the arithmetic of its measurements."""

import json
import subprocess
import sys
import tempfile
import unittest
from importlib.util import find_spec
from pathlib import Path

import numpy as np

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
sys.path.insert(0, str(SCRIPTS))

from lib.benchmark.gromacs import Gromacs  # noqa: E402
from lib.benchmark.openmm import replicate_xml  # noqa: E402
from lib.benchmark.systems import SYSTEMS  # noqa: E402
from lib.benchmark.tessera import Evaluation, drift_of  # noqa: E402


def speed(atoms, us_per_step):
    memory = {"device_mib": 500 + 600 * atoms / 2**20, "host_mib": 100 + 250 * atoms / 2**20}
    timing = {"us_per_step": us_per_step, "phases": {"pairs": us_per_step / 2}, "setup_seconds": 0.5}
    return {"atoms": atoms, "device": "a GPU", **timing, **memory}


def peer(us_per_step):
    return {"version": "1.0", "us_per_step": us_per_step, "settings": "quick", "force_error": 8e-4}


class ReportTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def benchmark(self, *arguments, status=0):
        command = [sys.executable, SCRIPTS / "benchmark", *arguments]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, encoding="utf-8", check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def write(self, name, **results):
        (self.folder / name).write_text(json.dumps({"backend": "cuda", **results}))
        return name

    def test_later_files_replace_parts_and_the_figures_follow(self):
        early = {"npt": {"speed": speed(20000, 999), "gromacs": peer(200), "openmm": peer(150)}}
        late = {
            "npt": {"speed": speed(20000, 60), "accuracy": {"force_error": 5.12e-4}},
            "dhfr": {"speed": speed(20000, 50), "drift": {"per_atom": -3e-4, "error": 1.2e-4, "picoseconds": 200}},
        }
        sizes = [speed(20000, 50), speed(2000000, 2000)]
        files = [self.write("early.json", systems=early), self.write("late run.json", systems=late, sizes=sizes)]
        chart = ["--chart", "chart.png"] if find_spec("matplotlib") else []
        lines = self.benchmark("report", *files, "--merged", "all.json", *chart).stdout.splitlines()
        for line in (
            "| DHFR | 20,000 | 3,456 | 50.0 |  |  |  |  |",
            "| ApoA1, NPT at 4 fs | 20,000 | 5,760 | 60.0 | 200.0 | 150.0 | 3.33 | 2.50 |",
            "| ApoA1, NPT at 4 fs | 5.1e-4 | 8.0e-4 | 8.0e-4 |  |  |",
            "| DHFR |  |  |  | -3.0e-4 ± 1e-4 | 200 |",
            "| 2,000,000 | 2,000 | 1.00 | 1,644 | 577 | 0.5 |",
            "Each atom adds 250 bytes on the host and 600 on the device.",
        ):
            self.assertIn(line, lines)
        self.assertEqual(self.benchmark("report", "all.json").stdout.splitlines(), lines)
        if chart:
            self.assertEqual((self.folder / "chart.png").read_bytes()[1:4], b"PNG")

    def test_multiple_time_steps_have_rows_of_their_own(self):
        drift = {"per_atom": 4e-4, "error": 2e-4, "picoseconds": 500}
        dhfr = {"speed": speed(20000, 50), "mesh-every 3": {"us_per_step": 40, "plain_us_per_step": 48, **drift}}
        large = {"mesh-every 2": {"us_per_step": 800, "plain_us_per_step": 900}}
        text = self.benchmark("report", self.write("a.json", systems={"dhfr": dhfr, "apoa1x12": large})).stdout
        for line in (
            "| DHFR | 20,000 | 3,456 | 50.0 |",
            "| DHFR | 3 | 4,320 | 40.0 | 1.20 | 4.0e-4 ± 2e-4 | 500 |",
            "| ApoA1 × 12 | 2 | 216.0 | 800.0 | 1.12 |  |  |",
        ):
            self.assertIn(line, text.splitlines())

    def test_mistakes_are_named(self):
        (self.folder / "text.json").write_text("no")
        gpu, cpu = self.write("gpu.json"), self.write("cpu.json", backend="cpu")
        measure = ["measure", "--data", ".", "--program", "true"]
        for arguments, cause in (
            (["report", "absent.json"], "absent.json"),
            (["report", "text.json"], "text.json"),
            (["report", gpu], "no measurement"),
            (["report", gpu, cpu], "cpu.json"),
            ([*measure, "--output", cpu], "cpu.json"),
            ([*measure, "--systems", "membrane"], "membrane.top.gz"),
            ([*measure, "--parts", "peers"], "--gromacs"),
        ):
            self.assertIn(cause, self.benchmark(*arguments, status=2).stderr)


class ArithmeticTest(unittest.TestCase):
    def test_drift_is_per_atom_and_nanosecond_and_ignores_the_start(self):
        times = np.arange(100.0)
        drift = drift_of(times, 0.02 * times + 500 * (times < 10), 10000)
        self.assertAlmostEqual(drift["per_atom"], 2e-3)
        self.assertAlmostEqual(drift["error"], 0)

    def test_the_error_of_a_drift_covers_white_noise_and_random_walks(self):
        times, noise = np.arange(500.0), np.random.default_rng(1).normal(size=(200, 500))
        for runs in (noise, noise.cumsum(axis=1)):
            drifts = [drift_of(times, totals, 1) for totals in runs]
            ratio = np.mean([drift["error"] for drift in drifts]) / np.std([drift["per_atom"] for drift in drifts])
            self.assertTrue(0.6 < ratio < 2, ratio)

    def test_virtual_sites_do_not_count_in_the_force_error(self):
        reference = Evaluation(-200, np.array([[3.0, 4, 0], [0, 0, 0]]))
        errors = Evaluation(-199, np.array([[3.0, 4, 1], [7, 7, 7]])).errors(reference)
        self.assertAlmostEqual(errors["force_error"], 0.2)
        self.assertAlmostEqual(errors["energy_error"], 0.005)

    def test_copies_of_a_system_shift_the_atoms_and_not_the_maps(self):
        item = '<Torsion a1="{}" b4="{}" map="1"/>'
        self.assertEqual(
            replicate_xml(f"<Torsions>{item.format(0, 7)}</Torsions>", 10, 2),
            f"<Torsions>{item.format(0, 7)}{item.format(10, 17)}</Torsions>",
        )


class SearchTest(unittest.TestCase):
    def test_gromacs_gets_past_one_slow_timing_but_not_past_two(self):
        times, tried = {10: 2300, 20: 1500, 30: 2000, 40: 1200, 50: 1250, 60: 1300}, []

        class Timed(Gromacs):
            def time(self, settings, _steps):
                tried.append(settings.search_every)
                return times[settings.search_every] * (1 if settings.bonded == "gpu" else 2)

        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / "md.log").write_text("GROMACS version: 2026.3")
            *_, best = Timed("gmx", True, 1, SYSTEMS["martini"], Path(folder)).search(100)
        self.assertEqual(best["us_per_step"], 1200)
        self.assertEqual(tried, [20, 10, 30, 40, 50, 60, 40])


if __name__ == "__main__":
    unittest.main()
