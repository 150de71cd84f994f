"""The batch scripts run the example on a real Slurm."""

import csv
import os
import pty
import re
import select
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

from cluster import CPUS, Cluster, installed

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ["TESSERA_PROGRAM"]
PREFIX = "my run; $(touch injected)"
# The wall-time limit ends a run that outlives a killed test.
RUN = ["-c", "run.ini", "--output", PREFIX, "--energy-every", "10", "--max-hours", "0.2"]
ENDED = ("COMPLETED", "FAILED", "CANCELLED")


class JobsTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.cluster = Cluster()
        cls.addClassCleanup(cls.cluster.close)
        cls.cluster.start()

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="a user's ", dir=self.cluster.folder))
        shutil.copytree(ROOT / "examples/peptide", self.folder, dirs_exist_ok=True)
        self.use_program(PROGRAM)
        self.energies = self.folder / f"{PREFIX}.csv"
        self.addCleanup(self.cluster.cancel_jobs)

    def use_program(self, program):
        (self.folder / "site.sh").write_text(f"program={shlex.quote(str(program))}\n")

    def set_steps(self, steps):
        """In the file, since a requeued job keeps its command line."""
        file = self.folder / "run.ini"
        file.write_text(re.sub(r"(?m)^steps\b.*", f"steps = {steps}", file.read_text()))

    def start(self, *command):
        done = self.cluster.run(*command, cwd=self.folder, TESSERA_SITE="site.sh")
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout.split()[-1]

    def submit(self, *arguments):
        return self.start(ROOT / "slurm/submit", *arguments)

    def output(self, job):
        return "".join(file.read_text() for file in self.folder.glob(f"tessera*-{job}.out"))

    def wait(self, job, condition, what):
        self.cluster.wait_until(lambda: condition() or self.cluster.job(job)["JobState"] in ENDED, what)
        self.assertTrue(condition(), self.output(job))

    def expect_end(self, job, state, status, requeues):
        self.wait(job, lambda: self.cluster.job(job)["JobState"] == state, f"the job to be {state}")
        record = self.cluster.job(job)
        self.assertEqual((record["ExitCode"], record["Restarts"]), (f"{status}:0", str(requeues)), self.output(job))

    def await_requeue(self, job):
        def requeued():
            record = self.cluster.job(job)
            return record["Restarts"] == "1" and record["JobState"] == "PENDING"

        self.wait(job, requeued, "the job to be requeued")

    def release(self, job):
        """Slurm holds a requeued job for two minutes, and refuses it in the second in which it stopped."""
        time.sleep(2)
        self.cluster.run("scontrol", "update", "job", job, "StartTime=now")

    def last_step(self):
        with self.energies.open() as file:
            return int(list(csv.DictReader(file))[-1]["step"])

    def test_plain_sbatch_runs_the_example(self):
        self.set_steps(20)
        job = self.start("sbatch", ROOT / "slurm/one-gpu.sbatch", *RUN)
        self.expect_end(job, "COMPLETED", 0, requeues=0)
        self.assertEqual(self.last_step(), 20)
        self.assertFalse((self.folder / "injected").exists())

    def test_a_protocol_submits_its_production(self):
        settings = [f"TESSERA_PROGRAM={PROGRAM}", "TESSERA_STEP_FACTOR=4e-6", "TESSERA_SUBMIT=--ranks=1"]
        job = self.start("env", *settings, ROOT / "examples/octahedron/run.sh", "--threads", "1")
        self.expect_end(job, "COMPLETED", 0, requeues=0)
        self.assertIn("Finished at step 10 after 0 requeue(s)", self.output(job))

    def test_a_node_is_filled_with_ranks(self):
        job = self.submit("one-node", "bench", "-c", "run.ini", "--steps", "20", "--json")
        self.expect_end(job, "COMPLETED", 0, requeues=0)
        self.assertRegex(self.output(job), rf'"ranks": *{CPUS}\b')

    def requeue_and_finish(self, job):
        """Stops a running job by a signal, and lets its second part end soon after. Returns the last step."""
        self.cluster.run("scancel", "--signal=USR1", job)
        self.await_requeue(job)
        steps = int(re.search(r"Stopped at step (\d+); requeueing", self.output(job))[1]) // 10 * 10 + 20
        self.set_steps(steps)
        self.release(job)
        self.expect_end(job, "COMPLETED", 0, requeues=1)
        return steps

    def test_a_stopped_run_requeues_itself_and_finishes(self):
        self.set_steps(10**9)
        job = self.submit("until-finished", *RUN)
        self.wait(job, lambda: self.energies.exists() and self.energies.read_text().count("\n") > 2, "some steps")
        steps = self.requeue_and_finish(job)
        with self.energies.open() as file:
            self.assertEqual([int(row["step"]) for row in csv.DictReader(file)], list(range(0, steps + 1, 10)))
        self.assertEqual(list(self.folder.glob(".tessera-*")), [])

    def test_an_ensemble_requeues_itself_as_one_job(self):
        self.set_steps(10**9)
        ladder = ["--replicas", "3", "--temperatures", "300", "to", "302", "--exchange-every", "10"]
        job = self.submit("until-finished", *RUN, *ladder)
        exchanges = self.folder / f"{PREFIX}.exchange.csv"
        self.wait(job, lambda: exchanges.exists() and exchanges.read_text().count("\n") > 2, "an exchange")
        steps = self.requeue_and_finish(job)
        for name in ("exchange", "r000", "r002"):
            with (self.folder / f"{PREFIX}.{name}.csv").open() as file:
                self.assertEqual([int(row["step"]) for row in csv.DictReader(file)], list(range(0, steps + 1, 10)))

    def test_umbrella_windows_run_as_an_array(self):
        self.set_steps(2)
        (self.folder / "windows.txt").write_bytes(b"# target and k\r\n1.25 100\r\n\r\n1.5 200 # last\r\n")
        pull = "pull distance 'resid 1' 'resid 10' target={1} k={2}"
        self.submit("umbrella", "windows.txt", "-c", "run.ini", "--client", pull)
        self.cluster.wait_until(lambda: not self.cluster.run("squeue", "--noheader").stdout, "the array to end")
        for task, target, k in ((1, "1.25", 100), (2, "1.5", 200)):
            self.assertRegex(self.output(f"*_{task}"), rf"(?s)seed = {task} .*Finished at step 2 after 0")
            header, _, row = (self.folder / f"window-{task}.pull.dat").read_text().splitlines()
            self.assertIn(f"k = {k} ", header)
            self.assertEqual(row.split()[2], target)

    def test_commands_run_alone_in_an_interactive_shell_of_several_tasks(self) -> None:
        program = shlex.quote(PROGRAM)
        commands = {
            f"{program} --help": "Usage:",
            f"{program} --version": "tessera ",
            f"{program} info": "Rank 0:",
            f"{program} energy -c run.ini": "potential",
            f"srun --overlap --mpi=pmix {program} info </dev/null": "Rank 1:",
        }
        for mpi in ("none", "pmix"):
            script = "".join(f"timeout 60 {line} >{mpi}{n} 2>&1 &&\n" for n, line in enumerate(commands))
            keyboard, terminal = pty.openpty()
            self.addCleanup(os.close, keyboard)
            self.addCleanup(os.close, terminal)
            (self.folder / "typed").write_text(script + "true\n")
            shell = subprocess.Popen(
                ["srun", f"--mpi={mpi}", f"--ntasks={CPUS}", "--pty", "bash", "--norc"],
                stdin=terminal,
                stdout=terminal,
                stderr=terminal,
                cwd=self.folder,
                env=self.cluster.environment | {"PS1": "ready>", "HISTFILE": ""},
            )
            self.addCleanup(shell.kill)
            shown = b""
            while b"ready>" not in shown:
                self.assertTrue(select.select([keyboard], [], [], 120)[0], shown)
                shown += os.read(keyboard, 4096)
            os.write(keyboard, b"source typed; exit\n")
            status = shell.wait(timeout=300)
            for n, expected in enumerate(commands.values()):
                self.assertIn(expected, (self.folder / f"{mpi}{n}").read_text())
            self.assertEqual(status, 0)

    def test_bad_input_is_not_requeued(self):
        job = self.submit("until-finished", "-c", "absent.ini")
        self.expect_end(job, "FAILED", 2, requeues=0)
        self.assertIn("absent.ini", self.output(job))

    def test_a_run_without_progress_is_not_requeued_again(self):
        stuck = self.folder / "stuck"
        stuck.write_text("""#!/bin/sh\necho '{"step": 7, "finished": false}'\n""")
        stuck.chmod(0o755)
        self.use_program(stuck)
        job = self.submit("--ranks=1", "until-finished")
        self.await_requeue(job)
        self.release(job)
        self.expect_end(job, "FAILED", 2, requeues=1)
        self.assertIn("still at step 7", self.output(job))

    def test_a_weak_study_is_submitted(self):
        study = ["weak", "--submit", "--ranks", "1,2", "--output", PREFIX, "-c", "run.ini", "--steps", "20"]
        job = self.start(sys.executable, ROOT / "scripts/scaling", *study)
        self.expect_end(job, "COMPLETED", 0, requeues=0)
        with (self.folder / f"{PREFIX}.csv").open() as file:
            one, two = csv.DictReader(file)
        self.assertEqual((one["ranks"], two["ranks"], int(two["atoms"])), ("1", "2", 2 * int(one["atoms"])))


if __name__ == "__main__":
    if not installed():
        print("Slurm is not installed; Debian's packages are slurm-wlm and munge")
        sys.exit(77)
    unittest.main()
