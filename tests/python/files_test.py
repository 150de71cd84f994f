"""Simulations with an output, whose files must be those of `tessera run`."""

import unittest
from pathlib import Path

from scripting import DECOUPLED, VACUUM, WATER, ScriptTest

import tessera

INTERVALS = {"energy_every": 20, "trajectory_every": 30, "checkpoint_every": 50}


class SingleRun(ScriptTest):
    def test_steps_and_run_write_the_programs_files(self) -> None:
        options = (
            WATER | INTERVALS | {"steps": 130, "client": "pull distance 'index 1' 'index 20' k=100 target=1 every=7"}
        )
        self.result("run", **options, output="a", final_structure="a.gro")
        sim = self.simulation(options, output="b", final_structure="b.gro")
        sim.step(40)
        self.assertEqual([row["step"] for row in self.rows("b")], [0, 20, 40])
        sim.step(15)
        sim.save_checkpoint()
        self.assertTrue(sim.run())
        self.assertEqual(*({name[1:] for name in self.files() if name[0] == first} for first in "ab"))
        self.assert_same_files("a", "b", ("csv", "dcd", "chk", "pull.dat"))
        self.assertEqual(*(Path(name).read_text().splitlines()[1:] for name in ("a.gro", "b.gro")))
        with self.assertRaisesRegex(tessera.InputError, "files are closed"):
            sim.step(1)
        self.assertTrue(self.simulation(options, output="b", resume=True).run())
        self.assert_same_files("a", "b")

    def test_a_killed_script_goes_on_and_so_does_the_program(self) -> None:
        script = f"""
            sim = tessera.Simulation(**DEFAULTS, **VACUUM, **{INTERVALS}, steps=130, output=NAME, resume=True)
            if not sim.resumed:
                sim.minimize(10)
            if KILLS:
                sim.add_reporter(lambda _: os.kill(os.getpid(), 9), every=80)
            sim.run()
        """
        for name, kills in (("a", False), ("b", True), ("b", False), ("c", True)):
            self.finish(self.script(script.replace("NAME", repr(name)).replace("KILLS", str(kills))), -9 * kills)
        self.assert_same_files("a", "b")
        self.result("run", **VACUUM, **INTERVALS, steps=130, output="c")
        self.assert_same_files("a", "c")

    def test_existing_files_are_refused(self) -> None:
        self.result("run", **VACUUM, steps=5, output="md")
        Path("other.csv").write_text("mine")
        before = self.files()
        with self.assertRaisesRegex(tessera.InputError, "md.chk is from an earlier run. Give resume=True"):
            self.simulation(VACUUM, output="md")
        with self.assertRaisesRegex(tessera.InputError, "temperature was 300"):
            self.simulation(VACUUM, output="md", temperature=200, resume=True).step(1)
        with self.assertRaisesRegex(tessera.InputError, "other.csv"):
            self.simulation(VACUUM, output="other").step(1)
        self.assertEqual({name: data for name, data in self.files().items() if not name.endswith(".lock")}, before)

    def test_two_simulations_cannot_share_a_prefix(self) -> None:
        self.simulation(VACUUM, output="md").step(1)
        with self.assertRaisesRegex(tessera.InputError, "md"):
            self.simulation(VACUUM, output="md", resume=True)

    def test_leaving_a_block_finishes_the_run_unless_it_was_cut_short(self) -> None:
        with self.simulation(VACUUM, output="done") as sim:
            sim.step(7)
        with self.assertRaises(ZeroDivisionError), self.simulation(VACUUM, output="cut") as sim:
            sim.step(7)
            raise ZeroDivisionError
        self.simulation(VACUUM, coordinates="done.chk", output="next")
        with self.assertRaisesRegex(tessera.InputError, "unfinished-stage"):
            self.simulation(VACUUM, coordinates="cut.chk", output="other")
        self.assertEqual(self.simulation(VACUUM, output="cut", resume=True).step_number, 7)

    def test_the_stop_file(self) -> None:
        sim = self.simulation(VACUUM, output="md", steps=10**9)
        sim.add_reporter(lambda _: Path("md.stop").touch(), every=250)
        with self.assertRaisesRegex(tessera.Stopped, "the stop file"):
            sim.step(10**9)
        self.assertFalse(sim.run())
        step = sim.step_number
        sim.close()
        self.assertEqual(self.simulation(VACUUM, output="md", resume=True).step_number, step)

    def test_a_checkpoint_knows_of_added_forces(self) -> None:
        def spring(positions, _cell):
            return 50 * (positions**2).sum(), -100 * positions

        for name, counts in (("a", [60]), ("b", [27, 33])):
            for count in counts:
                with self.simulation(VACUUM | INTERVALS, output=name, resume=True) as sim:
                    sim.add_force(spring, [0, 1], on_host=True)
                    sim.step(count)
                    with self.assertRaisesRegex(tessera.InputError, "cannot change"):
                        sim.add_force(spring, [2])
        self.assert_same_files("a", "b")
        self.assertGreater(self.rows("a")[-1]["external"], 0)
        self.assertIn(
            "the added forces was one on 2", self.error(2, "run", **VACUUM, **INTERVALS, steps=99, output="a")
        )


