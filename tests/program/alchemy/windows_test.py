"""Alchemical runs: windows, exchanges and switches give known free energies, and the same files on any ranks."""

import csv
import math
import os
import statistics
import unittest

import numpy as np
from beads import scattered
from harness import AMBER, DIPEPTIDE, ROOT, ProgramTest, flags, kill_with_ranks
from hybrids import BOLTZMANN, chain_in_water, read_dhdl, write_hybrid

KILLS = int(os.environ.get("TESSERA_KILLS", "3"))
KT = BOLTZMANN * 300
CHAIN = chain_in_water("constraints", "ATOMS_B", "CONSTRAINTS_B")
OFTEN = flags(dhdl_every=3, energy_every=4, trajectory_every=9, checkpoint_every=14)
LADDER = [*OFTEN, *flags(lambda_state="all", exchange_every=6, barostat="c-rescale", barostat_every=20)]
CLOSE = flags(fep_lambdas="0.3 0.31 0.32 0.33")


def files_of(states: int) -> tuple[str, ...]:
    return ("chk", "exchange.csv", *(f"r00{k}.{end}" for k in range(states) for end in ("csv", "dcd", "dhdl.xvg")))


class AlchemyTest(ProgramTest):
    def dimers(self, atom: str, sections: str, count: int = 100) -> list[str]:
        """A gas without nonbonded forces."""
        points = [(x + 0.1 * k, y, z) for x, y, z in scattered(count, seed=1) for k in range(2)]
        files = write_hybrid(self.folder, (atom, "D 0 12"), points, sections, copies=count)
        return [*files, *flags(electrostatics="reaction-field", cutoff=0.5, friction=20)]

    def works(self, prefix: str) -> list[float]:
        texts = (path.read_text().splitlines() for path in sorted(self.folder.glob(f"{prefix}.*work.csv")))
        return [float(row["work"]) for lines in texts for row in csv.DictReader(lines)]


