"""Restraints, far bonded terms, fixed atoms and selections."""

import math
import unittest
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, combinations_with_replacement, product
from typing import Any

from beads import CUBE, OCTAHEDRON, Box, Point, measure, offset, scattered, slope, strained, write_beads, write_gro
from harness import AMBER, DIPEPTIDE, FOUR_SITE, PEPTIDE, VACUUM, ProgramTest
from trajectories import read_trajectory

Energy = Callable[[Sequence[Point], Any], float]

POINTS = scattered(8, seed=1)
# Atoms from zero, bounds in nm or degrees, and the force constant. The third is inside its flat bottom.
WELLS = [
    ((0, 1), 0.5, 0.5, 30),
    ((2, 7), 0.2, 0.4, 50),
    ((1, 2), 0, 20, 70),
    ((3, 4), 9, 10, 5),
    ((0, 3, 5), 170, 175, 40),
    ((1, 4, 6, 7), 170, 190, 25),
    ((5, 2, 0, 6), -20, -20, 35),
]
WELL_OPTIONS = [
    word
    for atoms, lower, upper, k in WELLS
    for word in (
        "--restrain-" + {2: "distance", 3: "angle", 4: "dihedral"}[len(atoms)],
        "".join(f"index {atom + 1}, " for atom in atoms) + f"{lower} to {upper}, {k}",
    )
]
FAR_TERMS = "[ bonds ]\n1 2 1 2.0 40\n[ angles ]\n3 4 5 1 100 60\n[ dihedrals ]\n5 6 7 8 1 30 8 2\n"


def well_energy(points: Sequence[Point], box: Box | None) -> float:
    total = 0.0
    for atoms, lower, upper, k in WELLS:
        unit = 1 if len(atoms) == 2 else math.pi / 180
        value = measure([points[atom] for atom in atoms], box)
        turns = (-1, 0, 1) if len(atoms) == 4 else (0,)
        images = [value + 2 * math.pi * n for n in turns]
        total += k / 2 * min(max(lower * unit - x, x - upper * unit, 0) for x in images) ** 2
    return total


def far_energy(points: Sequence[Point], box: Box | None) -> float:
    return (
        20 * (measure(points[0:2], box) - 2) ** 2
        + 30 * (measure(points[2:5], box) - math.radians(100)) ** 2
        + 8 * (1 + math.cos(2 * measure(points[4:8], box) - math.radians(30)))
    )


def near(points: Sequence[Point]) -> list[Point]:
    shifts = scattered(len(points), seed=2, width=0.3)
    return [[x + d for x, d in zip(p, shift, strict=True)] for p, shift in zip(points, shifts, strict=True)]


