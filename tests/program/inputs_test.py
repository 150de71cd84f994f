"""Each family's files, as the whole program reads them."""

import gzip
import unittest
from itertools import product

from beads import CUBE, write_beads
from harness import AMBER, DIPEPTIDE, FOUR_SITE, ROOT, ProgramTest

CASES = ("amber/chamber", "charmm/peptide", "charmm/sugar", "gromacs/charmm27-tip5p", "openmm/chamber-vacuum")


class Inputs(ProgramTest):
    def test_line_ends_blanks_and_spaces_in_paths_change_nothing(self) -> None:
        for name, line_end in product(CASES, (b"  \r\n", b"\r")):
            with self.subTest((name, line_end)):
                case, copy = ROOT / "tests/data" / name, self.folder / f"my {name}"
                copy.mkdir(parents=True, exist_ok=True)
                for file in case.iterdir():
                    text = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
                    (copy / file.name).write_bytes(line_end.join(text.splitlines()))
                clean, saved = (self.result("energy", "-c", str(folder / "case.ini")) for folder in (case, copy))
                self.assertEqual(saved, clean)

    def test_the_box_of_a_restart_overrides_the_topologys(self) -> None:
        *lines, _ = gzip.decompress((AMBER / "dipeptide/system.rst7.gz").read_bytes()).decode().splitlines()
        (self.folder / "bare.rst7").write_text("\n".join(lines))
        (self.folder / "wide.rst7").write_text("\n".join([*lines, f"{40:12.7f}" * 3 + f"{90:12.7f}" * 3]))
        self.assertLess(max(self.result("info", *DIPEPTIDE, coordinates="bare.rst7")["cell"]["lengths"]), 3.5)
        self.assertEqual(self.result("info", *DIPEPTIDE, coordinates="wide.rst7")["cell"]["lengths"], [4, 4, 4])

    def test_extra_points_have_no_degrees_of_freedom(self) -> None:
        found = self.result("info", *FOUR_SITE, constraints="none", rigid_water="true")
        sites, waters = found["terms"]["virtual_sites"], found["terms"]["waters"]
        self.assertEqual(sites, waters)
        self.assertEqual(found["degrees_of_freedom"], 3 * (found["atoms"] - sites - waters))

    def test_restraints_between_molecules_show_their_energy(self) -> None:
        beads = write_beads(self.folder, [(1, 1, 1), (3, 1, 1)], CUBE)
        with (self.folder / "beads.top").open("a") as topology:
            topology.write("[ intermolecular_interactions ]\n[ bonds ]\n1 2 6 1.5 80\n")
        self.assertAlmostEqual(self.result("energy", *beads)["energy"]["restraint"], 80 / 2 * 0.5**2, delta=1e-4)


if __name__ == "__main__":
    unittest.main()
