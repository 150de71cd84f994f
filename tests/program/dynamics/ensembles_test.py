"""Thermostats and barostats hold what they should, and keep the program's promises while the cell changes."""

import math
import random
import statistics
import struct
import unittest

from harness import DIPEPTIDE, FOUR_SITE, OCTAHEDRON, VACUUM, ProgramTest, flags
from trajectories import read_trajectory

BAROSTATS = ("c-rescale", "monte-carlo")
BOLTZMANN = 0.00831446261815324 / 0.0602214076  # bar nm^3 / K
SQUEEZE = flags(pressure=30000, barostat_time=0.5, barostat_every=10)


def cosine(degrees: float) -> float:
    return math.cos(math.radians(degrees))


class EnsembleTest(ProgramTest):
    def gas(self, per_edge: int, edge: float, *, bond: str = "", lj: str = "0 0") -> list[str]:
        """Atoms on a lattice. With `bond`, a directive and its line, each has a second atom 0.1 nm away."""
        count, members = per_edge**3, 2 if bond else 1
        atoms = "".join(f"{k + 1} X 1 GAS X{k} 1 0 20\n" for k in range(members))
        (self.folder / "gas.top").write_text(
            f"[ defaults ]\n1 2 no 1 1\n[ atomtypes ]\nX 10 20 0 A {lj}\n[ moleculetype ]\nGAS 1\n[ atoms ]\n{atoms}"
            f"{bond}\n[ system ]\ngas\n[ molecules ]\nGAS {count}\n"
        )
        lines = ["gas", str(count * members)]
        for n in range(count * members):
            molecule, k = divmod(n, members)
            x, y, z = (molecule // per_edge**axis % per_edge * edge / per_edge for axis in range(3))
            lines.append(f"{molecule + 1:5d}GAS  {f'X{k}':>5}{n + 1:5d}{x + 0.1 * k:8.3f}{y:8.3f}{z:8.3f}")
        (self.folder / "gas.gro").write_text("\n".join([*lines, f"{edge} {edge} {edge}\n"]))
        return flags(topology="gas.top", coordinates="gas.gro", electrostatics="reaction-field", trajectory_every=0)

    def mean(self, prefix: str, name: str) -> float:
        rows = self.rows(prefix)
        return statistics.fmean(row[name] for row in rows[len(rows) // 5 :])

    def saved_layout(self, prefix: str, name: str) -> tuple[int, ...]:
        content, key = (self.folder / f"{prefix}.chk").read_bytes(), f"layout.{name}".encode()
        return struct.unpack_from("<3i", content, content.index(key) + len(key) + 8)


class Physics(EnsembleTest):
    def test_both_thermostats_follow_a_ramp(self) -> None:
        ramp = flags(initial_temperature=100, temperature=500, ramp_steps=1000, steps=1500, energy_every=100)
        for name, quick in (("langevin", flags(friction=100)), ("v-rescale", flags(thermostat_time=0.01))):
            self.result("run", *self.gas(10, 10), *ramp, *quick, thermostat=name, output=name)
            self.assertIn(f"Ensemble: NVT at 500 K after a ramp of 1000 steps from 100 K ({name}", self.messages)
            for row in self.rows(name):
                self.assertAlmostEqual(row["temperature"] / min(100 + 0.4 * row["step"], 500), 1, delta=0.12)

    def test_an_ideal_gas_of_rigid_molecules_counts_molecules(self) -> None:
        gas = self.gas(4, 4, bond="[ constraints ]\n1 2 1 0.1")
        pressure = 64 * BOLTZMANN * 300 / 4**3
        job = [*gas, *flags(pressure=pressure, friction=10, steps=30000, energy_every=50, rebuild_interval=5)]
        quick = flags(barostat_time=0.5, compressibility=1 / pressure, barostat_every=5)
        for barostat in BAROSTATS:
            self.result("run", *job, *quick, barostat=barostat, output=barostat)
            self.assertAlmostEqual(self.mean(barostat, "volume") / 4**3, 65 / 64, delta=0.15)

    def test_a_hard_cutoff_does_not_change_the_pressure_that_is_held(self) -> None:
        """The jump in energy at this cutoff is worth about 600 bar."""
        liquid = [*self.gas(5, 1.9, lj="0.34 2"), *flags(cutoff=0.6, lj_modifier="none", temperature=300, dt="5fs")]
        job = [*liquid, *flags(pressure=1500, friction=10, steps=100000, energy_every=20, barostat_every=4)]
        for correction in ("false", "true"):
            for barostat in BAROSTATS:
                name = barostat + correction
                self.result(
                    "run", *job, barostat=barostat, barostat_time=0.5, dispersion_correction=correction, output=name
                )
                self.assertAlmostEqual(self.mean(name, "pressure"), 1500, delta=80, msg=name)

    def test_monte_carlo_reports_the_unshifted_energy(self) -> None:
        self.result("run", *DIPEPTIDE, steps=0, output="nvt")
        self.result("run", *DIPEPTIDE, steps=0, barostat="monte-carlo", output="npt")
        self.result("run", *DIPEPTIDE, steps=0, lj_modifier="shift", dispersion_correction="false", output="shifted")
        nvt, npt, shifted = (self.rows(name)[0] for name in ("nvt", "npt", "shifted"))
        self.assertAlmostEqual(npt["pressure"], nvt["pressure"], delta=0.01)  # the lists differ
        self.assertLess(abs(npt["lj"] - nvt["lj"]), 0.3 * abs(shifted["lj"] - nvt["lj"]))

    def test_each_geometry_scales_its_axes_in_a_skewed_cell(self) -> None:
        for barostat in BAROSTATS:
            for coupling, distinct in (("isotropic", 1), ("semi-isotropic", 2), ("anisotropic", 3)):
                name = barostat + coupling
                job = flags(barostat=barostat, pressure_coupling=coupling, barostat_every=10, trajectory_every=200)
                self.result(
                    "run", *self.gas(4, 4), *job, box="4 4 4 90 90 70", steps=200, output=name, trajectory_format="nc"
                )
                self.assertIn(f"and 1 bar ({coupling} {barostat} every 10 steps)", self.messages)
                first, last = (frame.cell for frame in read_trajectory(self.folder / f"{name}.nc"))
                scales = {round(last[k] / first[k], 9) for k in range(3)}
                self.assertEqual(len(scales - {1}), distinct, name)
                self.assertEqual(abs(cosine(last[5]) - cosine(first[5])) > 1e-9, coupling == "anisotropic")

    def test_a_molecule_that_spans_the_box_is_stretched_with_it(self) -> None:
        """A ring bonded to its own image pulls the cell to the length of its bonds."""
        job = self.gas(1, 3)
        atoms = "".join(f"{k + 1} X 1 GAS X{k} 1 0 20\n" for k in range(20))
        bonds = "".join(f"{k + 1} {(k + 1) % 20 + 1} 1 0.14 20000\n" for k in range(20))
        top = self.folder / "gas.top"
        top.write_text(top.read_text().replace("1 X 1 GAS X0 1 0 20\n", f"{atoms}[ bonds ]\n{bonds}"))
        places = "".join(f"    1GAS  {f'X{k}':>5}{k + 1:5d}{0:8.3f}{0:8.3f}{0.15 * k:8.3f}\n" for k in range(20))
        (self.folder / "gas.gro").write_text(f"ring\n20\n{places}3 3 3\n")
        for barostat in BAROSTATS:
            npt = flags(barostat=barostat, barostat_time=0.5, barostat_every=10, compressibility=1e-3)
            self.result("run", *job, *npt, temperature=10, steps=4000, output=barostat)
            self.assertLess(self.rows(barostat)[-1]["bond"], self.rows(barostat)[0]["bond"] / 5)


class ChangingCells(EnsembleTest):
    def radius_that_only_just_fits(self, job: list[str]) -> float:
        """A list radius within 1% of the greatest that leaves the patches as they are."""
        layout = self.result("info", *job)["layout"]
        fits, too_long = layout["list_radius"], 1.5
        while too_long - fits > 0.01:
            middle = round((fits + too_long) / 2, 4)
            same = self.result("info", *job, list_radius=middle)["layout"]["patches"] == layout["patches"]
            fits, too_long = (middle, too_long) if same else (fits, middle)
        return fits

    def test_same_files_on_any_ranks_and_across_kills_through_a_new_grid(self) -> None:
        cases = (
            (FOUR_SITE, flags(barostat="c-rescale", thermostat="v-rescale", pressure_coupling="anisotropic")),
            (DIPEPTIDE, flags(barostat="monte-carlo", mesh="distributed")),
        )
        for number, (system, ensemble) in enumerate(cases):
            job = [*system, *ensemble, *SQUEEZE, *flags(steps=500, energy_every=5, trajectory_every=50)]
            job += flags(checkpoint_every=33, cutoff=0.7)
            job += flags(list_radius=self.radius_that_only_just_fits(job))
            whole, shared, killed = (f"{name}{number}" for name in ("whole", "shared", "killed"))
            layout = self.result("info", *job)["layout"]
            self.result("run", *job, output=whole)
            self.assertNotEqual(self.saved_layout(whole, "patches"), tuple(layout["patches"]))
            self.assertNotEqual(self.saved_layout(whole, "mesh"), tuple(layout["mesh"]))
            self.result("run", *job, ranks=3, output=shared)
            self.assert_same_files(whole, shared)
            for size in sorted(random.Random(number).sample(range(self.size(f"{whole}.csv") * 3 // 4), 4)):
                process = self.start("run", *job, output=killed)
                self.wait_until(process, lambda size=size, name=killed: self.size(f"{name}.csv") > size)
                process.kill()
                process.communicate()
            self.result("run", *job, ranks=2, output=killed)
            self.assert_same_files(whole, killed)

    def test_a_growing_cell_gets_more_patches_and_a_finer_mesh(self) -> None:
        job = [*self.gas(6, 3), *flags(electrostatics="ewald", barostat="c-rescale", barostat_every=10)]
        layout = self.result("info", *job)["layout"]
        self.result("run", *job, compressibility=0.01, barostat_time=0.5, steps=1000, output="a")
        for name in ("patches", "mesh"):
            self.assertGreater(self.saved_layout("a", name)[0], layout[name][0])

    def test_a_cell_that_gets_too_small_stops_with_a_checkpoint(self) -> None:
        for barostat, ranks in zip(BAROSTATS, (2, 1), strict=True):
            job = [*self.gas(3, 2.1), *SQUEEZE, *flags(cutoff=1, barostat=barostat, steps=10000)]
            message = self.error(3, "run", *job, ranks=ranks, output=barostat)
            self.assertRegex(message, rf"1\.99\d+ nm along x, and the least is twice the cutoff, 2 nm.*{barostat}.chk")
            stage = flags(coordinates=f"{barostat}.chk", cutoff=0.9, accept="unfinished-stage")
            self.result("run", *job, *stage, steps=0, output=f"next-{barostat}")
            self.assertAlmostEqual(self.rows(f"next-{barostat}")[0]["volume"], 8.06, delta=0.065)

    def test_bench_applies_the_barostat(self) -> None:
        job = [*self.gas(3, 2.1), *SQUEEZE, *flags(cutoff=1, barostat="c-rescale")]
        self.assertIn("twice the cutoff", self.error(3, "bench", *job))

    def test_an_octahedron_keeps_its_shape(self) -> None:
        self.result(
            "run",
            *OCTAHEDRON,
            barostat="c-rescale",
            steps=100,
            trajectory_every=100,
            output="a",
            trajectory_format="nc",
        )
        first, last = (frame.cell for frame in read_trajectory(self.folder / "a.nc"))
        self.assertNotEqual(first[0], last[0])
        for k in (3, 4, 5):
            self.assertAlmostEqual(cosine(first[k]), cosine(last[k]), places=12)


class Refusing(EnsembleTest):
    def test_what_makes_no_sense(self) -> None:
        for words, cause in (
            (VACUUM, "three periodic axes"),
            (
                [*DIPEPTIDE, *flags(periodic="xy", electrostatics="reaction-field", dispersion_correction="false")],
                "three periodic axes",
            ),
            ([*DIPEPTIDE, *flags(thermostat="none")], "needs a thermostat"),
            ([*DIPEPTIDE, *flags(temperature=0)], "above zero"),
            ([*DIPEPTIDE, *flags(barostat_time=0.5, barostat_every=100)], "a fifth of the barostat-time"),
            ([*DIPEPTIDE, *flags(fix_atoms="protein")], "fixed atoms"),
        ):
            self.assertIn(cause, self.error(2, "run", *words, barostat="c-rescale", steps=10))

    def test_a_pressure_without_a_barostat_is_noted(self) -> None:
        self.result("run", *VACUUM, pressure=2, steps=0)
        self.assertIn("there is no barostat", self.messages)


if __name__ == "__main__":
    unittest.main()
