"""Replica exchange: the right distributions, and the same files on any ranks and across kills.

TESSERA_KILLS sets the number of kills, and TESSERA_KILL_SEED their moments.
"""

import functools
import itertools
import math
import os
import random
import resource
import statistics
import time
import unittest

from beads import scattered, write_beads
from harness import DIPEPTIDE, VACUUM, ProgramTest, flags, kill_with_ranks

KILLS = int(os.environ.get("TESSERA_KILLS", "4"))
BOLTZMANN = 0.008314462618  # kJ/mol/K
BAR = 0.0602214076  # kJ/mol/nm^3
PULL = "pull distance 'index 2' 'index 19' k=200 target=0.7{replica} every=3"
OFTEN = flags(replicas=4, exchange_every=6, energy_every=2, trajectory_every=9, checkpoint_every=14)
# It exchanges temperatures and pulls at once, under a barostat.
LADDER = [*DIPEPTIDE, *OFTEN, *flags(temperatures="300 to 312", barostat="c-rescale", barostat_every=20, client=PULL)]
FILES = ("chk", "exchange.csv", *(f"r00{k}.{end}" for k in range(4) for end in ("csv", "dcd", "mbar.csv", "pull.dat")))


def mean_and_error(series: list[float], blocks: int = 20) -> tuple[float, float]:
    size = len(series) // blocks
    means = [statistics.fmean(series[k * size : (k + 1) * size]) for k in range(blocks)]
    return statistics.fmean(means), statistics.stdev(means) / math.sqrt(blocks)


