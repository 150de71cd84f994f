"""No command loses a file: not an input, not another run's output, and not its own to a second job."""

import gzip
import os
import shutil
import signal
import struct
import subprocess
import threading
import unittest
import zlib
from typing import Any

from beads import write_beads
from harness import AMBER, DIPEPTIDE, VACUUM, ProgramTest, flags, kill_with_ranks

SMALL = [*VACUUM, *flags(seed=1, energy_every=10, trajectory_every=10)]
ENDLESS = [*SMALL, *flags(output="a", checkpoint_every=100)]
ELSEWHERE = "host far\nkernel other\nprocess 1\nbirth 1\nslurm-job 77\nslurm-restarts 0\nheartbeat {}\n"


class FilesTest(ProgramTest):
    def refusal(self, command: str, *words: str, **options: Any) -> str:
        before = self.files()
        message = self.error(2, command, *words, **options)
        self.assertEqual(self.files(), before)
        return message

    def start_endless(self, **options: Any) -> subprocess.Popen[str]:
        process = self.start("run", *ENDLESS, steps=10**12, **options)
        self.wait_until(process, lambda: self.size("a.chk.prev") > 0)
        return process


class Inputs(FilesTest):
    def test_no_spelling_or_link_lets_an_output_replace_one(self) -> None:
        self.result("run", *SMALL, steps=10, output="a", final_structure="start.rst7")
        (self.folder / "soft").symlink_to("start.rst7")
        os.link(self.folder / "start.rst7", self.folder / "hard")
        (self.folder / "sub").mkdir()
        for name in ("start.rst7", "sub/../start.rst7", "soft", "hard"):
            message = self.refusal("energy", *SMALL, coordinates="start.rst7", forces=name, ranks=1 + (name == "soft"))
            self.assertIn("given as coordinates", message)

    def test_files_that_no_option_names(self) -> None:
        (self.folder / "a.log").write_text("steps = 5\n")
        for command in ("run", "minimize"):
            self.assertIn("also an input", self.refusal(command, *SMALL, "-c", "a.log", output="a"))
        beads = write_beads(self.folder, [(1, 1, 1), (2, 1, 1)])
        topology = next(self.folder.glob("*.top"))
        topology.rename(self.folder / "part.itp")
        topology.write_text('#include "part.itp"\n')
        self.assertIn("also an input", self.refusal("energy", *beads, forces="part.itp"))

    def test_the_reference_of_a_pull(self) -> None:
        self.result("run", *SMALL, steps=0, output="a", final_structure="ref.pdb")
        pull = "pull rmsd 'index 1-22' k=10 target=0 reference=ref.pdb"
        self.assertIn("reference", self.refusal("run", *SMALL, client=pull, steps=5, final_structure="ref.pdb"))


