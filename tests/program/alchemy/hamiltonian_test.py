"""The alchemical Hamiltonian agrees with itself and with plain runs. tests/data/alchemy compares it with GROMACS."""

import math
import unittest
from typing import Any

import numpy as np
from beads import strained
from harness import DIPEPTIDE, ROOT, ProgramTest, flags
from hybrids import BOLTZMANN, chain_in_water, write_hybrid

CHAIN = chain_in_water("potential-switch", "ATOMS_B", "BONDED_B")
LISTS = flags(coul_lambdas="0 0.3 0.7 1", vdw_lambdas="0 0.2 0.6 1", bonded_lambdas="0 0.5 0.9 1")
TIGHT = flags(ewald_tolerance=1e-5)
# Images are 2.1 nm apart, but opposite faces under two cutoffs. The net charge changes, and pairs cross the faces.
THIN = ((2.1, 0, 0), (0, 2.1, 0), (1.05, 1.05, 1.485))
IONS = ("A 0.5 12 B -0.4 12", "A -0.3 12 D 0 12", "D 0 12 B 0.6 12", "B 0.2 12", "A -0.7 12", "D 0.3 12", "A 0.4 12")
PLACES = (
    (0.1, 0.1, 0.1),
    (0.25, 0.2, 0.2),
    (0.2, 0.3, 0.95),
    (0.2, 0.1, 0.98),
    (1.2, 1, 0.6),
    (0.3, 0.25, 0.3),
    (1.6, 0.5, 0),
)
BONDS = "[ bonds ]\n1 2 1 0.2 900 0.22 500\n2 6 3 0.1 300 20 0.15 200 15\n[ pairs ]\n1 6 1\n"


