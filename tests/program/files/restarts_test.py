"""Resubmitting a command is always safe, and ends with the files of an undisturbed run."""

import os
import resource
import signal
import struct
import unittest
import zlib

from harness import DIPEPTIDE, FOUR_SITE, VACUUM, ProgramTest, flags, ranks_of
from trajectories import read_trajectory

INTERVALS = flags(energy_every=10, trajectory_every=20, checkpoint_every=30)
SMALL = [*VACUUM, *INTERVALS]
ENDLESS = [*VACUUM, *flags(steps=10**12, energy_every=100, trajectory_every=1000, checkpoint_every=0, output="a")]


class Resuming(ProgramTest):
    def test_at_any_step_on_any_ranks(self) -> None:
        for thermostat, system in (("none", FOUR_SITE), ("langevin", DIPEPTIDE)):
            job = [*system, *INTERVALS, "--thermostat", thermostat]
            self.result("run", *job, steps=213, output=f"{thermostat}-whole")
            # Between rebuilds, at a rebuild, and at one where couplings act.
            for steps, ranks in ((0, 1), (7, 1), (40, 3), (100, 1), (155, 2), (213, 1)):
                self.assertEqual(self.result("run", *job, steps=steps, ranks=ranks, output=thermostat)["step"], steps)
            self.assert_same_files(f"{thermostat}-whole", thermostat)

    def test_cuts_back_torn_output_in_a_folder_that_has_moved(self) -> None:
        self.result("run", *SMALL, steps=200, output="whole")
        (self.folder / "old").mkdir()
        self.result("run", *SMALL, steps=95, output="old/a")
        (self.folder / "old").rename(self.folder / "new")
        for name in ("a.csv", "a.dcd"):
            with (self.folder / "new" / name).open("ab") as file:
                file.write(b"110,0.22,-3" * 500)
        self.result("run", *SMALL, steps=200, output="new/a")
        self.assert_same_files("whole", "new/a")

    def test_a_finished_run_does_nothing(self) -> None:
        self.result("run", *SMALL, steps=55, output="a")
        before = self.files()
        for steps in (55, 20):
            result = self.result("run", *SMALL, steps=steps, output="a")
            self.assertEqual((result["step"], result["finished"]), (55, True))
            self.assertIn("already finished", self.messages)
        self.assertEqual(self.files(), before)

    def test_steps_pass_32_bits(self) -> None:
        self.result("run", *SMALL, steps=100, output="a")
        path, far = self.folder / "a.chk", 100 * 2**32
        name = struct.pack("<q", 4) + b"step" + struct.pack("<q", 8)
        content = path.read_bytes()[:-4].replace(name + struct.pack("<q", 100), name + struct.pack("<q", far))
        path.write_bytes(content + struct.pack("<I", zlib.crc32(content)))
        self.assertEqual(self.result("run", *SMALL, steps=far + 40, output="a")["step"], far + 40)
        self.assertEqual([row["step"] for row in self.rows("a")[-2:]], [far + 30, far + 40])

    def test_a_checkpoint_of_format_1_gives_its_final_structure(self) -> None:
        self.result("run", *SMALL, steps=30, output="a", final_structure="expected.rst7")
        path, atoms = self.folder / "a.chk", 22
        content = path.read_bytes()[:-4]
        first_atom = len(content) - 64 * atoms  # format 1 has the first 48 bytes of each
        content = b"".join(
            [content[:8], struct.pack("<I", 1), content[12 : first_atom - 8], struct.pack("<q", 48 * atoms)]
            + [content[at : at + 48] for at in range(first_atom, len(content), 64)]
        )
        path.write_bytes(content + struct.pack("<I", zlib.crc32(content)))
        self.result("run", *SMALL, steps=30, output="a", final_structure="found.rst7")
        self.assertEqual(self.files()["found.rst7"], self.files()["expected.rst7"])

    def test_a_checkpoint_starts_the_next_stage(self) -> None:
        for replicate in ("1x1x1", "2x1x1"):
            job = [*DIPEPTIDE, *flags(replicate=replicate, steps=30, trajectory_every=30)]
            self.result("run", *job, output=replicate)
            self.result("run", *job, coordinates=f"{replicate}.chk", temperature=310, output=f"next{replicate}")
            end, start = self.rows(replicate)[-1], self.rows(f"next{replicate}")[0]
            self.assertEqual(start["step"], 0)
            self.assertAlmostEqual(start["potential"], end["potential"], delta=0.1)
            self.assertAlmostEqual(start["temperature"], end["temperature"], delta=2)
        self.assertIn("give replicate = 2x1x1", self.error(2, "energy", *DIPEPTIDE, coordinates="2x1x1.chk"))