class Outputs(FilesTest):
    def test_two_with_one_name(self) -> None:
        job = flags(steps=5, output="a", trajectory_atoms="index 1-5", final_structure="a.atoms.pdb")
        self.assertIn("the trajectory's atoms", self.refusal("run", *SMALL, *job))
        (self.folder / "b.dcd").symlink_to("b.csv")
        self.assertIn("the same file", self.refusal("run", *SMALL, steps=5, output="b"))

    def test_forces_replace_only_forces(self) -> None:
        self.result("run", *SMALL, steps=10, output="a", checkpoint_every=5)
        for name in ("a.chk", "a.chk.prev", "a.dcd", "a.csv", "a.log"):
            self.assertIn("choose another name", self.refusal("energy", *SMALL, forces=name))
        (self.folder / "a.txt").write_text("notes")
        for _ in range(2):
            self.result("energy", *SMALL, forces="a.txt")
        self.assertEqual({n: b for n, b in self.files().items() if "backup" in n}, {"a.backup1.txt": b"notes"})
        (self.folder / "a.txt").write_text("1 2 3\n4 5 6\n")
        self.result("energy", *SMALL, forces="a.txt")
        self.assertEqual(self.files()["a.backup2.txt"], b"1 2 3\n4 5 6\n")

    def test_a_file_with_the_name_of_a_clients_output(self) -> None:
        (self.folder / "a.pull.dat").write_text("an earlier window")
        pull = "pull distance 'index 2' 'index 19' k=90 target=1"
        self.assertIn("a.pull.dat exists", self.refusal("run", *SMALL, client=pull, steps=5, output="a"))

    def test_only_its_own_are_cut(self) -> None:
        for extension in ("dcd", "xtc", "nc"):
            job = [*SMALL, *flags(trajectory_format=extension, output=extension)]
            self.result("run", *job, steps=50)
            for name in (f"{extension}.{extension}", f"{extension}.csv"):
                own = self.files()[name]
                at = len(own) // 2
                (self.folder / name).write_bytes(own[:at] + bytes([own[at] ^ 1]) + own[at + 1 :] + b"more")
                self.assertIn(f"{name} no longer starts", self.refusal("run", *job, steps=60))
                (self.folder / name).write_bytes(own)
            self.assertEqual(self.result("run", *job, steps=60)["step"], 60)

    def test_a_long_trajectory_is_known_by_samples(self) -> None:
        job = [*VACUUM, *flags(seed=1, trajectory_every=1, output="a")]
        self.result("run", *job, steps=16000)
        own = self.files()["a.dcd"]
        self.assertGreater(len(own), 2**22)
        for other in (own[:-1] + b"!", own[: 2**21] + own[2**21 + 2**17 :] + bytes(2**17)):
            (self.folder / "a.dcd").write_bytes(other)
            self.assertIn("a.dcd no longer starts", self.refusal("run", *job, steps=16001))
        (self.folder / "a.dcd").write_bytes(own)
        self.result("run", *job, steps=16001)

    def test_a_checkpoint_that_has_only_sizes(self) -> None:
        self.result("run", *SMALL, steps=60, output="whole")
        self.result("run", *SMALL, steps=30, output="a")
        content = self.files()["a.chk"][:-4].replace(b"output.mark.", b"unused.mark.")
        (self.folder / "a.chk").write_bytes(content + struct.pack("<I", zlib.crc32(content)))
        self.result("run", *SMALL, steps=60, output="a")
        self.assert_same_files("whole", "a")


class FinalStructures(FilesTest):
    def test_its_own_is_replaced_and_any_other_is_kept(self) -> None:
        job = [*SMALL, *flags(final_structure="end.gro")]
        (self.folder / "end.gro").write_text("old")
        os.utime(self.folder / "end.gro", (2**32, 2**32))
        for steps in (10, 20):
            self.result("run", *job, steps=steps, output="a")
        first = self.files()["end.gro"]
        self.assertIn(b"t= 0.04", first)
        self.result("run", *job, steps=30, output="b")
        backups = {name: content for name, content in self.files().items() if "backup" in name}
        self.assertEqual(backups, {"end.backup1.gro": b"old", "end.backup2.gro": first})
        self.result("run", *job, steps=20, output="a")
        self.assertEqual(self.files()["end.gro"], first)

    def test_from_the_previous_checkpoint(self) -> None:
        self.result("run", *SMALL, steps=10, output="a", final_structure="expected.gro")
        self.result("run", *SMALL, steps=20, output="a")
        (self.folder / "a.chk").write_text("torn")
        self.result("run", *SMALL, steps=10, output="a", final_structure="found.gro")
        self.assertEqual(self.files()["found.gro"], self.files()["expected.gro"])


