"""The PLUMED client. It is skipped unless PLUMED_KERNEL is set."""

import gzip
import os
import subprocess
import sys
import unittest

import numpy as np
from clients import PROBE, ClientTest, clients
from harness import DIPEPTIDE, PROGRAM, ROOT, VACUUM, flags

RESTRAINTS = """
a: COM ATOMS=1-6
b: COM ATOMS=17-22
water: COM ATOMS=23-25
d: DISTANCE ATOMS=a,water
bend: ANGLE ATOMS=a,9,b
phi: TORSION ATOMS=5,7,9,15
RESTRAINT ARG=d,bend,phi AT=0.4,1.5707963267948966,1.0471975511965976 KAPPA=300,50,20
"""
PULLS = clients(
    "pull distance 'index 1-6' 'index 23-25' k=300 target=0.4",
    "pull angle 'index 1-6' 'index 9' 'index 17-22' k=50 target=90",
    "pull dihedral 'index 5' 'index 7' 'index 9' 'index 15' k=20 target=60",
)
METADYNAMICS = """
phi: TORSION ATOMS=5,7,9,15
near: COORDINATION GROUPA=6 GROUPB=23-200:3 R_0=0.3 NLIST NL_CUTOFF=0.8 NL_STRIDE=4
RESTRAINT ARG=near AT=0 KAPPA=5
hills: METAD ARG=phi PACE=5 HEIGHT=2 SIGMA=0.3 BIASFACTOR=6 FILE={0}.hills
PRINT ARG=phi,near,hills.bias STRIDE=2 FILE={0}.colvar
"""
# It needs the kernel's symbols without being linked against it, as `plumed mklib` can leave a plugin.
PLUGIN = """
#include <pthread.h>
#include <stdio.h>
extern int plumed_symbol_table;
__attribute__((constructor)) static void start(void) {
  pthread_key_t key;
  for (int taken = 0; taken < 4; ++taken) {
    if (pthread_key_create(&key, NULL) || pthread_setspecific(key, &plumed_symbol_table)) return;
  }
  if (pthread_getspecific(key) == &plumed_symbol_table) fclose(fopen("started", "w"));
}
"""


