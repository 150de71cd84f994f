"""Restraints and pulls along some axes only, in cells whose free edges lean towards those axes."""

import unittest

from beads import OCTAHEDRON, Box, write_beads, write_gro
from harness import ProgramTest

DODECAHEDRON: Box = ((5, 0, 0), (0, 5, 0), (2.5, 2.5, 3.53553))
NEARLY_A_CUBE: Box = ((5, 0, 0), (0, 5, 0), (0.1, 0, 5))
HELD, OTHER = (1.0, 1.0, 0.5), (0.5, 0.5, 0.2)
RESTRAINT = ["--restraint-reference", "reference.gro", "--restrain-positions", "index 1, 1000, xy"]
PULL = ["--client", "pull distance 'index 1' 'index 2' axes=xy k=1000 target=0.70710678"]


class FreeAxes(ProgramTest):
    def beads(self, first: tuple[float, float, float], box: Box, speed: float = 0) -> list[str]:
        """The first bead flies along z, in nm/ps."""
        write_gro(self.folder / "reference.gro", [HELD, OTHER], box)
        words = write_beads(self.folder, [first, OTHER], box)
        lines = (self.folder / "beads.gro").read_text().splitlines()
        for line, velocity in ((2, speed), (3, -speed)):
            lines[line] += "".join(f"{v:14.10f}" for v in (0, 0, velocity))
        (self.folder / "beads.gro").write_text("\n".join(lines) + "\n")
        return [*words, "--electrostatics", "reaction-field"]

    def test_the_free_coordinate_costs_nothing_in_any_image(self) -> None:
        for box in (DODECAHEDRON, OCTAHEDRON):
            for height, image in ((1.5, 0), (2.4, 0), (3.3, 0), (-2.9, 0), (3.3, -1), (0.5, 1)):
                x, y, z = (start + image * edge for start, edge in zip((1.1, 1.0, height), box[2], strict=True))
                energy = self.result("energy", *self.beads((x, y, z), box), *RESTRAINT)["energy"]
                self.assertAlmostEqual(energy["restraint"], 500 * 0.1**2, delta=1e-3)

    def test_a_slight_lean_offers_no_second_well(self) -> None:
        energy = self.result("energy", *self.beads((1.1, 1.0, 0.5), NEARLY_A_CUBE), *RESTRAINT)["energy"]
        self.assertAlmostEqual(energy["restraint"], 500 * 0.1**2, delta=1e-3)

    def test_an_atom_flies_through_several_cells_without_a_force(self) -> None:
        for name, box in (("dodecahedron", DODECAHEDRON), ("cube", NEARLY_A_CUBE)):
            job = [*self.beads(HELD, box, speed=2), *RESTRAINT, *PULL, "--thermostat", "none", "--energy-every", "100"]
            self.result("run", *job, steps=1500, output=name)
            self.result("run", *job, steps=3000, output=name, ranks=2)
            rows = self.rows(name)
            self.assertEqual(len(rows), 31)
            self.assertAlmostEqual(rows[-1]["kinetic"], 12 * 2**2, delta=1e-2)
            self.assertLess(max(row["restraint"] + row["external"] for row in rows), 1e-3)


if __name__ == "__main__":
    unittest.main()