class Locks(FilesTest):
    def test_it_outlasts_the_log_and_ends_with_the_job(self) -> None:
        process = self.start_endless()
        (self.folder / "a.log").rename(self.folder / "moved.log")
        for command in ("run", "minimize"):
            self.assertIn("another job is running", self.error(2, command, *ENDLESS, steps=10))
        kill_with_ranks(process)
        self.assertIn("a.lock", self.files())
        self.result("run", *ENDLESS, steps=10)
        self.assertNotIn("a.lock", self.files())

    def test_a_minimisation_holds_it(self) -> None:
        process = self.start("minimize", *DIPEPTIDE, replicate="3x3x3", force_tolerance=0, steps=10**9, output="a")
        self.wait_until(process, lambda: self.size("a.log") > 0)
        (self.folder / "a.log").unlink()
        self.assertIn("another job is running", self.error(2, "minimize", *SMALL, output="a"))

    def test_a_holder_on_another_node_lives_while_its_heart_beats(self) -> None:
        lock, dead = self.folder / "a.lock", threading.Event()
        lock.write_text(ELSEWHERE.format(0))

        def beat() -> None:
            count = 0
            while not dead.wait(0.1):
                with lock.open("r+") as file:
                    file.write(ELSEWHERE.format(count := count + 1))

        heart = threading.Thread(target=beat)
        heart.start()
        try:
            self.assertIn("process 1 on far, of Slurm job 77", self.error(2, "run", *ENDLESS, steps=10))
        finally:
            dead.set()
            heart.join()
        os.utime(lock, (0, 0))
        self.assertTrue(self.result("run", *ENDLESS, steps=10)["finished"])

    def test_a_requeued_job_takes_over_and_the_old_one_writes_no_more(self) -> None:
        def as_start(count: int) -> Any:
            return lambda: os.environ.update(SLURM_JOB_ID="77", SLURM_RESTART_COUNT=str(count))

        old = self.start_endless(prepare=as_start(0))
        old.send_signal(signal.SIGSTOP)
        self.addCleanup(old.send_signal, signal.SIGCONT)
        steps = 10 * self.files()["a.csv"].count(b"\n") + 500
        self.assertIn("another job is running", self.error(2, "run", *ENDLESS, steps=steps, prepare=as_start(0)))
        new = self.start("run", *ENDLESS, steps=10**12, prepare=as_start(1))
        self.wait_until(new, lambda: b"Resuming" in (self.folder / "a.log").read_bytes())
        old.send_signal(signal.SIGCONT)
        self.assertIn("another job has taken over", self.finish(old, 3)[1])
        self.assertIn("a.lock", self.files())
        new.terminate()
        self.finish(new)

    def test_another_kind_of_file_is_no_lock(self) -> None:
        (self.folder / "a.lock").write_text("of some other program")
        self.assertIn("is not a lock", self.refusal("run", *ENDLESS, steps=10))


class FailedStarts(FilesTest):
    def test_a_clash_leaves_no_files(self) -> None:
        lines = gzip.decompress((AMBER / "vacuum/system.rst7.gz").read_bytes()).decode().splitlines()
        lines[2] = "".join(f"{float(lines[11][at : at + 12]) + 0.5 * (at % 36 == 0):12.7f}" for at in range(0, 72, 12))
        (self.folder / "clash.rst7").write_text("\n".join(lines))
        self.assertIn("step 0", self.error(3, "run", *SMALL, coordinates="clash.rst7", steps=100))
        self.assertEqual(list(self.files()), ["clash.rst7"])

    def test_an_early_blow_up_gives_way_to_the_next_try(self) -> None:
        job = [*DIPEPTIDE, *flags(seed=1, constraints="none", rigid_water="false", energy_every=1)]
        self.assertIn("is saved in a.last-good.chk", self.error(3, "run", *job, dt="4fs", steps=1000, output="a"))
        failed = self.files()["a.csv"]
        self.result("run", *job, coordinates="a.last-good.chk", dt="0.01fs", steps=0, output="next")
        for prefix, ranks in (("a", 2), ("whole", 1)):
            self.result("run", *job, dt="0.5fs", steps=10, output=prefix, ranks=ranks)
        self.assert_same_files("a", "whole")
        self.assertEqual(self.files()["a.backup1.csv"], failed)


class UnfinishedStages(FilesTest):
    def test_a_run_that_is_going_or_was_killed_or_stopped(self) -> None:
        stage = [*SMALL, *flags(coordinates="a.chk", steps=5)]
        process = self.start_endless()
        shutil.copy(self.folder / "a.chk.prev", self.folder / "copy.chk")
        self.assertIn("unfinished-stage", self.error(2, "run", *SMALL, coordinates="copy.chk", steps=5))
        kill_with_ranks(process)
        step = self.result("run", *ENDLESS, steps=10**12, max_hours="0.01s")["step"]
        for command in ("run", "minimize"):
            self.assertIn("unfinished-stage", self.refusal(command, *stage, ranks=2))
        self.result("energy", *SMALL, coordinates="a.chk")
        self.result("run", *stage, accept="unfinished-stage", output="accepted")

        self.result("run", *ENDLESS, steps=step)
        self.result("run", *stage, output="next")
        self.result("run", *SMALL, steps=step, output="whole")
        self.assert_same_files("whole", "a", ("dcd", "chk"))

    def test_a_stopped_minimisation(self) -> None:
        job = [*VACUUM, *flags(force_tolerance=1, output="min")]
        self.assertFalse(self.result("minimize", *job, max_hours="0.01s")["finished"])
        self.assertIn("unfinished-stage", self.refusal("run", *SMALL, coordinates="min.chk", steps=5))
        self.result("minimize", *job)
        self.result("run", *SMALL, coordinates="min.chk", steps=5)


if __name__ == "__main__":
    unittest.main()
