"""Replicas without exchanges: each is the run that it would be alone, wherever it is placed."""

import math
import signal
import unittest

from harness import DIPEPTIDE, VACUUM, ProgramTest, flags

OFTEN = flags(energy_every=10, trajectory_every=15, checkpoint_every=40)
PULL = "pull distance 'index 2' 'index 19' k=500 target={1} every=5"


class Replicas(ProgramTest):
    def table(self, text: str, name: str = "table.txt") -> list[str]:
        (self.folder / name).write_bytes(text.encode())
        return ["--replica-table", name]

    def test_each_has_its_own_noise_and_the_bits_that_it_has_alone_on_any_ranks(self) -> None:
        job = [*DIPEPTIDE, *OFTEN, *flags(replicas=3, barostat="c-rescale", barostat_every=20, steps=65)]
        for replica in range(3):
            self.result("run", *job, replica=replica, output="alone", final_structure="alone.gro")
        self.assertEqual(len({self.rows(f"alone.r00{k}")[-1]["total"] for k in range(3)}), 3)
        for ranks, threads in ((1, 2), (2, 1), (4, 1)):
            name = f"on{ranks}"
            result = self.result("run", *job, output=name, ranks=ranks, threads=threads, final_structure=f"{name}.gro")
            self.assertEqual((result["step"], result["replicas"], result["acceptance"]), (65, 3, []))
            self.assertAlmostEqual(result["total_ns_per_day"], 3 * result["ns_per_day"])
            self.assert_same_files("on1", name, ("chk",))
            for replica in range(3):
                self.assert_same_files(f"alone.r00{replica}", f"{name}.r00{replica}", ("csv", "dcd", "gro"))

        # The next stage starts each replica from its own state, whichever way the stage before was run.
        stage = [*DIPEPTIDE, *OFTEN, *flags(replicas=3, steps=15)]
        self.result("run", *stage, coordinates="on2.chk", output="a", ranks=4)
        self.result("run", *stage, coordinates="alone.chk", output="b")
        self.result("run", *DIPEPTIDE, coordinates="alone.r002.chk", steps=0, output="c")
        self.assert_same_files("a.r002", "b.r002", ("csv", "dcd"))
        self.assertEqual(self.rows("a.r002")[0]["potential"], self.rows("c")[0]["potential"])
        self.assertIn("holds 3 replicas", self.error(2, "run", *DIPEPTIDE, coordinates="on2.chk", steps=1))
        self.assertIn("only 3", self.error(2, "run", *DIPEPTIDE, coordinates="on2.chk", replicas=4, steps=1))

    def test_any_option_may_differ(self) -> None:
        rows = '\ufeff# target, steps, dt\r\n0.7 30 1fs "name CA"\r\n\r\n0.5\t75 2fs all # the last\r\n'
        job = [*VACUUM, *OFTEN, *self.table(rows), "--client", PULL, "--temperatures", "280K,", "320"]
        job += flags(steps="{2}", dt="{3}", trajectory_atoms="{4}", friction="1{replica}", output="md{replica:03}")
        self.assertEqual(self.result("run", *job, ranks=2)["step"], 75)
        self.assertEqual([self.rows(f"md00{k}.r00{k}")[-1]["time"] for k in range(2)], [0.03, 0.15])
        self.assertRegex((self.folder / "md001.r001.log").read_text(), r"(?s)temperature = 320 .*friction = 11 ")
        self.assertEqual((self.folder / "md000.r000.pull.dat").read_text().splitlines()[-1].split()[2], "0.7")
        self.assertTrue(self.size("md000.r000.atoms.pdb") and self.size("md000.chk"))

        self.table(rows.replace("0.7 30", "0.7 100"))
        self.assertEqual(self.result("run", *job)["step"], 100)
        for replica in range(2):
            self.result("run", *job, output="alone", replica=replica)
            self.assert_same_files(f"alone.r00{replica}", f"md00{replica}.r00{replica}", ("csv", "dcd", "pull.dat"))

    def test_a_signal_stops_all_at_one_step_and_the_drawn_seed_is_kept(self) -> None:
        job = [*VACUUM, *OFTEN, "--replicas", "3", "--json"]
        process = self.start("run", *job, steps=10**9, output="md", seed=None)
        self.wait_until(process, lambda: self.size("md.r002.csv") > 5000)
        process.send_signal(signal.SIGTERM)
        self.assertIn("Stopped by a signal", self.finish(process)[1])
        stage = flags(coordinates="md.chk", replicas=3, steps=1)
        self.assertIn("unfinished-stage", self.error(2, "run", *VACUUM, *stage))
        steps = int(self.rows("md.r000")[-1]["step"]) + 55
        self.result("run", *job[:-1], steps=steps, output="md", seed=None, ranks=2)
        seed = self.messages.split("seed = ")[1].split()[0]
        self.result("run", *job[:-1], steps=steps, output="whole", seed=seed)
        self.assert_same_files("whole", "md", ("chk", "r000.csv", "r002.dcd"))
        before = self.files()
        self.assertTrue(self.result("run", *job[:-1], steps=steps, output="md", seed=None)["finished"])
        self.assertEqual(self.files(), before)

    def test_one_that_blows_up_at_its_start_is_named_and_can_be_corrected(self) -> None:
        job = [*VACUUM, *OFTEN, *self.table(""), *flags(dt="{1}", steps=230)]
        for ranks, dt, step in ((1, "10fs", r"[1-9]\d*"), (4, "50fs", "0")):
            self.table(f"2fs\n{dt}\n2fs\n")
            error = self.error(3, "run", *job, output=f"on{ranks}", ranks=ranks, checkpoint_every=200)
            self.assertRegex(error, rf"^error: replica 1: step {step}: .*The rest have finished$")
            self.assertEqual([self.rows(f"on{ranks}.r00{k}")[-1]["step"] for k in (0, 2)], [230, 230])
        self.table("2fs\n1fs\n2fs\n")
        self.result("run", *job, output="whole")
        for name in ("on1", "on4"):
            self.assertTrue(self.result("run", *job, output=name, ranks=2)["finished"])
            self.assert_same_files("whole", name, ("chk", "r000.csv", "r001.csv", "r001.dcd", "r002.dcd"))

    def test_one_that_blows_up_later_fails_there_again_while_the_others_go_on(self) -> None:
        """From step 1200 on, a spring tears the molecule of replica 0 apart."""
        pull = "from=1200 pull distance 'index 2' 'index 19' k={1} target=5"
        job = [*VACUUM, *self.table("1e7\n0.1\n"), "--client", pull, *flags(checkpoint_every=500, output="md")]
        first = self.error(3, "run", *job, steps=1600, final_structure="end.pdb")
        self.assertRegex(first, r"replica 0: step 120\d: .* is saved in md.r000.last-good.chk")
        self.assertEqual([path.name for path in self.folder.glob("end*")], ["end.r001.pdb"])
        self.assertEqual(self.error(3, "run", *job, steps=2000, ranks=2), first)
        self.assertEqual(self.rows("md.r001")[-1]["step"], 2000)
        stage = [*VACUUM, *flags(coordinates="md.chk", replicas=2, steps=1)]
        self.assertTrue(self.result("run", *stage, replica=1)["finished"])
        self.assertIn("unfinished-stage", self.error(2, "run", *stage, replica=0))

    def test_the_other_commands(self) -> None:
        ladder = [*VACUUM, "--replicas", "3", "--temperatures", "300", "to", "432", "--exchange-every", "10"]
        bench = self.result("bench", *ladder, steps=30, ranks=2)
        self.assertEqual((bench["replicas"], bench["steps"]), (3, 30))
        self.assertAlmostEqual(bench["total_ns_per_day"] * bench["us_per_step"] / (0.002 * 86.4e6), 3)
        self.assertIn("Replica 1: temperature = 360\n", self.finish(self.start("info", *ladder))[0])
        self.assertNotIn("by_replica", self.result("minimize", *ladder, steps=5, output="once"))
        self.result("run", *ladder, coordinates="once.chk", steps=10, output="md")

        windows = [*VACUUM, *self.table("0.3\n0.6\n"), "--client", PULL]
        near, far = (one["energy"]["external"] for one in self.result("energy", *windows, forces="f.txt")["by_replica"])
        self.assertAlmostEqual(math.sqrt(near / 250) - math.sqrt(far / 250), 0.3, 5)
        self.assertTrue(self.size("f.r001.txt"))
        minima = self.result("minimize", *windows, steps=20, output="each")["by_replica"]
        again = self.result("energy", *windows, coordinates="each.chk")["by_replica"]
        for minimum, energy in zip(minima, again, strict=True):
            self.assertAlmostEqual(minimum["energy"]["potential"], energy["energy"]["potential"], 2)

    def test_mistakes_are_named_and_leave_no_file(self) -> None:
        table = self.table("300 a\n310\n")
        mistakes = [
            (flags(replica=1), "give the number of replicas"),
            (flags(replicas=2, replica=2), "numbered from 0 to 1"),
            (flags(replicas=1001), "from 1 to 1000"),
            (flags(friction="{replica}"), "needs the option replicas"),
            (flags(replicas=2, friction="{replica}"), "replica 0: --friction: expected a value from"),
            (flags(replicas=2, friction="{1}"), "needs a replica-table"),
            (flags(replicas=2, checkpoint_every="1{replica}"), "cannot differ between replicas"),
            (flags(replicas=2, topology="absent{replica}"), "replica 0: absent0"),
            (flags(replicas=3, temperatures="300 310"), "it has 2 temperatures, and there are 3 replicas"),
            (flags(temperatures="300 to 310"), "give replicas"),
            (flags(temperatures="300 310", temperature=305), "drop one of them"),
            ([*table, "--replicas", "3"], "it has 2 rows"),
            ([*table, "--trajectory-atoms", "{2}"], "table.txt:2: the row has no word for {2}"),
            ([*table, "--final-structure", "{1}.pdb", "--atom-names", "31{replica}.pdb"], "310.pdb would be"),
            (self.table('1 "a\n', "quote.txt"), "quote.txt:1: a quote is not closed"),
            (self.table("# nothing\n", "empty.txt"), "has no rows"),
            (self.table("1\n" * 1001, "long.txt"), "long.txt:1001: the table may have at most 1000 rows"),
        ]
        before = self.files()
        for words, cause in mistakes:
            with self.subTest(words):
                self.assertIn(cause, self.error(2, "run", *VACUUM, *words, steps=10))
                self.assertEqual(self.files(), before)

    def test_it_does_not_take_over_the_files_of_another_run(self) -> None:
        job = [*VACUUM, "--steps", "20"]
        self.result("run", *job, replicas=2, output="two")
        self.result("run", *job, output="one")
        self.result("run", *job, replicas=2, replica=1, output="task")
        before = self.files()
        for options, cause in (
            ({"replicas": 3, "output": "two"}, "replicas was 2 and is now 3"),
            ({"replicas": 2, "output": "two", "friction": "{replica}1"}, "replica 1: two.chk belongs to another run"),
            ({"output": "two"}, "replicas was 2 and is now unused"),
            ({"replicas": 2, "replica": 0, "output": "two"}, "two.r000.csv exists"),
            ({"replicas": 2, "output": "one"}, "replicas was unused"),
            ({"replicas": 2, "output": "task"}, "task.r001.csv exists, but there is no task.chk"),
        ):
            with self.subTest(options):
                self.assertIn(cause, self.error(2, "run", *job, **options))
        self.assertIn("belongs to the run of two.chk", self.error(2, "energy", *VACUUM, forces="two.r001.csv"))
        self.assertEqual(self.files(), before)


if __name__ == "__main__":
    unittest.main()