class Replicas(ScriptTest):
    LADDER = VACUUM | INTERVALS | {"temperatures": "300 330 360", "exchange_every": 10, "steps": 130}

    def test_exchanges_in_memory_and_with_files(self) -> None:
        expected = self.result("run", **self.LADDER, output="a")
        options = {name: value for name, value in self.LADDER.items() if name not in INTERVALS}
        in_memory = self.simulation(options, temperatures=[300, 330, 360])
        for count in (35, 0, 25):
            in_memory.step(count)
            with self.simulation(self.LADDER, output="b", resume=True) as sim:
                sim.step(count)
                self.assert_same_atoms(sim.replicas[2], in_memory.replicas[2])
        for sim in (in_memory, self.simulation(self.LADDER, output="b", resume=True)):
            sim.run()
            self.assertEqual(sim.exchanges.acceptance, expected["acceptance"])
            self.assertEqual([replica.temperature for replica in sim.replicas], [300, 330, 360])
            for number, replica in enumerate(sim.replicas):
                self.assertEqual(replica.options["replica"], str(number))
                self.assertEqual(replica.observe(), self.rows(f"a.r00{number}")[-1])
        self.assertGreater(min(expected["acceptance"]), 0)
        self.assert_same_files("a", "b", ("chk", "exchange.csv", "r000.csv", "r001.dcd", "r002.mbar.csv"))

    def test_lambda_windows(self) -> None:
        options = DECOUPLED | {"lambda_state": "all", "dhdl_every": 10, "steps": 30}
        self.result("run", **options, output="a")
        sim = self.simulation(options, output="b")
        sim.run()
        self.assertEqual([replica.lambda_state for replica in sim.replicas], [0, 1, 2])
        self.assert_same_files("a", "b", ("chk", "r000.dhdl.xvg", "r002.dhdl.xvg"))

    def test_each_replica_is_edited_as_it_would_be_alone(self) -> None:
        def edit(replica: tessera.Replica) -> None:
            replica.positions = 1.001 * replica.positions
            replica.add_force(lambda x, _: (x[0, 0], [[-1, 0, 0]]), [3], on_host=True)

        alone = self.simulation(VACUUM, replicas=2, replica=1)
        edit(alone)
        alone.minimize(5)
        alone.step(20)
        for output in (None, "md"):
            sim = self.simulation(VACUUM, replicas=2, output=output, threads=2)
            edit(sim.replicas[1])
            self.assertEqual(len(sim.minimize(5).replicas), 2)
            sim.step(20)
            self.assert_same_atoms(sim.replicas[1], alone)
            self.assertNotIn("external", sim.replicas[0].energy())

    def test_what_an_ensemble_refuses(self) -> None:
        sim = self.simulation(VACUUM, temperatures=[300, 330], exchange_every=10)
        with self.assertRaisesRegex(tessera.InputError, r"sim.replicas\[0\]"):
            _ = sim.positions
        with self.assertRaisesRegex(tessera.InputError, "only the options set the temperature"):
            sim.replicas[0].temperature = 200
        with self.assertRaisesRegex(tessera.InputError, "only for a single simulation"):
            sim.snapshot()

    def test_a_failure_names_its_replica(self) -> None:
        for output in (None, "md"):
            sim = self.simulation(VACUUM, replicas=2, output=output)
            sim.replicas[1].velocities = [[900 * (-1) ** atom, 0, 0] for atom in range(sim.atom_count)]
            with self.assertRaisesRegex(tessera.SimulationError, "replica 1: step"):
                sim.step(200)


if __name__ == "__main__":
    unittest.main()