class Exchanges(ProgramTest):
    def test_files_follow_the_states_and_are_the_same_on_any_ranks(self) -> None:
        result = self.result("run", *LADDER, steps=60, output="1", threads=2)
        for ranks in (2, 3, 8):
            self.result("run", *LADDER, steps=60, output=ranks, ranks=ranks)
            self.assert_same_files("1", str(ranks), FILES)

        rows = [list(row.values()) for row in self.rows("1.exchange")]
        self.assertEqual([row[0] for row in rows], list(range(0, 61, 6)))
        self.assertTrue(all(sorted(row[1:]) == [0, 1, 2, 3] for row in rows))
        swaps = [sum(a[k + 1] == b[k + 2] for a, b in itertools.pairwise(rows)) for k in range(3)]
        self.assertGreater(min(swaps), 0)
        self.assertEqual(result["acceptance"], [count / 5 for count in swaps])
        for state in range(4):
            series = [line.split() for line in (self.folder / f"1.r00{state}.pull.dat").read_text().splitlines()[2:]]
            self.assertEqual([round(float(row[0]) / 0.002) for row in series], list(range(0, 60, 3)))
            self.assertEqual({float(row[2]) for row in series}, {float(f"0.7{state}")})

    def test_reduced_energies_follow_from_the_tables_of_energies_and_pulls(self) -> None:
        self.result("run", *LADDER, steps=37, pressure=500, output="md", mbar_every=6)
        for state in range(4):
            energies = {row["step"]: row for row in self.rows(f"md.r00{state}")}
            lines = (self.folder / f"md.r00{state}.pull.dat").read_text().splitlines()[2::2]
            for reduced, line in zip(self.rows(f"md.r00{state}.mbar"), lines, strict=True):
                row, distance = energies[reduced["step"]], float(line.split()[1])
                rest = row["potential"] - row["external"] + 500 * BAR * row["volume"]
                for other in range(4):
                    bias, kelvin = 100 * (distance - 0.7 - other / 100) ** 2, 300 * 1.04 ** (other / 3)
                    self.assertAlmostEqual(reduced[f"u_{other}"], (rest + bias) / (BOLTZMANN * kelvin), delta=1e-3)

    def test_kills_change_nothing(self) -> None:
        chance = random.Random(os.environ.get("TESSERA_KILL_SEED", "1"))
        startup = 0.0
        for kill in range(KILLS):
            size = self.size("md.r003.csv") + (chance.randrange(5000) if kill > 0 else 0)
            started = time.monotonic()
            process = self.start("run", *LADDER, steps=10**9, output="md", ranks=(1, 3, 8, 2)[kill % 4])
            if kill % 5 == 4:  # while it starts, or cuts the files back
                time.sleep(chance.uniform(0, startup))
            else:
                self.wait_until(process, lambda size=size: self.size("md.r003.csv") > size)  # type: ignore[misc]
                startup = time.monotonic() - started
                time.sleep(chance.uniform(0, 0.01))
            self.assertIsNone(process.poll())
            kill_with_ranks(process)
        steps = 2 * (self.folder / "md.r003.csv").read_text().count("\n") + 31
        self.result("run", *LADDER, steps=steps, output="md")
        self.result("run", *LADDER, steps=steps, output="whole")
        self.assert_same_files("whole", "md", FILES)

    def test_rest2_with_restraints_is_the_same_when_it_is_extended_on_other_ranks(self) -> None:
        job = [*DIPEPTIDE, *OFTEN, *flags(temper="not water", temperatures="300 to 400", barostat="monte-carlo")]
        job += flags(restrain_distance="index 2, index 19, 0.7{replica}, 100", barostat_every=10)
        self.assertGreater(min(self.result("run", *job, steps=60, output="whole")["acceptance"]), 0)
        for steps, ranks in ((24, 5), (41, 3), (60, 1)):
            self.result("run", *job, steps=steps, output="parts", ranks=ranks)
        self.assert_same_files("whole", "parts", tuple(name for name in FILES if "pull" not in name))

    def test_each_state_has_its_own_distribution(self) -> None:
        """A gas of N free beads has a mean volume of (N + 1) kT / p. Attempts come far sooner than the volume or the
        velocities relax, so a swap that ignored pV or left the velocities alone would mix up the states."""
        beads = write_beads(self.folder, scattered(64, seed=1, width=3))
        job = [*beads, *flags(box="3 3 3", electrostatics="reaction-field", cutoff=0.5)]
        job += flags(pressure=100, dt="4fs", friction=2)
        job += flags(barostat="monte-carlo", barostat_every=1, rebuild_interval=1, exchange_every=10, energy_every=20)
        self.result("run", *job, temperatures="300 345", steps=60_000, trajectory_every=0, mbar_every=0, output="md")
        for state, kelvin in enumerate((300, 345)):
            rows = self.rows(f"md.r00{state}")[100:]
            for name, expected in (("temperature", kelvin), ("volume", 65 * BOLTZMANN * kelvin / (100 * BAR))):
                mean, error = mean_and_error([row[name] for row in rows])
                self.assertLess(error, 0.025 * expected)
                self.assertAlmostEqual(mean, expected, delta=4 * error)

    def test_a_damaged_checkpoint_and_a_full_disk_lose_nothing(self) -> None:
        job = [*VACUUM, *OFTEN, *flags(temperatures="300 to 400", client=PULL, steps=600)]
        limit = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (50_000, 50_000))
        self.assertRegex(self.error(3, "run", *job, output="md", prepare=limit), r"cannot write md.r00\d.csv")
        (self.folder / "md.chk").write_bytes((self.folder / "md.chk").read_bytes()[:-100])
        self.result("run", *job, output="md", ranks=3)
        self.assertIn("using the previous checkpoint", self.messages)
        self.result("run", *job, output="whole")
        self.assert_same_files("whole", "md", FILES)
        (self.folder / "md.exchange.csv").write_text("step\n")
        self.assertIn("md.exchange.csv has 5 bytes", self.error(2, "run", *job[:-2], steps=700, output="md"))

    def test_all_lists_serve_the_hottest_state(self) -> None:
        def layout(name: str) -> str:
            return next(line for line in (self.folder / f"{name}.log").read_text().splitlines() if "Layout" in line)

        job = [*DIPEPTIDE, *flags(temperatures="300 600", steps=0)]
        self.result("run", *job, output="apart")
        self.result("run", *job, output="swapping", exchange_every=10)
        self.assertNotEqual(layout("apart.r000"), layout("apart.r001"))
        self.assertEqual(layout("swapping.r000"), layout("apart.r001"))

    def test_a_walker_that_blows_up_ends_the_job(self) -> None:
        pull = "from=1205 pull distance 'index 2' 'index 19' k=1e7 target=5"
        job = [*VACUUM, *flags(temperatures="300 320 340", exchange_every=50, steps=2000, checkpoint_every=500)]
        errors = [self.error(3, "run", *job, client=pull, output="md", ranks=ranks) for ranks in (1, 4)]
        self.assertRegex(errors[0], r"replica \d \(walker 0\): step 120\d: .* is saved in md.r000.last-good.chk")
        self.assertEqual(errors[0], errors[1])
        self.assertIn("Resuming from the checkpoint at step 1000", (self.folder / "md.log").read_text())

        # Nothing is lost if it fails at its start, so the corrected command may use the same prefix.
        self.assertIn("step 0: ", self.error(3, "run", *job, dt="50fs", output="early", ranks=2))
        self.assertEqual(list(self.folder.glob("early*")), [])
        self.assertIn("step 205: ", self.error(3, "run", *job, client=pull.replace("1205", "205"), output="early"))
        self.assertTrue(self.result("run", *job, output="early")["finished"])

    def test_what_cannot_be_exchanged_is_refused(self) -> None:
        for options, cause in (
            ({"replicas": None}, "exchanges need replicas"),
            ({"replicas": 1}, "at least two"),
            ({"replica": 0}, "cannot run alone"),
            ({"thermostat": "none"}, "need a thermostat"),
            ({"temperatures": "0 300"}, "above zero"),
            ({"initial_temperature": 100, "ramp_steps": 5}, "constant temperatures"),
            ({"barostat": "c-rescale", "pressure": "{replica}"}, "pressure differs"),
            ({"cutoff": "0.7{replica}"}, "cutoff"),
            ({"box": "2.{replica}9 3 3"}, "volumes"),
        ):
            with self.subTest(options):
                given = {"replicas": 2, "exchange_every": 5, "steps": 10} | options
                self.assertIn(cause, self.error(2, "run", *DIPEPTIDE, **given))
                self.assertEqual(self.files(), {})


if __name__ == "__main__":
    unittest.main()