class Refusing(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.result("run", *SMALL, steps=100, output="a")

    def refusal(self, *words: str, ranks: int = 1) -> str:
        before = self.files()
        message = self.error(2, "run", *SMALL, *flags(steps=200, output="a"), *words, ranks=ranks)
        self.assertEqual(self.files(), before)
        return message

    def damage(self, name: str) -> None:
        content = bytearray((self.folder / name).read_bytes())
        content[-100] ^= 1
        (self.folder / name).write_bytes(content)

    def test_another_system_or_other_physics(self) -> None:
        self.assertIn("the system has changed", self.refusal(*DIPEPTIDE))
        self.assertIn("dt was 0.002 and is now 0.001", self.refusal("--dt", "1fs", ranks=2))
        self.assertIn("hydrogen-mass was unused and is now 3", self.refusal("--hydrogen-mass", "3"))
        self.assertIn("friction was 1 and is now unused", self.refusal("--thermostat", "none"))
        self.assertIn("trajectory-every was 20", self.refusal("--trajectory-every", "10"))
        self.assertIn("the run's own checkpoint", self.refusal("--coordinates", "a.chk"))
        self.result("run", *SMALL, steps=200, output="a", dt=0.002, energy_every=5, temperature="300K")

    def test_output_that_has_lost_data(self) -> None:
        (self.folder / "a.dcd").write_bytes(b"")
        self.assertIn("a.dcd has 0 bytes", self.refusal())

    def test_a_damaged_checkpoint_gives_way_to_the_previous_one(self) -> None:
        self.result("run", *SMALL, steps=110, output="whole")
        self.damage("a.chk")
        self.result("run", *SMALL, steps=110, output="a")
        self.assertRegex(self.messages, r"warning: a.chk: .*damaged(.|\n)*Resuming from the checkpoint at step 90")
        self.assert_same_files("whole", "a", ("csv", "dcd", "chk", "chk.prev"))
        self.damage("a.chk")
        self.damage("a.chk.prev")
        self.assertIn("no other is left", self.refusal())

    def test_a_full_disk_leaves_a_good_checkpoint(self) -> None:
        self.result("run", *SMALL, steps=1000, output="whole")
        limit = self.size("whole.csv") // 2

        def limit_files() -> None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

        self.assertIn("cannot write a.csv", self.error(3, "run", *SMALL, steps=1000, output="a", prepare=limit_files))
        self.result("run", *SMALL, steps=1000, output="a")
        self.assertNotIn("warning", self.messages)
        self.assert_same_files("whole", "a")


class Stopping(ProgramTest):
    def test_signals_stop_with_a_checkpoint(self) -> None:
        for number, ranks in ((signal.SIGTERM, 1), (signal.SIGUSR1, 2), (signal.SIGINT, 1)):
            size = self.size("a.csv")
            process = self.start("run", *ENDLESS, "--json", ranks=ranks)
            self.wait_until(process, lambda size=size: self.size("a.csv") > size + 1000)  # type: ignore[misc]
            # Whether mpirun passes a signal on depends on how it was started. One rank is enough to stop all.
            os.kill(ranks_of(process)[-1] if ranks > 1 else process.pid, number)
            out, err = self.finish(process)
            self.assertIn('"finished": false', out)
            self.assertIn("Stopped by a signal", err)
        steps = int(self.rows("a")[-1]["step"]) + 200
        self.result("run", *ENDLESS, steps=steps)
        self.result("run", *ENDLESS, steps=steps, output="whole")
        self.assert_same_files("whole", "a")

    def test_a_signal_that_the_parent_had_blocked_stops_it_too(self) -> None:
        def block() -> None:
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

        process = self.start("run", *ENDLESS, prepare=block, max_hours="60s")
        self.wait_until(process, lambda: self.size("a.csv") > 0)
        process.send_signal(signal.SIGUSR1)
        self.assertIn("Stopped by a signal", self.finish(process)[1])

    def test_the_stop_file_stops_one_job(self) -> None:
        stop_file = self.folder / "a.stop"
        # An empty file is removed and a note is kept. A note from before the job counts once it is written again.
        for ranks, text in ((2, ""), (1, "out of quota"), (1, "wrong temperature")):
            size = self.size("a.csv")
            process = self.start("run", *ENDLESS, ranks=ranks, max_hours="60s")
            self.wait_until(process, lambda size=size: self.size("a.csv") > size + 1000)  # type: ignore[misc]
            stop_file.write_text(text)
            self.assertIn("Stopped by the stop file", self.finish(process)[1])
            self.assertEqual(self.files().get("a.stop"), text.encode() or None)
        steps = int(self.rows("a")[-1]["step"]) + 300
        self.assertTrue(self.result("run", *ENDLESS, steps=steps)["finished"])
        self.result("run", *ENDLESS, steps=steps, output="whole")
        self.assert_same_files("whole", "a")

    def test_max_hours_stops_with_a_checkpoint(self) -> None:
        first = self.result("run", *ENDLESS, max_hours="0.5s", ranks=2)
        second = self.result("run", *ENDLESS, max_hours="0.5s")
        self.assertEqual((first["finished"], second["finished"]), (False, False))
        self.assertIn(f"Resuming from the checkpoint at step {first['step']}\n", self.messages)
        self.assertGreater(second["step"], first["step"])
        self.assertEqual(len(read_trajectory(self.folder / "a.dcd")), second["step"] // 1000 + 1)

    def test_a_second_job_on_one_prefix_is_refused(self) -> None:
        process = self.start("run", *ENDLESS)
        self.wait_until(process, lambda: self.size("a.csv") > 0)
        self.assertIn("another job is running", self.error(2, "run", *ENDLESS))
        process.terminate()
        self.finish(process)


if __name__ == "__main__":
    unittest.main()