class Plumed(ClientTest):
    def plumed(self, text: str, name: str = "plumed.dat") -> list[str]:
        (self.folder / name).write_text(text)
        return ["--plumed", name]

    def test_a_restraint_agrees_with_the_pull_client(self) -> None:
        for system, text, pulls in (
            (DIPEPTIDE, RESTRAINTS, PULLS),
            (
                VACUUM,
                "d: DISTANCE ATOMS=2,19\nRESTRAINT ARG=d AT=2 KAPPA=90\n",
                clients("pull distance 'index 2' 'index 19' k=90 target=2"),
            ),
        ):
            _, plain_forces, plain_virial = self.evaluate(*system)
            energy, forces, virial = self.evaluate(*system, *pulls)
            seen = self.evaluate(*system, *self.plumed(text))
            self.assertGreater(
                min(energy, np.abs(forces - plain_forces).max(), np.abs(virial - plain_virial).max()), 10
            )
            for actual, expected, tolerance in zip(seen, (energy, forces, virial), (1e-5, 5e-4, 1e-4), strict=True):
                np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)

    def test_its_libraries_leave_the_thread_specific_values_of_others_alone(self) -> None:
        """CUDA's driver keeps its context in one. This runs on the CPU, where nothing else changes them."""
        self.plumed("d: DISTANCE ATOMS=2,19\nRESTRAINT ARG=d AT=2 KAPPA=90\n")
        both = clients(f"{PROBE} keys", "plumed plumed.dat")
        self.result("run", *VACUUM, *both, backend="cpu", steps=5, output="md")
        self.assertGreater(self.rows("md")[0]["external"], 10)

    def test_a_plugin_finds_the_kernel_and_gets_keys_of_its_own(self) -> None:
        (self.folder / "plugin.c").write_text(PLUGIN)
        subprocess.run(["cc", "-shared", "-fPIC", "plugin.c", "-o", "plugin.so"], cwd=self.folder, check=True)
        self.plumed("LOAD FILE=./plugin.so\nd: DISTANCE ATOMS=2,19\nRESTRAINT ARG=d AT=2 KAPPA=90\n")
        both = clients(f"{PROBE} keys", "plumed plumed.dat")
        self.result("run", *VACUUM, *both, backend="cpu", steps=5, output="watched")
        (self.folder / "started").unlink()
        self.result("run", *VACUUM, plumed="plumed.dat", steps=5, output="md")
        self.assertTrue((self.folder / "started").exists())

    def test_it_steers_as_the_pull_client_does(self) -> None:
        """After the first step, PLUMED gets only the atoms that it asks for."""
        job = [*DIPEPTIDE, *flags(barostat="monte-carlo", barostat_every=10, steps=30, energy_every=5)]
        self.result("run", *job, *PULLS, output="pull")
        self.result("run", *job, *self.plumed(RESTRAINTS), output="plumed")
        for first, second in zip(self.rows("pull"), self.rows("plumed"), strict=True):
            self.assertAlmostEqual(first["external"], second["external"], delta=1e-3)
            self.assertAlmostEqual(first["volume"], second["volume"], delta=1e-9)
        self.assertIn("Action RESTRAINT", (self.folder / "plumed.plumed.log").read_text())

    def metadynamics(self, prefix: str) -> list[str]:
        return [*DIPEPTIDE, *self.plumed(METADYNAMICS.format(prefix), f"{prefix}.dat"), "--output", prefix]

    def test_metadynamics_is_the_same_on_any_ranks_and_goes_on_after_a_kill(self) -> None:
        job = [*self.metadynamics("killed"), *flags(checkpoint_every=20, energy_every=1)]
        self.kill_when_longer("killed.csv", 12000, *job)
        steps = (self.folder / "killed.csv").read_text().count("\n") + 20
        with (self.folder / "killed.hills").open("a") as file:
            file.write("9.0 0.0 0.3 500 6\n9.01 0.")
        self.result("run", *job, steps=steps)
        self.assertRegex(self.messages, "Resuming from the checkpoint at step [1-9]")

        self.result("run", *self.metadynamics("one"), steps=steps, energy_every=1)
        self.result("run", *self.metadynamics("three"), steps=steps, energy_every=7, ranks=3)
        self.assert_same_files("one", "three", ("hills", "colvar"))
        np.testing.assert_allclose(self.series("one.hills")[:, 0], 0.002 * np.arange(5, steps, 5), atol=1e-9)
        for extension in ("hills", "colvar"):
            np.testing.assert_allclose(self.series(f"killed.{extension}"), self.series(f"one.{extension}"), atol=2e-3)
        self.assertEqual([name for name in self.files() if name.startswith("bck.")], [])

    def hills(self, action: str = "FILE=HILLS", first_line: str = "") -> list[str]:
        text = f"{first_line}\nphi: TORSION ATOMS=5,7,9,15\nMETAD ARG=phi PACE=5 HEIGHT=2 SIGMA=0.3 {action}\n"
        return [*VACUUM, *self.plumed(text), "--seed", "1"]

    def refusal(self, command: str, *words: str) -> str:
        before = self.files()
        message = self.error(2, command, *words)
        self.assertEqual(self.files(), before)
        return message

    def test_other_commands_leave_a_runs_files_alone(self) -> None:
        job = self.hills(f"FILE={{{self.folder}/HILLS}} GRID_MIN=-pi GRID_MAX=pi GRID_WFILE=grid GRID_WSTRIDE=5")
        self.result("run", *job, steps=50)
        before = self.files()
        for command in ("energy", "bench", "info", "minimize"):
            self.result(command, *job, steps=20, output="min")
        self.assertEqual({name: text for name, text in self.files().items() if not name.startswith("min.")}, before)
        self.assertIn("PLUMED", self.refusal("energy", *job, "--forces", "HILLS"))

    def test_changed_input_and_changed_hills_are_refused(self) -> None:
        (self.folder / "more.dat").write_text("d: DISTANCE ATOMS=2,19\nRESTRAINT ARG=d AT=1 KAPPA=9\n")
        job = self.hills(first_line="INCLUDE FILE=more.dat")
        self.result("run", *job, steps=50)
        good = self.files()
        for name, content, cause in (
            ("plumed.dat", good["plumed.dat"].replace(b"HEIGHT=2", b"HEIGHT=3"), "PLUMED's input was"),
            ("more.dat", good["more.dat"].replace(b"AT=1", b"AT=2"), "more.dat has changed"),
            ("HILLS", good["HILLS"][:-100], "HILLS has"),
            ("HILLS", good["HILLS"].replace(b"0.3", b"0.4", 1), "HILLS no longer starts"),
        ):
            (self.folder / name).write_bytes(content)
            self.assertIn(cause, self.refusal("run", *job, "--steps", "60"))
            (self.folder / name).write_bytes(good[name])
        self.result("run", *job, steps=60)
        self.assertEqual(len(self.series("HILLS")), 11)

    def test_its_outputs_replace_no_input_and_no_other_output(self) -> None:
        (self.folder / "more.dat").write_text("d: DISTANCE ATOMS=2,19\n")
        for name in ("plumed.dat", "more.dat", "tessera.csv"):
            job = self.hills(f"FILE={name}", "INCLUDE FILE=more.dat")
            self.assertIn("choose another name", self.refusal("run", *job, "--steps", "10"))

    def test_two_runs_do_not_share_hills(self) -> None:
        process = self.start("run", *self.hills(), steps=10**9, output="a")
        self.wait_until(process, lambda: self.size("HILLS") > 0)
        self.assertIn("HILLS.lock", self.error(2, "run", *VACUUM, plumed="plumed.dat", steps=10, output="b"))

    def test_a_kill_before_the_first_checkpoint_doubles_no_hill(self) -> None:
        self.result("run", *self.hills(), steps=21, output="first")
        job = [*self.hills(first_line="RESTART"), *flags(checkpoint_every=0, output="second")]
        self.kill_when_longer("HILLS", self.size("HILLS") + 1000, *job)
        self.result("run", *job, steps=31)
        np.testing.assert_allclose(self.series("HILLS")[:, 0], 0.01 * np.array([1, 2, 3, 4, 1, 2, 3, 4, 5, 6]))

    def test_extending_a_stage_keeps_the_hills_of_the_next(self) -> None:
        job = self.hills(first_line="RESTART")
        (self.folder / "HILLS").touch()
        for prefix in ("first", "second"):
            self.result("run", *job, steps=21, output=prefix)
        both = self.files()["HILLS"]
        self.result("run", *job, steps=26, output="first")
        self.assertEqual((len(self.series("HILLS")), self.files()["HILLS.backup1"]), (5, both))

    def test_it_does_not_resume_without_its_bias(self) -> None:
        grid = "GRID_MIN=-pi GRID_MAX=pi GRID_BIN=100 GRID_WSTRIDE=1000"
        job = self.hills(f"{grid} GRID_WFILE=old RESTART=NO")
        self.result("run", *job, steps=21, output="first")
        self.assertIn("turns RESTART off", self.refusal("run", *job, *flags(steps=30, output="first")))
        job = self.hills(f"{grid} GRID_RFILE=old GRID_WFILE=new")
        self.result("run", *job, steps=21)
        self.assertIn("without the bias in HILLS", self.refusal("run", *job, "--steps", "30"))
        (self.folder / "old").write_bytes(self.files()["new"])
        self.result("run", *job, steps=30)

    def test_a_failed_start_takes_its_hills_back(self) -> None:
        self.result("run", *self.hills(), steps=21, output="first")
        before = self.files()["HILLS"]
        wall = "RESTART\nd: DISTANCE ATOMS=2,19\nMOVINGRESTRAINT ARG=d STEP0=30 AT0=0 KAPPA0=0 STEP1=31 KAPPA1=1e9"
        self.assertRegex(self.error(3, "run", *self.hills(first_line=wall), steps=500), r"step 3\d")
        self.assertEqual(self.files()["HILLS"], before)
        self.result("run", *self.hills(first_line="RESTART"), steps=6)
        self.assertEqual(len(self.series("HILLS")), 5)

    def test_compressed_hills_are_cut_back(self) -> None:
        job = [*self.hills("FILE=HILLS.gz"), *flags(checkpoint_every=0)]
        self.result("run", *job, steps=20)
        self.kill_when_longer("HILLS.gz", self.size("HILLS.gz") + 1000, *job)
        self.result("run", *job, steps=41)
        hills = np.loadtxt(gzip.decompress(self.files()["HILLS.gz"]).decode().splitlines())
        np.testing.assert_allclose(hills[:, 0], 0.01 * np.arange(1, 9))

    def test_it_is_told_of_each_checkpoint(self) -> None:
        """Only then is this grid written. A stop that nobody could foresee counts too."""
        job = self.hills("GRID_MIN=-pi GRID_MAX=pi GRID_WFILE=grid GRID_WSTRIDE=1000000000")
        step = self.result("run", *job, steps=10**9, max_hours="0.01s", ranks=2)["step"]
        stopped = self.files()["grid"]
        self.assertGreater(self.series("grid")[:, 1].max(), 1)
        self.result("run", *job, steps=step, output="whole")
        self.assertEqual(self.files()["grid"], stopped)

    def test_opes_resumes_from_the_state_of_the_checkpoint(self) -> None:
        def opes(name: str) -> list[str]:
            text = (
                "phi: TORSION ATOMS=5,7,9,15\n"
                f"o: OPES_METAD ARG=phi PACE=5 BARRIER=30 SIGMA=0.2 FILE={name}.kernels FMT=%.12f "
                f"STATE_WFILE={name}.state STATE_RFILE={name}.state\n"
                f"PRINT ARG=phi,o.bias,o.nker FILE={name}.colvar\n"
            )
            return [*VACUUM, *self.plumed(text, f"{name}.dat"), *flags(seed=1, output=name)]

        probe = self.start("energy", *opes("a"))
        if "OPES_METAD" in probe.communicate()[1] and probe.returncode == 2:
            self.skipTest("this PLUMED was built without OPES")
        self.result("run", *opes("whole"), steps=90)
        for steps in (30, 60):
            self.result("run", *opes("a"), steps=steps)
        (self.folder / "a.chk").unlink()  # as if it was killed between PLUMED's state and the checkpoint
        self.result("run", *opes("a"), steps=90)
        self.assertIn("from the checkpoint at step 30", self.messages)
        np.testing.assert_allclose(self.series("a.colvar"), self.series("whole.colvar"), atol=2e-3)

    def test_multiple_walkers_share_their_hills_also_after_a_kill(self) -> None:
        """The hills are so wide that each adds its whole height to the bias, which thus counts those that are felt."""
        text = (
            "d: DISTANCE ATOMS=2,19\nm: METAD ARG=d PACE=10 HEIGHT=1 SIGMA=1000 "
            "WALKERS_N=3 WALKERS_ID={replica} WALKERS_DIR=. WALKERS_RSTRIDE=1\nPRINT ARG=m.bias FILE=COLVAR\n"
        )
        job = [*VACUUM, *self.plumed(text), *flags(replicas=3, output="md", checkpoint_every=100, energy_every=5)]
        (self.folder / "HILLS.2").write_text("#! FIELDS time d sigma_d height biasf\n" + "0 1 1000 50 -1\n" * 3)
        self.kill_when_longer("md.r000.csv", 20000, *job)
        steps = (self.folder / "md.r000.csv").read_text().count("\n") * 5 // 100 * 100 + 300
        self.result("run", *job, steps=steps, ranks=2)
        for walker in range(3):
            hills, printed = self.series(f"HILLS.{walker}"), self.series(f"COLVAR.{walker}")
            np.testing.assert_allclose(hills[:, 0], 0.002 * np.arange(10, steps, 10), atol=1e-9)
            self.assertEqual(len(printed), steps)
            # The walkers wait for each other every 100 steps, so another's last 11 hills may not have been seen.
            self.assertLessEqual(printed[-1, 1], 3 * len(hills) + 0.01)
            self.assertGreaterEqual(printed[-1, 1], 3 * len(hills) - 22.01)
        self.assertTrue((self.folder / "HILLS.backup1.2").exists())
        refused = self.plumed(text.replace("WALKERS_RSTRIDE=1", "WALKERS_MPI"), "mpi.dat")
        self.assertIn("mpi.dat:2: WALKERS_MPI", self.error(2, "run", *VACUUM, *refused, replicas=3, steps=1))
        ladder = flags(temperatures="300 310 320", exchange_every=10, steps=1)
        self.assertIn("cannot be told of a new temperature", self.error(2, "run", *VACUUM, *self.plumed(text), *ladder))

    def test_the_alanine_example_runs(self) -> None:
        """Far too briefly for the two methods to agree, but the windows find the extended basin and the barrier."""
        script = [sys.executable, "-B", ROOT / "examples/alanine/free_energy.py", "--program", PROGRAM]
        brief = flags(window_ns=0.02, metadynamics_ns=0.02, replicas=1, jobs=1, folder=self.folder)
        done = subprocess.run([*script, *brief], capture_output=True, text=True, check=False)
        self.assertIn("the two differ by at most", done.stdout, done.stderr)
        phi, umbrella, metadynamics = np.loadtxt(self.folder / "free-energy.csv", delimiter=",", skiprows=1).T
        self.assertLess(max(phi[umbrella.argmin()], phi[metadynamics.argmin()]), -50)
        self.assertGreater(umbrella[phi == 3], 25)

    def test_mistakes_are_named(self) -> None:
        job = [*VACUUM, *flags(steps=2, output="md")]
        self.assertIn("absent.dat", self.error(2, "run", *job, plumed="absent.dat"))
        self.assertRegex(
            self.error(2, "run", *job, *self.plumed("NONSENSE X=1\n"), ranks=2), "client plumed: .*NONSENSE"
        )
        self.assertIn("999", self.error(2, "run", *job, *self.plumed("d: DISTANCE ATOMS=1,999\n")))
        bias = self.plumed("e: ENERGY\nRESTRAINT ARG=e AT=0 KAPPA=1\n")
        self.assertIn("client plumed: the variable ENERGY is not supported", self.error(3, "run", *job, *bias))
        for kernel, cause in (("", "set PLUMED_KERNEL"), ("absent.so", "absent.so"), ("libm.so.6", "not the kernel")):
            self.set_variables(PLUMED_KERNEL=kernel)
            self.assertIn(cause, self.error(2, "run", *job, *bias))
        self.assertEqual(list(self.files()), ["plumed.dat"])


if __name__ == "__main__":
    if not os.environ.get("PLUMED_KERNEL"):
        print("PLUMED_KERNEL is not set; scripts/test installs PLUMED where conda-forge can be reached")
        sys.exit(77)
    unittest.main()
