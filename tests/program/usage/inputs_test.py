"""Each family's files, as the whole program reads them."""

import gzip
import math
import resource
import unittest
import zlib
from itertools import combinations, product

from beads import CUBE, write_beads
from harness import AMBER, DIPEPTIDE, FOUR_SITE, ROOT, VACUUM, ProgramTest
from waters import FILES, write_gromacs, write_openmm

CASES = ("amber/chamber", "charmm/peptide", "charmm/sugar", "gromacs/charmm27-tip5p", "openmm/chamber-vacuum")


def limit_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))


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

    def test_pasted_spaces_in_an_ini_file_are_blanks(self) -> None:
        write_gromacs(self.folder)
        (self.folder / "water.gro").rename(self.folder / "wa\u00a0ter.gro")
        (self.folder / "a.ini").write_text(
            "\u200btopology\u3000=\u00a0water.top\u00a0# pasted\n\u2003\ncoordinates =\u00a0'wa\u00a0ter.gro'\n"
            "box = 3\u202f4\u20095\n",
            encoding="utf-8",
        )
        self.assertEqual(self.result("info", "-c", "a.ini")["cell"]["lengths"], [3, 4, 5])

    def test_oversized_input_is_refused_within_little_memory(self) -> None:
        write_gromacs(self.folder)
        topology, blanks = (self.folder / "water.top").read_text(), gzip.compress(b" " * (16 << 20)) * 320
        (self.folder / "many.top").write_text(topology + "SOL 70000000\n")
        (self.folder / "blank.gz").write_bytes(blanks)
        (self.folder / "padded.gz").write_bytes(gzip.compress(topology.encode()) + blanks[: len(blanks) // 4])
        (self.folder / "including.top").write_text('#include "padded.gz"\n')
        for name, size in (("huge.top", 5 << 30), ("large.top", 7 << 29)):
            with (self.folder / name).open("w") as sparse:
                sparse.write(topology)
                sparse.truncate(size)
        for option, file, cause in (
            ("topology", "many.top", "water.gro: has 192 atoms, but many.top has 210000192"),
            ("topology", "blank.gz", "not a topology file"),
            ("coordinates", "blank.gz", "not a coordinate file"),
            ("topology", "including.top", "padded.gz: unpacks to over"),
            ("topology", "huge.top", "more than the limit"),
            ("topology", "large.top", "more memory than"),
        ):
            self.assertIn(
                cause, self.error(2, "info", *FILES, f"--{option}", file, prepare=limit_memory, backend="cpu")
            )

    def test_redundant_constraints_are_refused(self) -> None:
        def rigid(points: list[tuple[float, float, float]], count: int) -> list[str]:
            pairs = list(combinations(range(len(points)), 2))[:count]
            lines = (f"{a + 1} {b + 1} 1 {math.dist(points[a], points[b]):.6f}\n" for a, b in pairs)
            return write_beads(self.folder, points, sections="[ constraints ]\n" + "".join(lines))

        body = [(1.0, 1.0, 1.0), (1.1, 1, 1), (1, 1.1, 1), (1, 1, 1.1), (1.1, 1.1, 1.1)]
        self.assertIn("redundant: 9 of them", self.error(2, "info", *rigid(body, 10)))
        self.assertEqual(self.result("info", *rigid(body, 9))["degrees_of_freedom"], 6)
        self.assertIn("redundant: in one plane", self.error(2, "info", *rigid([*body[:3], (1.1, 1.1, 1)], 6)))


class FollowingTheTopology(ProgramTest):
    def settings(self, *words: str, **options: object) -> dict[str, str]:
        return {name: entry["value"] for name, entry in self.result("info", *words, **options)["settings"].items()}

    def test_gromacs_water_without_settles_is_flexible(self) -> None:
        write_gromacs(self.folder)
        for options, each in (({}, 7), ({"constraints": "none"}, 9), ({"rigid_water": "true"}, 6)):
            self.assertEqual(self.result("info", *FILES, define="FLEXIBLE", **options)["degrees_of_freedom"], 64 * each)
        self.assertEqual(self.result("info", *FILES, constraints="none")["degrees_of_freedom"], 64 * 6)
        angle = self.result("energy", *FILES, define="FLEXIBLE")["energy"]["angle"]
        self.assertAlmostEqual(angle, 64 * 300 / 2 * math.radians(10) ** 2, delta=0.01)

    def test_the_barostat_of_a_system_is_the_default(self) -> None:
        axes = 'pressurex="5" pressurey="5" pressurez="5" scalex="1" scaley="1" scalez="1"'
        for kind, attributes, coupling in (
            ("Anisotropic", axes, "anisotropic"),
            ("Membrane", 'pressure="5" surfaceTension="0" xymode="0" zmode="0"', "semi-isotropic"),
            ("", 'pressure="5"', "isotropic"),
        ):
            force = f'<Force type="MonteCarlo{kind}Barostat" {attributes} temperature="310" frequency="25"/>'
            files = write_openmm(self.folder, force)
            wanted = {"barostat": "monte-carlo", "pressure": "5", "temperature": "310", "barostat-every": "25"}
            self.assertLessEqual((wanted | {"pressure-coupling": coupling}).items(), self.settings(*files).items())
        self.assertEqual(self.settings(*files, barostat="c-rescale")["pressure"], "5")
        self.assertEqual(self.settings(*files, barostat="none")["barostat"], "none")
        self.assertEqual(self.settings(*files, thermostat="none")["barostat"], "none")
        self.result("run", *files, steps=200, energy_every=100, output="a", seed=1)
        self.assertGreater(len({row["volume"] for row in self.rows("a")}), 1)
        self.assertEqual(self.settings(*write_openmm(self.folder, force.replace('"25"', '"0"')))["barostat"], "none")

    def test_the_temperature_of_a_systems_thermostat_is_the_default(self) -> None:
        files = write_openmm(self.folder, '<Force type="AndersenThermostat" temperature="350" frequency="1"/>')
        self.assertEqual(self.settings(*files)["temperature"], "350")
        self.assertEqual(self.settings(*files, temperature=280)["temperature"], "280")

    def test_a_barostat_that_cannot_be_followed_stops_only_dynamics(self) -> None:
        files = write_openmm(
            self.folder,
            '<Force type="MonteCarloMembraneBarostat" pressure="1" surfaceTension="0" xymode="0" zmode="2" '
            'temperature="310" frequency="25"/>',
        )
        self.assertRegex(self.error(2, "run", *files, steps=1), "MembraneBarostat at water.xml:6 has a constant volume")
        self.assertEqual(self.result("energy", *files)["atoms"], 192)
        self.result("minimize", *files, steps=2, output="least")
        self.result("run", *files, steps=1, barostat="none")

    def test_a_system_takes_the_residues_of_its_pdb_file_through_every_stage(self) -> None:
        files = write_openmm(self.folder)
        chosen = ["--restrain-positions", "(resid 102 or chain B and resname WAT) and name OW, 100"]
        self.assertEqual(self.result("info", *files, *chosen)["terms"]["position_restraints"], 33)
        self.result("minimize", *files, steps=2, output="a")
        self.result("run", *files, "--final-structure", "b.pdb", "b.rst7", coordinates="a.chk", steps=2, output="b")
        self.assertEqual(self.result("info", *files, *chosen, coordinates="b.chk")["terms"]["position_restraints"], 33)
        self.assertIn("HW2 WAT B 164 ", (self.folder / "b.pdb").read_text())

        self.assertIn("--atom-names", self.error(2, "info", *files, *chosen, coordinates="b.rst7"))
        for option in ("--atom-names", "--restraint-reference"):
            found = self.result("info", *files, *chosen, option, "water.pdb", coordinates="b.rst7")
            self.assertEqual(found["terms"]["position_restraints"], 33)

    def test_a_run_of_version_0_1_keeps_its_residues_and_its_barostat(self) -> None:
        options = {"output": "a", "seed": 1, "barostat": "monte-carlo", "restraint_scaling": "all"}
        self.result("run", *write_openmm(self.folder), steps=2, restrain_positions="index 4 to 6, 100", **options)
        # That version wrote neither of these sections, and took resid 2 for the System's second water.
        old = (self.folder / "a.chk").read_bytes()[:-4]
        old = old.replace(b"option.defaults", b"unknown.section").replace(b"atom_names", b"other_name")
        old = old.replace(b"index 4 to 6", b"resid 2 to 2")
        (self.folder / "a.chk").write_bytes(old + zlib.crc32(old).to_bytes(4, "little"))
        files = write_openmm(
            self.folder, '<Force type="MonteCarloBarostat" pressure="5" temperature="9" frequency="5"/>'
        )
        self.result("run", *files, steps=4, restrain_positions="resid 2 to 2, 100", **options)
        self.assertIn("Resuming from the checkpoint at step 2", self.messages)


class DamagedNetcdf(ProgramTest):
    def test_headers_that_crash_the_library_are_bad_input_like_any_other(self) -> None:
        # Each of these makes a count in the header huge. netCDF-C 4.9.0 crashes on both.
        for kind, offset, byte in (("64-bit-offset", 12, 19), ("cdf5", 612, 128)):
            content = bytearray((AMBER / f"netcdf/{kind}.nc").read_bytes())
            content[offset] = byte
            (self.folder / "a.nc").write_bytes(content)
            message = self.error(2, "info", *VACUUM, coordinates="a.nc", backend="cpu", prepare=limit_memory)
            self.assertRegex(message, "a.nc: .*the NetCDF file is damaged")


if __name__ == "__main__":
    unittest.main()