class Windows(AlchemyTest):
    def test_with_exchanges_they_are_the_same_on_any_ranks(self) -> None:
        job = [*CHAIN, *CLOSE, *LADDER]
        self.assertGreater(min(self.result("run", *job, steps=110, output="1")["acceptance"]), 0)
        for ranks in (3, 12):
            self.result("run", *job, steps=110, output=ranks, ranks=ranks)
            self.assert_same_files("1", str(ranks), files_of(4))

    def test_with_exchanges_they_are_the_same_across_kills(self) -> None:
        job = [*CHAIN, *CLOSE, *LADDER]
        for kill in range(KILLS):
            size = self.size("md.r003.dhdl.xvg") + (1500 if kill == 0 else 400)
            process = self.start("run", *job, steps=10**9, output="md", ranks=(3, 1, 6)[kill % 3])
            self.wait_until(process, lambda size=size: self.size("md.r003.dhdl.xvg") > size)  # type: ignore[misc]
            kill_with_ranks(process)
        steps = 3 * len(read_dhdl(self.folder / "md.r000.dhdl.xvg")[1]) + 31
        for output in ("md", "whole"):
            self.result("run", *job, steps=steps, output=output)
        self.assert_same_files("md", "whole", files_of(4))

    def test_ranks_and_a_kill_change_no_bit_with_lj_pme_or_12_6_4_ions(self) -> None:
        meshed = flags(lj_pme="true", lj_modifier="shift", dispersion_correction="false", mesh="distributed")
        for name, system in (
            ("meshed", [*DIPEPTIDE, *meshed, "--couple", "not water"]),
            ("ions", ["-c", str(AMBER / "ions-12-6-4/case.ini"), *flags(replicate="2x1x1", couple="resname MG")]),
        ):
            job = [*system, *OFTEN, *flags(lambda_state=12, barostat="monte-carlo", barostat_every=20)]
            process = self.start("run", *job, steps=10**9, output=name, ranks=4)
            self.wait_until(process, lambda name=name: self.size(f"{name}.dhdl.xvg") > 6000)  # type: ignore[misc]
            kill_with_ranks(process)
            job += flags(steps=3 * len(read_dhdl(self.folder / f"{name}.dhdl.xvg")[1]) + 40)
            self.result("run", *job, output=name, ranks=3)
            self.result("run", *job, output=f"whole-{name}")
            self.assert_same_files(f"whole-{name}", name, ("csv", "dcd", "chk", "dhdl.xvg"))

    def test_the_file_follows_its_state_and_has_the_energies_of_the_exchanges(self) -> None:
        """With REST2, and with masses, which the exchanges leave out."""
        job = [*chain_in_water("masses", "MASSES_B"), *LADDER, *flags(temper="resname CHN", solute_temperature=330)]
        job += flags(
            fep_lambdas="0 0.02 0.04", mass_lambdas="0 0.5 1", dhdl_energy="potential", mbar_every=3, pressure=100
        )
        self.result("run", *job, steps=24, output="md")
        self.result("run", *job, steps=13, output="parts", ranks=4)
        self.result("run", *job, steps=24, output="parts", ranks=2)
        self.assert_same_files("md", "parts", files_of(3))
        self.assertIn("solute-temperature = 330", (self.folder / "md.r001.log").read_text())
        self.assertIn("solute-temperature = 300", (self.folder / "md.r002.log").read_text())
        self.assertNotEqual(len({row["state_1"] for row in self.rows("md.exchange")}), 1)
        for state in range(3):
            path = self.folder / f"md.r00{state}.dhdl.xvg"
            legends, rows = read_dhdl(path)
            own = f"({state / 50:.4f}, {state / 2:.4f})"
            self.assertIn(
                f'"T = 300 (K) \\xl\\f{{}} state {state}: (fep-lambda, mass-lambda) = {own}"', path.read_text()
            )
            self.assertEqual(legends[3 + state], rf"\xD\f{{}}H \xl\f{{}} to {own}")
            self.assertEqual((legends[0], legends[-1], len(legends)), ("Potential Energy (kJ/mol)", "pV (kJ/mol)", 7))
            reduced = np.array([list(row.values())[1:] for row in self.rows(f"md.r00{state}.mbar")])
            by_mass = np.outer(rows[:, 3], (np.arange(3) - state) / 2)
            np.testing.assert_allclose(rows[:, 4:7] - by_mass, KT * (reduced - reduced[:, [state]]), atol=1e-3)
            for energies in self.rows(f"md.r00{state}")[::3]:
                row = rows[round(energies["step"] / 3)]
                np.testing.assert_allclose(
                    row[[1, 7]], (energies["potential"], 6.02214076 * energies["volume"]), rtol=1e-7
                )

    def test_masses_lengths_and_springs_have_their_exact_mean_slopes(self) -> None:
        """A rigid dimer's partition function goes as its length squared, and with velocities as in `dhdl.xvg` as the
        inverse of M^1.5 times the reduced mass."""
        sections = "[ constraints ]\n1 2 1 0.1 0.104\n"
        job = [
            *self.dimers("D 0 12 D 0 12.6", sections),
            *flags(bonded_lambdas="0 1", mass_lambdas="0 1", dhdl_every=10),
        ]
        result = self.result("run", *job, lambda_state="all", exchange_every=500, steps=10_000, output="md")
        for state, (mass, length) in enumerate(((12, 0.1), (12.6, 0.104))):
            _, by_mass, by_length = read_dhdl(self.folder / f"md.r00{state}.dhdl.xvg")[1][50:, :3].mean(axis=0)
            self.assertAlmostEqual(by_mass / (100 * KT * 0.6 * (0.5 / (mass + 12) + 1 / mass)), 1, delta=0.02)
            self.assertAlmostEqual(by_length / (-200 * KT * 0.004 / length), 1, delta=0.02)
        self.assertGreater(result["acceptance"][0], 0)

    def test_an_intermediate_state_conserves_energy(self) -> None:
        for function in ("beutler", "gapsys"):
            job = [*CHAIN, "--lambda", "0.5", *flags(sc_function=function, lj_modifier="switch", thermostat="none")]
            self.result("run", *job, dt="0.5fs", steps=1200, energy_every=10, output=function)
            rows = self.rows(function)[1:]
            spread = {name: statistics.stdev(row[name] for row in rows) for name in ("total", "kinetic")}
            self.assertLess(spread["total"], 0.003 * spread["kinetic"])

    def test_a_window_makes_room_for_atoms_that_its_start_lacks(self) -> None:
        job = [*DIPEPTIDE, *flags(couple="not water", dhdl_every=0)]
        self.result("run", *job, lambda_state=19, steps=2000, output="gone")
        self.assertNotIn("made room", self.messages)
        self.result("run", *job, lambda_state=0, coordinates="gone.chk", steps=200, output="back")
        self.assertIn("made room", self.messages)
        self.assertLess(self.rows("back")[-1]["temperature"], 350)

    def test_restraints_are_chosen_from_a_trajectory(self) -> None:
        example = ROOT / "examples/relative-binding"
        job = ["-c", str(example / "complex.ini"), *flags(cutoff=0.8)]
        self.result("run", *job, steps=240, trajectory_every=20, output="bound")
        # A plain copy of the hybrid ligand, since one with a state B cannot be decoupled as well.
        atoms = slice(*((example / "guest.itp").read_text().index(f"[ {name} ]") for name in ("atoms", "bonds")))
        text = (example / "guest.itp").read_text()
        plain = "\n".join(" ".join(line.split()[:8]) for line in text[atoms].splitlines())
        (self.folder / "guest.itp").write_text(text.replace(text[atoms], plain + "\n"))
        (self.folder / "complex.top").write_text((example / "complex.top").read_text())
        job += flags(
            topology="complex.top",
            include_dir=example,
            coordinates="bound.chk",
            couple="resname LIG",
            boresch="bound.dcd",
        )
        free, held = (self.result("energy", *job, lambda_state=state) for state in (0, 19))
        self.assertEqual(free["energy"]["restraint"], 0)
        self.assertAlmostEqual(held["energy"]["restraint"], free["alchemy"]["dhdl"]["restraint"], delta=1e-4)
        self.assertLess(held["energy"]["restraint"], 3 * KT)
        angles = [float(word) for word in self.messages.split(" nm and ")[1].split(", ")[:2]]
        self.assertTrue(all(45 < angle < 135 for angle in angles), angles)
        self.assertRegex(self.messages, r"into the standard volume, takes -\d\d\.\d")
        self.assertIn("three bonded atoms", self.error(2, "energy", *job, boresch_receptor="index 1 2"))