class Hamiltonian(ProgramTest):
    def energy(self, *words: str, **options: Any) -> dict[str, Any]:
        result = self.result("energy", *words, forces="forces.txt", **options)
        return result | {"potential": result["energy"]["potential"], "forces": np.loadtxt(self.folder / "forces.txt")}

    def test_delta_h_is_the_potential_of_the_other_states_and_dhdl_its_slope(self) -> None:
        for variant in (
            flags(dispersion_correction="true"),
            flags(sc_function="gapsys", lj_modifier="force-switch", switch_distance=0.6),
            flags(electrostatics="reaction-field", lj_modifier="charmm-switch", sc_power=2),
            flags(electrostatics="direct"),
            flags(temper="resname CHN", solute_temperature=700, dispersion_correction="true"),
            flags(temper="resname CHN", solute_temperature=700, lj_pme="true"),
        ):
            with self.subTest(variant):
                job = [*CHAIN, *TIGHT, *variant]
                states = [self.energy(*job, *LISTS, lambda_state=state) for state in (1, 2)]
                for own, other in ((0, 1), (1, 0)):
                    expected = states[other]["potential"] - states[own]["potential"]
                    self.assertAlmostEqual(states[own]["alchemy"]["delta_h"][other + 1], expected, delta=0.01)
                near = self.energy(*job, fep_lambdas="0.392 0.396 0.4 0.404 0.408", lambda_state=2)["alchemy"]
                self.assertAlmostEqual(
                    near["dhdl"]["fep"], np.dot(near["delta_h"], (1, -8, 0, 8, -1)) / 0.048, delta=0.05
                )

    def test_every_mesh_and_split_gives_the_same_slope_with_a_changing_net_charge(self) -> None:
        job = [
            *write_hybrid(self.folder, IONS, PLACES, BONDS, THIN),
            *flags(fep_lambdas="0 0.3 1", lambda_state=1, cutoff=1),
        ]
        exact = self.energy(*job, *TIGHT)["alchemy"]["dhdl"]["fep"]
        for variant in ([], flags(halve_mesh="true"), flags(ewald_tolerance=1e-4)):
            whole = self.energy(*job, *variant)["alchemy"]
            self.assertAlmostEqual(whole["dhdl"]["fep"], exact, delta=0.1)
            parts = [self.energy(*job, *variant, mesh="distributed", ranks=ranks)["alchemy"] for ranks in (1, 2)]
            self.assertEqual(*parts)
            self.assertAlmostEqual(parts[0]["dhdl"]["fep"], whole["dhdl"]["fep"], delta=1e-3)

    def test_a_permittivity_divides_the_coulomb_terms_and_their_slope(self) -> None:
        job = [*write_hybrid(self.folder, IONS, PLACES, BONDS, THIN), *TIGHT, *LISTS, *flags(lambda_state=1, cutoff=1)]
        plain, screened = self.energy(*job), self.energy(*job, epsilon_r=4)
        for name in ("coulomb", "coulomb14"):
            self.assertAlmostEqual(4 * screened["energy"][name], plain["energy"][name], delta=0.01)
        self.assertAlmostEqual(4 * screened["alchemy"]["dhdl"]["coul"], plain["alchemy"]["dhdl"]["coul"], delta=0.01)

    def test_in_a_network_of_constraints_only_lengths_and_masses_must_stay(self) -> None:
        def chain(atom: str, in_b: str) -> list[str]:
            bonds = [f"{n} {n + 1} 1 0.15 900 {in_b if n == 9 else ''}" for n in range(1, 20)]
            points = [(0.1 + 0.12 * n, 1 + 0.09 * (n % 2), 1) for n in range(20)]
            files = write_hybrid(self.folder, [atom, *["A 0 12"] * 19], points, "\n".join(["[ bonds ]", *bonds]))
            return [*files, *flags(constraints="all-bonds", fep_lambdas="0 0.5 1", lambda_state=1)]

        self.assertEqual(self.energy(*chain("A 0 12 B 0 12", "0.15 500"))["energy"].get("bond", 0), 0)
        self.assertIn("length that changes in a network", self.error(2, "energy", *chain("A 0 12", "0.16 900")))
        self.assertIn("changes its mass in a network", self.error(2, "energy", *chain("A 0 12 A 0 14", "")))

    def test_without_a_soft_core_a_thin_cell_has_the_mix_of_two_plain_runs(self) -> None:
        sections, plain = "[ bonds ]\n1 2 1 0.2 900\n", []
        places = [(x, y + 0.2 * (n % 3), z) for n, (x, y, z) in enumerate(PLACES)]
        for state in (slice(3), slice(-3, None)):
            atoms = [" ".join(atom.split()[state]) for atom in IONS]
            plain.append(self.energy(*write_hybrid(self.folder, atoms, places, sections, THIN), *TIGHT, cutoff=1))
        job = [*write_hybrid(self.folder, IONS, places, sections, THIN), *TIGHT, *flags(sc_alpha=0, cutoff=1)]
        mixed = self.energy(*job, "--lambda", "0.3")
        for key, tolerance in (("potential", 0.005), ("forces", 0.03), ("virial", 0.01)):
            expected = 0.7 * np.array(plain[0][key]) + 0.3 * np.array(plain[1][key])
            np.testing.assert_allclose(mixed[key], expected, rtol=2e-5, atol=tolerance)

    def test_forces_and_virial_are_the_derivatives(self) -> None:
        for function in ("beutler", "gapsys"):

            def at(places: Any, box: Any = THIN, function: str = function) -> dict[str, Any]:
                files = write_hybrid(self.folder, IONS, places, BONDS, box)
                return self.energy(
                    *files, *TIGHT, "--lambda", "0.4", sc_function=function, cutoff=1, lj_modifier="switch"
                )

            here, step = at(PLACES), 1e-3
            direction = np.random.default_rng(1).normal(size=(len(PLACES), 3)) / 3
            ahead, behind = (at(PLACES + sign * step * direction)["potential"] for sign in (1, -1))
            self.assertAlmostEqual((behind - ahead) / (2 * step) / np.vdot(here["forces"], direction), 1, delta=3e-3)
            for row, column in ((2, 2), (0, 1)):
                ahead, behind = (at(*(strained(v, row, column, s) for v in (PLACES, THIN))) for s in (step, -step))
                slope = (behind["potential"] - ahead["potential"]) / (2 * step)
                self.assertAlmostEqual(here["virial"][row][column], slope, delta=0.2)

    def test_copies_have_the_energy_of_one(self) -> None:
        one, two = (self.energy(*CHAIN, *TIGHT, *LISTS, lambda_state=1, replicate=grid) for grid in ("1x1x1", "1x2x1"))
        np.testing.assert_allclose(
            two["alchemy"]["delta_h"], 2 * np.array(one["alchemy"]["delta_h"]), rtol=1e-4, atol=0.01
        )

    def test_couple_starts_from_the_plain_system_and_ends_in_vacuum_in_every_family(self) -> None:
        data = ROOT / "tests/data"
        for files, ligand in (
            (DIPEPTIDE, "not water"),
            (["-c", str(data / "charmm/peptide/case.ini")], "protein"),
            (["-c", str(data / "openmm/tip5p/case.ini")], "index 1 to 5"),
        ):
            with self.subTest(files):
                job = [*files, *TIGHT]
                plain, coupled = self.energy(*job), self.energy(*job, couple=ligand, couple_intramol="true")
                self.assertAlmostEqual(coupled["potential"], plain["potential"], delta=0.02)
                np.testing.assert_allclose(coupled["forces"], plain["forces"], atol=0.15)
        gone = self.energy(*DIPEPTIDE, couple="not water", lambda_state=19)["forces"][:22]
        alone = self.energy(*DIPEPTIDE, couple="water and index 23 to 25", lambda_state=0)["forces"][:22]
        self.assertGreater(np.abs(gone - alone).max(), 50)
        np.testing.assert_allclose(gone.sum(axis=0), 0, atol=0.01)
        in_vacuum = self.energy(*DIPEPTIDE[:2], couple="not water", lambda_state=19, electrostatics="direct")
        np.testing.assert_allclose(gone, in_vacuum["forces"][:22], atol=0.02)

    def test_a_field_acts_on_state_a(self) -> None:
        job = [*write_hybrid(self.folder, IONS, PLACES, BONDS), "--lambda", "0.6"]
        pushed = self.energy(*job, electric_field="0 0 1")["forces"] - self.energy(*job)["forces"]
        np.testing.assert_allclose(pushed[:, 2] / 96.485332, [float(atom.split()[1]) for atom in IONS], atol=1e-5)

    def test_an_atom_may_pass_right_through_a_vanished_one(self) -> None:
        job = write_hybrid(self.folder, ("A 0.5 12 D 0 12", "A -0.5 12"), ((1, 1, 1), (1, 1, 1)))
        for function in ("beutler", "gapsys"):
            job += flags(electrostatics="reaction-field", thermostat="none", temperature=0, steps=300, dhdl_every=300)
            self.result("run", *job, "--lambda", "1", sc_function=function, output=function)
            self.assertEqual(self.rows(function)[-1]["kinetic"], 0)
            del job[4:]

    def test_the_correction_for_six_restraints_is_their_integral(self) -> None:
        sections = "[ bonds ]\n3 4 6 0.5 0 0.5 8000\n"
        sections += "[ angle_restraints ]\n3 2 3 4 1 70 0 1 70 400 1\n4 3 4 5 1 100 0 1 100 300 1\n"
        sections += "[ dihedral_restraints ]\n" + "".join(
            f"{n} {n + 1} {n + 2} {n + 3} 1 30 0 0 30 0 200\n" for n in (1, 2, 3)
        )
        job = [
            *write_hybrid(self.folder, ["D 0 12"] * 6, PLACES[:6], sections),
            *flags(fep_lambdas="0 1", lambda_state=0),
        ]
        self.result("run", *job, steps=0, output="held")
        stated = float((self.folder / "held.dhdl.xvg").read_text().split("restraint correction:")[1].split()[0])
        kt, r, angle = BOLTZMANN * 300, np.linspace(0, 1, 2001), np.linspace(0, math.pi, 2001)
        volume = (r**2 * np.exp(-4000 * (r - 0.5) ** 2 / kt)).mean()
        for k, rest in ((400, 70), (300, 100)):
            volume *= math.pi * (np.sin(angle) * np.exp(-k * (1 - np.cos(angle - math.radians(rest))) / kt)).mean()
        volume *= (2 * math.pi * np.exp(-100 * angle**2 / kt).mean()) ** 3
        self.assertAlmostEqual(stated, -kt * math.log(8 * math.pi**2 * 1.66054 / volume), delta=0.1)

    def test_what_cannot_be_is_refused(self) -> None:
        ligand = [*DIPEPTIDE, "--couple", "not water"]
        for words, cause in (
            ([*DIPEPTIDE, "--lambda-state", "0"], "nothing depends on lambda"),
            (ligand, "lambda-state is needed: all, or a number from 0 to 19"),
            ([*ligand, "--lambda-state", "20"], "numbered from 0 to 19"),
            ([*DIPEPTIDE, *flags(couple="resname ALA", lambda_state=0)], "whole molecules, and leaves out atom 1 "),
            (
                [*DIPEPTIDE, *flags(couple="all", lambda_state=0, replicate="2x1x1", couple_intramol="true")],
                "the limits are 2000",
            ),
            ([*CHAIN, *flags(couple="resname CHN", lambda_state=0)], "has a state B in the topology already"),
            (
                [*CHAIN, *flags(fep_lambdas="0 1", vdw_lambdas="0 0.5 1", lambda_state=0)],
                "has 3 values, and fep-lambdas has 2",
            ),
            ([*CHAIN, *flags(fep_lambdas="0 1.5", lambda_state=0)], "from 0 to 1"),
            (
                [*CHAIN, *LISTS, *flags(sc_coul="false", lambda_state=0)],
                "state 1 has charges without their full repulsion",
            ),
            ([*CHAIN, *flags(lambda_state=0, sc_function="gapsys", switch_distance=0.2)], "must end before the switch"),
            ([*CHAIN, *flags(lambda_state="all", replicas=3)], "it has 16 states, and there are 3 replicas"),
            ([*CHAIN, *flags(lambda_state="all", temperatures="300 to 400")], "all states need one temperature"),
            ([*CHAIN, *flags(lambda_state="all", sc_alpha="0.{replica}")], "cannot differ between the states"),
            ([*CHAIN, *flags(lambda_rate=1, replicas=2, exchange_every=5)], "out of equilibrium"),
            ([*CHAIN, *flags(lambda_rate=-1, lambda_state=0)], "starts where the switch would end"),
        ):
            with self.subTest(words[-4:]):
                self.assertIn(cause, self.error(2, "run", *words, steps=0))
                self.assertEqual(self.files(), {})

    def test_a_state_b_that_cannot_be_is_refused_by_its_line(self) -> None:
        for atom, sections, cause in (
            ("A 0 12 Q", "", "hybrid.top:10: unknown atom type 'Q'"),
            ("A 0 12 B 0,5 12", "", "hybrid.top:10: "),
            ("A 0 12 B 0 0", "", "hybrid.top:10: the atom has a mass of 12 in state A, and of 0 in B"),
            ("A 0 12", "[ bonds ]\n1 2 2 0.1 1e6 0.2 1e6", "hybrid.top:15: function 2 of [ bonds ] cannot"),
            ("A 0 12", "[ dihedrals ]\n1 2 3 4 9 0 1 2 0 1 3", "hybrid.top:15: the multiplicity differs"),
            (
                "A 0 12",
                "[ position_restraints ]\n1 2 1 0.1 10 1 0.2 10",
                "hybrid.top:15: function 2 of [ position_restraints ] cannot",
            ),
        ):
            job = write_hybrid(self.folder, [atom, *["A 0 12"] * 3], PLACES[:4], sections)
            self.assertIn(cause, self.error(2, "energy", *job, lambda_state=0))


if __name__ == "__main__":
    unittest.main()
