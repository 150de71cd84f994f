"""A tempered solute has the energies, forces and pressure of a topology that a script has scaled."""

import gzip
import unittest
from pathlib import Path

import numpy as np
from harness import DIPEPTIDE, ROOT, VACUUM, ProgramTest, flags
from scaled_topologies import scale_charmm, scale_gromacs, scale_prmtop, scale_system_xml

DATA = ROOT / "tests/data"
BATH, HOT = 300, 700  # K
SCALE = BATH / HOT
HEATED = flags(temperature=BATH, solute_temperature=HOT)


def text_of(path: Path) -> str:
    return gzip.decompress(path.read_bytes()).decode()


def first(count: int) -> str:
    return f"index 1 to {count}"


class ScaledTopologies(ProgramTest):
    def compare(self, case: str, selection: str, changed: set[str], *words: str, **files: str) -> None:
        """`files` are the texts of the scaled files by their options. `changed` are all terms that scaling changes."""
        job = ["-c", str(DATA / case / "case.ini"), *words]
        for name, text in files.items():
            (self.folder / name).write_text(text)
        plain = self.result("energy", *job)
        expected = self.result("energy", *job, *flags(**{name: name for name in files}), forces="expected")
        found = self.result("energy", *job, *HEATED, temper=selection, forces="found")
        self.assertEqual(found["energy"].keys(), expected["energy"].keys())
        for name, energy in expected["energy"].items():
            self.assertAlmostEqual(found["energy"][name], energy, delta=2e-3 + 1e-6 * abs(energy), msg=name)
        moved = {name for name, energy in plain["energy"].items() if abs(energy - found["energy"][name]) > 0.02}
        self.assertEqual(moved, changed | {"lj", "lj14", "coulomb", "coulomb14", "dihedral", "potential"})
        np.testing.assert_allclose(found["virial"], expected["virial"], rtol=1e-6, atol=0.02)
        forces = [np.loadtxt(self.folder / name) for name in ("found", "expected")]
        np.testing.assert_allclose(forces[0], forces[1], rtol=1e-5, atol=0.02)
        for name in ("found", "expected"):
            (self.folder / name).unlink()

    def test_amber_with_a_charged_part_of_a_molecule_and_waters_with_sites(self) -> None:
        # The part ends within the correction map's atoms. The selection leaves out the waters' sites, which follow.
        solute = {*range(14), *range(22, 62)}
        scaled = scale_prmtop(text_of(DATA / "amber/ff19sb-opc/system.prmtop.gz"), solute, SCALE)
        selection = f"{first(14)} or (index 23 to 62 and not name EPW)"
        self.compare("amber/ff19sb-opc", selection, {"improper", "cmap", "dispersion"}, topology=scaled)

    def test_copies_of_a_solute_with_a_net_charge(self) -> None:
        scaled = scale_prmtop(text_of(DATA / "amber/dipeptide/system.prmtop.gz"), range(12), SCALE)
        for electrostatics in ("ewald", "reaction-field"):
            words = flags(replicate="2x1x1", electrostatics=electrostatics)
            self.compare("amber/dipeptide", first(12), {"improper", "dispersion"}, *words, topology=scaled)

    def test_gromacs_with_pair_types_and_correction_maps(self) -> None:
        scaled = scale_gromacs(text_of(DATA / "gromacs/charmm27-tip5p/topol.top.gz"), {"Protein", "NA"}, SCALE)
        self.compare("gromacs/charmm27-tip5p", "protein or resname NA", {"cmap"}, topology=scaled)

    def test_gromacs_with_polynomial_torsions(self) -> None:
        scaled = scale_gromacs(text_of(DATA / "gromacs/opls-tip4pew/topol.top.gz"), {"Protein"}, SCALE)
        self.compare("gromacs/opls-tip4pew", "protein", set(), topology=scaled)

    def test_charmm_with_nbfix_urey_bradley_terms_and_correction_maps(self) -> None:
        # Sodium has an NBFIX with the solute's carboxylates and one with the solvent's chloride.
        psf, parameters = (text_of(DATA / "charmm/peptide" / name) for name in ("system.psf.gz", "toppar.str.gz"))
        psf, parameters = scale_charmm(psf, parameters, {*range(88), 178}, SCALE)
        self.compare("charmm/peptide", "protein or resname SOD", {"cmap"}, topology=psf, parameters=parameters)

    def test_openmm_with_exceptions_sites_and_tables_of_types(self) -> None:
        for name, atoms, changed in (
            ("chamber-vacuum", 12, {"cmap"}),
            ("sites-vacuum", 27, set()),
            ("force-switch", 22, {"cmap"}),
            ("dna", 40, set()),
        ):
            with self.subTest(name):
                scaled = scale_system_xml(text_of(DATA / "openmm" / name / "system.xml.gz"), range(atoms), SCALE)
                self.compare(f"openmm/{name}", first(atoms), changed, topology=scaled)

    def test_the_pressure_has_the_scaled_dispersion_correction_and_background(self) -> None:
        solute = range(22 + 3 * 100 + 1)  # with one oxygen of a water, for a large charge
        scaled = scale_prmtop(text_of(DATA / "amber/dipeptide/system.prmtop.gz"), solute, SCALE)
        (self.folder / "scaled").write_text(scaled)
        job = [*DIPEPTIDE, *flags(steps=1, energy_every=1, barostat="monte-carlo")]
        self.result("run", *job, topology="scaled", output="expected")
        self.result("run", *job, *HEATED, temper=first(len(solute)), output="found")
        for name, expected in self.rows("expected")[0].items():
            self.assertAlmostEqual(self.rows("found")[0][name], expected, delta=0.05, msg=name)


class Runs(ProgramTest):
    def test_ranks_and_restarts_change_no_bit(self) -> None:
        job = [*DIPEPTIDE, *HEATED, *flags(temper="not water", barostat="c-rescale", energy_every=20)]
        self.result("run", *job, steps=120, trajectory_every=40, output="whole")
        self.assertIn("22 atoms and a charge of +0, and is tempered with lambda = 0.428571", self.messages)
        self.result("run", *job, steps=53, trajectory_every=40, output="parts", ranks=3)
        self.result("run", *job, steps=120, trajectory_every=40, output="parts", ranks=2)
        self.assert_same_files("whole", "parts")

    def test_a_run_does_not_resume_with_another_solute(self) -> None:
        job = [*VACUUM, *HEATED, *flags(temper="group hot", index_file="a.ndx")]
        (self.folder / "a.ndx").write_text("[ hot ]\n1 2 3\n")
        self.result("run", *job, steps=10, output="md", ranks=2)
        (self.folder / "a.ndx").write_text("[ hot ]\n1 2 4\n")
        self.assertIn("the solute was 3 atoms", self.error(2, "run", *job, steps=20, output="md"))

    def test_what_cannot_be_tempered_is_refused(self) -> None:
        hippo = ["-c", str(ROOT / "examples/hippo/run.ini")]
        self.assertRegex(self.error(2, "energy", *hippo, temper="all"), "temper.*HIPPO")
        self.assertRegex(self.error(2, "energy", *VACUUM, *HEATED), "solute-temperature.*--temper")
        self.assertRegex(self.error(2, "energy", *VACUUM, temper="resname XYZ"), "temper.*XYZ")
        self.assertIn("below the bath's", self.error(2, "energy", *VACUUM, temper="all", solute_temperature=250))
        self.assertIn("above zero", self.error(2, "energy", *VACUUM, temper="all", temperature=0))


if __name__ == "__main__":
    unittest.main()