class RestraintTest(ProgramTest):
    def assert_follows(self, energy: Energy, box: Box | None, *words: str, ranks: int = 1) -> None:
        """The program's energy is this function, and its forces and virial are the function's derivatives."""
        found = self.result("energy", *words, forces="forces", ranks=ranks)
        self.assertAlmostEqual(found["energy"]["potential"], energy(POINTS, box), delta=2e-3)
        forces = [[float(x) for x in line.split()] for line in (self.folder / "forces").read_text().splitlines()]

        def displaced(atom: int, axis: int, by: float) -> float:
            points = [list(point) for point in POINTS]
            points[atom][axis] += by
            return energy(points, box)

        def deformed(row: int, column: int, by: float) -> float:
            return energy(strained(POINTS, row, column, by), box and strained(box, row, column, by))

        for atom, axis in product(range(len(POINTS)), range(3)):
            self.assertAlmostEqual(forces[atom][axis], -slope(partial(displaced, atom, axis)), delta=2e-3)
        for row, column in combinations_with_replacement(range(3), 2) if box else ():
            self.assertAlmostEqual(found["virial"][row][column], -slope(partial(deformed, row, column)), delta=5e-3)

    def restraint(self, *words: str, **options: Any) -> float:
        return float(self.result("energy", *words, **options)["energy"]["restraint"])

    def test_restraints_at_any_distance_follow_their_energy(self) -> None:
        self.assert_follows(well_energy, CUBE, *write_beads(self.folder, POINTS), *WELL_OPTIONS)
        beads = write_beads(self.folder, POINTS, OCTAHEDRON)
        self.assert_follows(well_energy, OCTAHEDRON, *beads, *WELL_OPTIONS, ranks=3)

    def test_open_axes_have_no_images(self) -> None:
        beads = [*write_beads(self.folder, POINTS), "--periodic", "none", "--electrostatics", "reaction-field"]
        self.assert_follows(well_energy, None, *beads, *WELL_OPTIONS)
        write_gro(self.folder / "far.gro", [[x + 30, y, z] for x, y, z in POINTS], CUBE)
        self.assertAlmostEqual(
            self.restraint(*beads, restrain_positions="all, 2", restraint_reference="far.gro"), 8 * 900, delta=0.01
        )
        self.assertIn("starts 30.00 nm from where it is restrained to", self.messages)

    def test_bonded_terms_may_span_many_patches(self) -> None:
        self.assert_follows(far_energy, CUBE, *write_beads(self.folder, POINTS, sections=FAR_TERMS), ranks=3)

    def test_a_far_exclusion_removes_its_coulomb_term(self) -> None:
        for distance in (0.75, 2.5):
            points, charges = [(1, 1, 1), (1 + distance, 1, 1)], (1, -1)
            plain = self.result("energy", *write_beads(self.folder, points, charges=charges), cutoff=0.9)
            beads = write_beads(self.folder, points, charges=charges, sections="[ exclusions ]\n1 2\n")
            excluded = self.result("energy", *beads, cutoff=0.9)
            change = excluded["energy"]["coulomb"] - plain["energy"]["coulomb"]
            self.assertAlmostEqual(change, 138.935458 / distance, delta=1e-3)

    def test_a_far_exclusion_stays_exact_as_its_atoms_come_near_and_part(self) -> None:
        terms = "[ exclusions ]\n1 2\n[ bonds ]\n1 2 1 1.0 200\n"
        beads = write_beads(self.folder, [(1, 1, 1), (2.7, 1, 1)], charges=(1, -1), epsilon=1, sections=terms)
        words = [*beads, "--electrostatics", "reaction-field", "--thermostat", "none", "--temperature", "0"]
        for ranks in (1, 2):
            self.result("run", *words, steps=600, energy_every=7, output=f"on{ranks}", ranks=ranks)
        self.assert_same_files("on1", "on2", ("csv",))
        rows = self.rows("on1")
        self.assertGreater(max(row["bond"] for row in rows[30:50]), 48)  # 0.3 nm apart
        self.assertLess(max(abs(row["coulomb"]) + abs(row["lj"]) for row in rows), 1e-3)

    def test_only_atoms_that_another_rank_needs_are_sent(self) -> None:
        box = [[8, 0, 0], [0, 8, 0], [0, 0, 8]]
        beads = write_beads(self.folder, [(1.5, 1.5, 1.5), (1.6, 1.5, 1.5), (5.5, 5.5, 5.5), (5.6, 5.5, 5.5)], box)

        def sent(*pairs: tuple[int, int]) -> int:
            words = [word for a, b in pairs for word in ("--restrain-distance", f"index {a}, index {b}, 0 to 9, 1")]
            return self.bytes_of_a_step(*beads, *words, ranks=4, electrostatics="reaction-field")

        position, plain = 24, sent()
        self.assertEqual(sent((1, 2), (3, 4)), plain)
        self.assertEqual(sent((1, 2), (1, 3), (1, 4)), plain + 3 * position)

    def test_far_tuples_give_the_energies_of_ordinary_ones(self) -> None:
        # At the least cutoff, cross-terms and the wider dihedrals and 1-4 pairs count as far.
        ordinary, far = (self.result("energy", *FOUR_SITE, cutoff=cutoff)["energy"] for cutoff in (0.8, 0.5))
        for term in ("dihedral", "cmap", "lj14", "coulomb14"):
            self.assertAlmostEqual(far[term], ordinary[term], delta=1e-3)

    def test_a_replicated_checkpoint_serves_as_coordinates_and_as_reference(self) -> None:
        words = [*write_beads(self.folder, POINTS, OCTAHEDRON), "--replicate", "2x2x1"]
        words += ["--restrain-positions", "all, 100"]
        self.result("run", *words, steps=50, output="first")
        expected = self.rows("first")[-1]["restraint"]
        self.assertGreater(expected, 1)
        for coordinates, reference in (("first.chk", "beads.gro"), ("beads.gro", "first.chk")):
            found = self.restraint(*words, coordinates=coordinates, restraint_reference=reference)
            self.assertAlmostEqual(found, expected, delta=1e-3)
        self.assertEqual(self.restraint(*words, coordinates="first.chk"), 0)

    def test_references_scale_with_the_cell_and_are_nearest_images(self) -> None:
        # The file's cell is larger than the present one, and holds an atom in another image.
        reference = near(POINTS)
        moved = [[reference[0][k] + OCTAHEDRON[2][k] for k in range(3)], *reference[1:]]
        larger = [[1.1 * x for x in vector] for vector in (*OCTAHEDRON, *moved)]
        write_gro(self.folder / "reference.gro", larger[3:], larger[:3])
        stiffness = [(100, 100, 100)] * 4 + [(100, 100, 600)] + [(0, 0, 500)] * 3

        def energy(points: Sequence[Point], box: Box) -> float:
            (ax, _, _), (bx, by, _), (cx, cy, cz) = OCTAHEDRON
            total = 0.0
            for point, (x, y, z), k in zip(points, reference, stiffness, strict=True):
                b = (y - z / cz * cy) / by
                fractions = ((x - b * bx - z / cz * cx) / ax, b, z / cz)
                target = [sum(f * edge[axis] for f, edge in zip(fractions, box, strict=True)) for axis in range(3)]
                total += sum(k[axis] / 2 * d**2 for axis, d in enumerate(offset(target, point, box)))
            return total

        words = [*write_beads(self.folder, POINTS, OCTAHEDRON), "--restraint-reference", "reference.gro"]
        words += ["--restraint-scaling", "all"]
        words += ["--restrain-positions", "index 1-5, 1 kJ/mol/A^2", "index 5 to 8, 500, z"]
        self.assert_follows(energy, OCTAHEDRON, *words, ranks=2)
        expected = 6 * (energy(POINTS, OCTAHEDRON) + 15 * (measure(POINTS[:2], OCTAHEDRON) - 0.5) ** 2)
        self.assertAlmostEqual(self.restraint(*words, *WELL_OPTIONS[:2], replicate="2x1x3"), expected, delta=0.01)

    def test_the_origin_does_not_matter(self) -> None:
        found = []
        for shift in (0, -17.3):
            points = [[x + shift for x in point] for point in POINTS]
            write_gro(self.folder / "reference.gro", near(points), CUBE)
            beads = write_beads(self.folder, points)
            result = self.result("energy", *beads, restrain_positions="all, 100", restraint_reference="reference.gro")
            found.append([result["energy"]["restraint"], *chain(*result["virial"])])
        self.assertGreater(found[0][0], 10)
        for a, b in zip(*found, strict=True):
            self.assertAlmostEqual(a, b, delta=1e-4)

    def test_files_and_topologies_give_the_same_restraints_as_options(self) -> None:
        write_gro(self.folder / "reference.gro", near(POINTS), CUBE)
        sections = "[ position_restraints ]\n2 1 0 0 70\n[ dihedral_restraints ]\n2 5 7 8 1 180 10 25\n"
        beads = write_beads(self.folder, POINTS, sections=sections)
        expected = self.restraint(*beads, restraint_reference="reference.gro")
        (self.folder / "stage").mkdir()
        (self.folder / "stage/a, b.txt").write_text("# atoms, target, half-width\r\n\r\n1 4 6 7 180 10")
        (self.folder / "stage/heads.ndx").write_text("[ System ]\n1 2 3\n4\n[ Lipid heads ]\r\n  2\n")
        (self.folder / "stage/one.ini").write_text(
            "dihedral-restraint-file = a, b.txt, 25, from-zero\nindex-file = heads.ndx\n"
            'restrain-positions = group "lipid heads", 70, z\nrestraint-reference = ../reference.gro\n'
        )
        self.assertEqual(self.restraint(*write_beads(self.folder, POINTS), "-c", "stage/one.ini"), expected)

    def test_dynamics_conserves_energy_with_the_same_bits_on_any_ranks_and_across_a_restart(self) -> None:
        # An angle jumps where one of its arms changes image, so the cell is over twice as wide as the beads lie.
        wide = [[2.5 * x for x in edge] for edge in CUBE]
        beads = write_beads(self.folder, POINTS, wide, sections=FAR_TERMS + "[ exclusions ]\n1 8\n")
        words = [*beads, *WELL_OPTIONS[:6], "--restrain-positions", "index 7, 80", "--thermostat", "none"]
        words += ["--energy-every", "50", "--trajectory-every", "100", "--electrostatics", "reaction-field"]
        self.result("run", *words, steps=200, output="one")
        self.result("run", *words, steps=73, output="many", ranks=3)
        self.result("run", *words, steps=200, output="many", ranks=2)
        self.assert_same_files("one", "many")
        rows = self.rows("one")
        self.assertGreater(abs(rows[-1]["restraint"] - rows[0]["restraint"]), 10)
        self.assertAlmostEqual(rows[-1]["total"], rows[0]["total"], delta=0.05)

        write_gro(self.folder / "reference.gro", near(POINTS), CUBE)
        for change in (["--restraint-reference", "reference.gro"], WELL_OPTIONS[6:8], ["--fix-atoms", "index 1"]):
            self.assertIn("another run", self.error(2, "run", *words, *change, steps=300, output="one"))

    def test_references_stay_put_while_an_open_cell_grows(self) -> None:
        beads = [*write_beads(self.folder, [(0, 0, 0), (1, 0, 0)]), "--periodic", "none", "--electrostatics", "direct"]
        pull = {"restrain_positions": "index 1, 1000", "restrain_distance": "index 1, index 2, 12, 20"}
        self.result("run", *beads, steps=2000, temperature=0, friction=3, trajectory_every=2000, **pull)
        held, pulled = read_trajectory(self.folder / "tessera.dcd")[-1].positions
        self.assertLess(math.hypot(*held), 0.02)
        self.assertAlmostEqual(pulled[0], 12, delta=1)

    def test_fixed_atoms_stay_and_have_no_degrees_of_freedom(self) -> None:
        free, fixed = (self.result("info", *PEPTIDE, *words) for words in ([], ["--fix-atoms", "index 1-6"]))
        self.assertEqual(free["degrees_of_freedom"] - fixed["degrees_of_freedom"], 6 * 3 - 3)  # a methyl's constraints
        self.result("run", *VACUUM, steps=20, output="warm")
        stage = {"coordinates": "warm.chk", "fix_atoms": "not hydrogen", "steps": 50, "trajectory_every": 50}
        self.result("run", *VACUUM, **stage)
        first, last = read_trajectory(self.folder / "tessera.dcd")
        still = sum(a == b for a, b in zip(first.positions, last.positions, strict=True))
        heavy = self.result("info", *VACUUM, restrain_positions="not hydrogen, 1")["terms"]["position_restraints"]
        self.assertEqual(still, heavy)

        fixed_heavy = {"fix_atoms": "not hydrogen and not water", "hydrogen_mass": 3}
        self.result("run", *DIPEPTIDE, steps=0, output="free")
        self.result("run", *DIPEPTIDE, steps=0, output="fixed", **fixed_heavy)
        self.assertAlmostEqual(self.rows("fixed")[0]["density"], self.rows("free")[0]["density"], places=7)

    def test_stiff_restraints_and_light_carbons_are_named_before_the_run(self) -> None:
        beads = write_beads(self.folder, POINTS)
        self.result("run", *beads, steps=0, restrain_positions="index 3, 1e7", output="stiff")
        self.assertIn(
            "restraint on atom 3 (B of BEA 3) is too stiff for steps of 2 fs: its period is 6.88", self.messages
        )
        self.result("run", *VACUUM, steps=0, hydrogen_mass=4, output="light")
        self.assertRegex(self.messages, r"repartitioning leaves atom \d+ \(C\w+ of \w+ \d+\) with only 3.03 dalton")
        self.result("run", *VACUUM, steps=0, hydrogen_mass=3.024, restrain_positions="not hydrogen, 4000")
        self.assertNotIn("warning", self.messages)

    def count(self, selection: str, *words: str) -> int:
        return int(self.result("info", *words, restrain_positions=selection + ", 1")["terms"]["position_restraints"])

    def test_selections(self) -> None:
        residues = {"XYZ": "N CA CB C O", "POPC": "P C2 C21", "SOD": "SOD", "LIG": "C1 O1'"}
        labels = [(10 + n, name, atom) for n, name in enumerate(residues) for atom in residues[name].split()]
        beads = write_beads(self.folder, scattered(11, seed=3), labels=labels, charges=[0] * 8 + [1, 0, 0])
        counts = {
            "all": 11,
            "Protein AND NOT backbone": 1,
            "sidechain or ions": 2,
            "lipid and name C2*": 2,
            "name C? O1'": 5,
            "resid 10-11 13": 10,
            "resname L* or index 1:2 and name N": 3,
            "(resname L* or index 1:2) and name N": 1,
            "not (protein or lipid) and not not resname LIG": 2,
        }
        self.assertEqual({selection: self.count(selection, *beads) for selection in counts}, counts)
        self.assertEqual(self.count("protein and not hydrogen", *DIPEPTIDE), 10)
        self.assertEqual(self.count("not water", *DIPEPTIDE), 22)
        dna = ["-c", str(AMBER / "dna/case.ini")]
        self.assertEqual(self.count("nucleic", *dna), self.count("resname D*", *dna))

    def test_mistakes_are_refused_with_their_cause(self) -> None:
        beads = write_beads(self.folder, POINTS)
        (self.folder / "bad.txt").write_text("1 2 0.3\n1 9 0.3\n")
        (self.folder / "bad.ndx").write_text("[ a ]\n1 x\n")
        write_gro(self.folder / "short.gro", POINTS[:3], CUBE)
        write_gro(self.folder / "skew.gro", POINTS, OCTAHEDRON)
        held = ["--restrain-positions", "all, 1", "--restraint-reference"]
        mistakes = {
            "matches no atom": ["--fix-atoms", "protein"],
            "expected ')', found the end": ["--fix-atoms", "(all"],
            "found 'protien'": ["--fix-atoms", "protien"],
            "nested more than": ["--fix-atoms", "(" * 5000],
            "there is no atom 0": ["--fix-atoms", "index 0-3"],
            "no index-file has a group named 'x'": ["--fix-atoms", "group x"],
            "bad.ndx:2: expected an atom number": ["--fix-atoms", "group a", "--index-file", "bad.ndx"],
            "expected SELECTION,K[,AXES]": ["--restrain-positions", "all"],
            "expected a force constant": ["--restrain-positions", "all, -1"],
            "expected axes": ["--restrain-positions", "all, 1, w"],
            "must match one atom, and matches 8": ["--restrain-distance", "all, index 1, 1, 1"],
            "names an atom twice": ["--restrain-distance", "index 1, index 1, 1, 1"],
            "out of range": ["--restrain-angle", "index 1, index 2, index 3, 200, 1"],
            "bad.txt:2: there is no atom 9": ["--distance-restraint-file", "bad.txt, 1"],
            "has 3 atoms": [*held, "short.gro"],
            "the same shape": [*held, "skew.gro"],
        }
        for cause, words in mistakes.items():
            self.assertIn(cause, self.error(2, "energy", *beads, *words))


if __name__ == "__main__":
    unittest.main()
