"""scripts/project-scaling, against a stand-in for the launcher and the program whose times and messages are known."""

import subprocess
import sys
import tempfile
import unittest
from importlib.util import find_spec
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/project-scaling"

# A copy takes 1000 µs a step, of which 100 are rebuilds. A rank sends 400 kB of halo in a step, 300 kB in a
# migration, and a window of 500 kB each way. Five ranks fail, and seven hang.
STAND_IN = """#!{python} -S
import json, math, sys, time
option = dict(zip(sys.argv, sys.argv[1:])).get
ranks, copies = int(option("-n", 1)), math.prod(map(int, option("--replicate", "1").split("x")))
if ranks == 5:
    sys.exit(3)
if ranks == 7:
    time.sleep(100)
parts = dict(spread=50, pairs=600, bonded=50, mesh=100, gather=50, integrate=50, migration=20, lists=30, pruning=50)
rebuilds, others = 1 / int(option("--rebuild-interval", 10)), ranks - 1
sent = dict(bytes_per_step=400e3 + 300e3 * rebuilds, messages_per_step=others * (2 + 4 * rebuilds))
if option("--electrostatics") == "ewald":
    sent["bytes_per_step"] += 2 * (500e3 + 4e6 * others / ranks**2)
    sent["messages_per_step"] += 4 * others
layout = dict(patches=[8] * 3, mesh=[80, 80, 156.25], list_radius=1, rebuild_interval=10)
layout.update(outer_radius=1.25, migration_interval=50)
print(json.dumps(dict(
    devices=[dict(name="Stand-in")], atoms=1000 * copies, ranks=ranks, layout=layout, us_per_step=1000 * copies,
    ns_per_day=1000 / copies, phases={{name: us * copies for name, us in parts.items()}}, imbalance=0.25,
    by_rank=[sent] * ranks, peak_host_mib=[1] * ranks)))
"""
DELAYS = ["nvlink-latency", "network-latency", "network-message", "kernel-latency", "kernel-cost", "launch"]
DELAYS += ["event-call", "group-launch", "group-entry", "host-wait", "host-latency", "graph-launch", "graph-update"]
PERFECT = [f"--{name}=1e-9" for name in DELAYS] + [
    "--nvlink-bandwidth=1e9",
    "--network-bandwidth=1e9",
    "--copy-bandwidth=1e9",
    "--contention=1",
]


class ProjectionTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        (self.folder / "stand in").write_text(STAND_IN.format(python=sys.executable))
        (self.folder / "stand in").chmod(0o755)

    def script(self, *words, status=0):
        command = [sys.executable, SCRIPT, *words]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def measure(self, ranks, *options, status=0):
        tools = ["--program", "./stand in", "--launcher", "'./stand in'", "--seconds", "600"]
        sizes = ["--shares", "1x1x1", "--target", f"2x2x2:{ranks}"]
        return self.script("measure", *tools, *sizes, *options, status=status)

    def rows(self, *options):
        lines = self.script("report", "scaling.json", *options).stdout.replace("*", "").splitlines()
        return [
            [cell.strip() for cell in line.split("|")[1:-1]] for line in lines if line[2:3].isdigit() and "|" in line
        ]

    def test_messages_are_told_apart(self):
        self.measure(4)
        sizes = ["200 kB to 3", "300 kB to 3", "500 kB to 3", "750 kB to 3", "300 kB"]
        self.assertEqual(self.rows()[-1], ["4", "25.0%", *sizes])
        self.assertNotIn("stand in", (self.folder / "scaling.json").read_text())

    def test_perfect_links_leave_only_the_imbalance(self):
        self.measure(4)
        self.assertEqual(
            [row[:4] for row in self.rows(*PERFECT)[:3]],
            [["1", "125", "100%", "8000"], ["2", "200", "80%", "5000"], ["4", "400", "80%", "2500"]],
        )

    def test_a_slow_network_limits_the_mesh_and_matters_only_between_nodes(self):
        self.measure(4)
        slow = [*PERFECT, "--network-bandwidth=0.5"]
        self.assertEqual(self.rows(*slow)[2][3], "2500")
        # Kernels take 125 + 200 + 125 + 125. At 500 bytes per µs the mesh's 2500 kB take 5000, the forces 600, and
        # the positions 400, of which spreading hides 125. Rebuilds add 250, and in 50 steps 600 for the bytes of one
        # migration and 4 times 400 for those of the prunings.
        row = self.rows(*slow, "--gpus-per-node=1")[2]
        self.assertEqual((row[5], row[8], row[3]), ("6450", "294", "6744"))

    def test_nodes_with_slabs_keep_part_of_the_window_off_the_network(self):
        self.measure(2)
        # Kernels take 250 + 400 + 250 + 250, and the halo 600 + 150 as above. The transposition's 2000 kB take 4000.
        # Each slab has 4 layers and its window 2.5 more, so that part of the window's 1000 kB takes 769.
        self.assertEqual(self.rows(*PERFECT, "--network-bandwidth=0.5", "--gpus-per-node=1")[1][5], "6669")

    def test_runs_that_fail_leave_the_others(self):
        self.measure("5,8", status=3)
        self.assertEqual([row[0] for row in self.rows()], ["1", "2", "4", "8", "8"])

    def test_a_run_that_hangs_is_given_up(self):
        self.assertIn("out of time", self.measure("7", "--seconds", "1", status=3).stderr)

    def test_mistakes_are_named(self):
        self.assertIn("2x2:4", self.script("measure", "--target", "2x2:4", status=2).stderr)
        self.assertIn("absent.json", self.script("report", "absent.json", status=2).stderr)
        (self.folder / "empty.json").write_text('{"device": "", "one_gpu": [], "ranks": []}')
        self.assertIn("no system", self.script("report", "empty.json", status=2).stderr)
        self.assertIn("positive", self.script("report", "absent.json", "--launch", "0", status=2).stderr)

    @unittest.skipUnless(find_spec("matplotlib"), "needs Matplotlib")
    def test_the_chart_is_drawn(self):
        self.measure(2)
        self.rows("--chart", "chart.png")
        self.assertEqual((self.folder / "chart.png").read_bytes()[1:4], b"PNG")


if __name__ == "__main__":
    unittest.main()
