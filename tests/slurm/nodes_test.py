"""A job on two nodes gives the bits of one rank, ends when the link between them is cut, and then resumes."""

import shlex
import sys
import time
import unittest
from pathlib import Path

from cluster import installed
from harness import PEPTIDE, PROGRAM, ROOT, ProgramTest, flags
from two_nodes import TwoNodes, why_no_namespaces

RUN = [*PEPTIDE, *flags(backend="cpu", energy_every=10, trajectory_every=20, checkpoint_every=20)]


def is_running(pid: str) -> bool:
    return Path(f"/proc/{pid}/exe").exists()


class NodesTest(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.cluster = TwoNodes()
        self.addCleanup(self.cluster.close)
        self.cluster.start()
        self.addCleanup(self.cluster.set_link, up=True)
        # Each rank leaves its process ID. The nodes share memory, which MPI must not use to get round the link.
        rank = self.folder / "rank"
        rank.write_text(f'#!/bin/sh\necho $$ >>ranks\nexec {shlex.quote(PROGRAM)} "$@"\n')
        rank.chmod(0o755)
        (self.folder / "site.sh").write_text("program=./rank\nexport OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp\n")

    def submit(self, steps: int) -> str:
        # The wall-time limit ends a run that outlives a killed test.
        command = (ROOT / "slurm/submit", "many-nodes", *RUN, *flags(steps=steps, output="two", max_hours=0.2))
        done = self.cluster.run(*command, cwd=self.folder, TESSERA_SITE="site.sh")
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout.split()[-1]

    def output(self, job: str) -> str:
        return (self.folder / f"tessera-{job}.out").read_text()

    def has_ended(self, job: str) -> bool:
        return self.cluster.job(job)["JobState"] not in ("PENDING", "RUNNING")

    def test_a_cut_link_ends_the_job_which_then_resumes(self) -> None:
        job = self.submit(10**9)
        self.cluster.wait_until(lambda: self.size("two.chk.prev") or self.has_ended(job), "a second checkpoint")
        self.assertFalse(self.has_ended(job), self.output(job) + self.cluster.logs())
        self.assertRegex(self.output(job), r"Rank 0: host first.*\nRank 1: host second")

        ranks = (self.folder / "ranks").read_text().split()
        self.cluster.set_link(up=False)
        cut = time.monotonic()
        self.cluster.wait_until(lambda: self.has_ended(job) and not any(map(is_running, ranks)), "the job to end")
        seconds = time.monotonic() - cut
        print(f"The job ended {seconds:.0f} s after the cut")
        self.assertLess(seconds, 60, self.output(job))
        self.assertIn("rank 1 has died or is frozen", self.output(job))
        self.assertNotEqual(self.cluster.job(job)["ExitCode"], "0:0")

        self.cluster.set_link(up=True)
        steps = int(self.rows("two")[-1]["step"]) + 40
        job = self.submit(steps)
        self.result("run", *RUN, steps=steps, output="one", backend=None, seed=None)
        self.cluster.wait_until(lambda: self.has_ended(job), "the second job to end")
        self.assertRegex(self.output(job), rf"(?s)Resuming from the checkpoint at step [1-9].*Finished at step {steps}")
        self.assert_same_files("one", "two")


if __name__ == "__main__":
    if not installed():
        print("Slurm is not installed; Debian's packages are slurm-wlm and munge")
        sys.exit(77)
    if reason := why_no_namespaces():
        print(f"Network namespaces cannot be made; that needs root, iproute2 and util-linux: {reason}")
        sys.exit(77)
    unittest.main()