class Switches(AlchemyTest):
    def test_the_work_on_fixed_atoms_is_their_change_of_energy(self) -> None:
        job = [*chain_in_water("potential-switch", "ATOMS_B", "BONDED_B"), *flags(constraints="none")]
        job += flags(
            coul_lambdas="0 1 1",
            vdw_lambdas="0 0 1",
            bonded_lambdas="0 0.5 1",
            ewald_tolerance=1e-5,
            dispersion_correction="true",
        )
        expected = self.result("energy", *job, lambda_state=0)["alchemy"]["delta_h"][2]
        for sign in (1, -1):
            result = self.result("run", *job, fix_atoms="all", lambda_rate=sign / 0.086, output=f"by{sign}")
            self.assertEqual(result["step"], 43)
            self.assertAlmostEqual(self.works(f"by{sign}")[0], sign * expected, delta=0.01 + 1e-5 * abs(expected))

    def test_they_start_from_frames_and_are_the_same_on_any_ranks_and_across_restarts(self) -> None:
        self.result("run", *CHAIN, lambda_state=0, steps=50, trajectory_every=10, output="a")
        job = [*CHAIN, *OFTEN, *flags(start_frames="a.dcd", replicas=2, lambda_rate=10, barostat="monte-carlo")]
        self.result("run", *job, output="whole")
        for steps, ranks in ((17, 3), (30, 1), (50, 4)):
            self.result("run", *job, steps=steps, output="parts", ranks=ranks)
        self.assert_same_files("whole", "parts", ("chk", "r000.work.csv", "r001.work.csv", "r001.dhdl.xvg"))
        self.result("run", *CHAIN, lambda_state=0, coordinates="a.chk", steps=0, output="end")
        self.assertAlmostEqual(self.rows("whole.r001")[0]["potential"], self.rows("end")[0]["potential"], delta=0.1)
        self.assertIn(
            "has 6 frames, and there are 7 replicas",
            self.error(2, "run", *CHAIN, start_frames="a.dcd", replicas=7, lambda_rate=10),
        )

    def test_the_work_gives_the_exact_free_energy_in_both_directions(self) -> None:
        """The spring has no length, so each of a dimer's three axes gives kT/2 ln of the ratio of the constants."""
        job = self.dimers("D 0 12", "[ bonds ]\n1 2 1 0 500 0 600\n", count=20)
        works = []
        for state, rate in ((0, 2), (1, -2)):
            self.result(
                "run", *job, fep_lambdas="0 1", lambda_state=state, steps=6000, trajectory_every=100, output=state
            )
            self.result("run", *job, start_frames=f"{state}.dcd", replicas=30, lambda_rate=rate, output=f"from{state}")
            works.append(np.array(self.works(f"from{state}")))
        exact = 20 * 1.5 * KT * math.log(1.2)
        self.assertGreater(works[0].mean() + works[1].mean(), 0)
        # Where the work is Gaussian, Crooks's estimate is midway between the means.
        error = math.sqrt(sum(each.var(ddof=1) / len(each) for each in works)) / 2
        self.assertLess(error, 0.25)
        self.assertAlmostEqual((works[0].mean() - works[1].mean()) / 2, exact, delta=3.5 * error)


if __name__ == "__main__":
    unittest.main()
