"""The r^-4 term of 12-6-4 ions. The case tests/data/amber/ions-12-6-4 compares it with sander."""

import gzip
import re
import unittest

import numpy as np
from harness import AMBER, DIPEPTIDE, ProgramTest, flags

CASE = AMBER / "ions-12-6-4"
IONS = ["-c", str(CASE / "case.ini")]


class Ions(ProgramTest):
    def induction(self, *words: str, **options: object) -> tuple[float, float]:
        """The term's energy and the trace of its virial, from a topology with it and one without."""
        text = gzip.decompress((CASE / "system.prmtop.gz").read_bytes()).decode()
        (self.folder / "plain.prmtop").write_text(
            re.sub(r"%FLAG LENNARD_JONES_CCOEF.*?(?=%FLAG|\Z)", "", text, flags=re.S)
        )
        full, plain = (self.result("energy", *IONS, *words, topology=t, **options) for t in (None, "plain.prmtop"))
        return full["energy"]["lj"] - plain["energy"]["lj"], np.trace(full["virial"]) - np.trace(plain["virial"])

    def test_its_virial_is_four_times_its_energy_in_cells_of_any_number_of_patches(self) -> None:
        energy, virial = self.induction()
        self.assertLess(energy, -100)
        self.assertAlmostEqual(virial / energy, 4, delta=1e-3)
        for cutoff in (0.8, 1.25):  # two or three patches a side, and one
            one = self.induction(cutoff=cutoff)[0]
            self.assertAlmostEqual(self.induction(cutoff=cutoff, replicate="2x3x1", ranks=3)[0] / one, 6, delta=1e-4)

    def test_a_shift_weakens_only_the_energy_and_a_switch_is_refused(self) -> None:
        plain, shifted = self.induction(), self.induction(lj_modifier="shift", dispersion_correction="false")
        self.assertGreater(shifted[0], plain[0] + 10)
        self.assertAlmostEqual(shifted[1], plain[1], delta=0.5)
        self.assertIn("12-6-4 terms have no switch", self.error(2, "energy", *IONS, lj_modifier="switch"))

    def test_rest2_scales_it_by_the_root_of_lambda_for_each_end_in_the_solute(self) -> None:
        def energy(solute: str, root: float) -> float:
            return self.induction(temper=solute, temperature=100, solute_temperature=100 / root**2)[0]

        full = self.induction()[0]
        self.assertAlmostEqual(energy("all", 0.5) / full, 0.25, delta=1e-4)
        half, quarter = energy("water", 0.5), energy("water", 0.25)  # pairs of two ions stay as they are
        self.assertAlmostEqual((full - half) / (half - quarter), 2, delta=1e-3)

    def test_an_ion_vanishes_with_its_energy_between_it_and_the_rest(self) -> None:
        for modifier in ("none", "shift"):
            job = [*IONS, *flags(lj_modifier=modifier, dispersion_correction="false")]
            plain = self.result("energy", *job, energy_between="resname MG, not resname MG", forces="plain.txt")
            job += flags(couple="resname MG", coul_lambdas="0 0", vdw_lambdas="0 1", lambda_state=0)
            coupled = self.result("energy", *job, forces="coupled.txt")
            self.assertAlmostEqual(coupled["energy"]["lj"], plain["energy"]["lj"], delta=0.01)
            self.assertAlmostEqual(coupled["alchemy"]["delta_h"][1], -plain["between"][0]["lj"], delta=0.01)
            forces = (np.loadtxt(self.folder / name) for name in ("plain.txt", "coupled.txt"))
            np.testing.assert_allclose(*forces, atol=0.1)

    def test_soft_cores_soften_it_and_dhdl_is_its_slope(self) -> None:
        job = [*IONS, *flags(couple="resname MG", couple_lambda0="vdw", fep_lambdas="0.792 0.796 0.8 0.804 0.808")]
        for function in ("beutler", "gapsys"):
            near = self.result("energy", *job, sc_function=function, lambda_state=2)["alchemy"]
            slope = np.dot(near["delta_h"], (1, -8, 0, 8, -1)) / 0.048
            self.assertAlmostEqual(near["dhdl"]["fep"], slope, delta=0.05)

    def test_a_vanished_molecule_keeps_the_terms_within_it(self) -> None:
        text = gzip.decompress((AMBER / "dipeptide/system.prmtop.gz").read_bytes()).decode()
        dispersion = re.findall(r"%FLAG LENNARD_JONES_BCOEF.*?(?=%FLAG)", text, flags=re.S)[0]
        (self.folder / "all.prmtop").write_text(text + dispersion.replace("BCOEF", "CCOEF"))
        job = [*DIPEPTIDE, *flags(topology="all.prmtop", cutoff=1.1, lj_modifier="none")]
        plain = self.result("energy", *job)["energy"]["potential"]
        coupled = self.result("energy", *job, couple="not water", couple_intramol="false")["energy"]["potential"]
        self.assertAlmostEqual(coupled / plain, 1, delta=1e-6)

    def test_ranks_and_a_restart_change_no_bit(self) -> None:
        job = [*IONS, "--replicate", "2x1x1", "--energy-every", "10", "--trajectory-every", "20"]
        self.result("run", *job, steps=80, output="one")
        self.result("run", *job, steps=35, output="many", ranks=4)
        self.result("run", *job, steps=80, output="many", ranks=3)
        self.assert_same_files("one", "many")


if __name__ == "__main__":
    unittest.main()
