"""The force server, as the client of tests/clients/probe.cpp sees it."""

import json
import shutil
import unittest
from pathlib import Path
from typing import Any

import numpy as np
from beads import scattered, write_beads
from clients import ON_GPU, PROBE, TRANSPORTS, ClientTest, clients
from harness import DIPEPTIDE, FOUR_SITE, VACUUM, flags
from trajectories import read_trajectory

BOX = np.array([[4, 0, 0], [1, 4, 0], [-1, 1.5, 4]], dtype=float)
GRID = np.array([(i, j, k) for i in range(4) for j in range(4) for k in range(3)]) / (4, 4, 3)
POINTS = GRID @ BOX + np.array(scattered(len(GRID), seed=3, width=0.3)) - 0.15
CHARGES = [(n % 5 - 2) / 16 for n in range(len(POINTS) - 3)] + [0, 0, 0]
MASS, DT = 12, 0.01
# Fast enough for atoms to change rank and leave the cell.
GAS = flags(thermostat="none", temperature=3000, dt=DT, cutoff=0.9, remove_com_motion="false")
WATCHERS = clients(f"name=all {PROBE} watch", f"name=some {PROBE} wander")
WATCHED = ("csv", "chk", "all.json", "some.json")
WIDTHS = {"positions": 3, "images": 3, "velocities": 3, "masses": 1, "charges": 1}


class Server(ClientTest):
    def frames(self, name: str) -> list[dict[str, Any]]:
        return [json.loads(line) for line in (self.folder / name).read_text().splitlines()]

    def gas(self, interacting: bool = True) -> list[str]:
        terms: dict[str, Any] = {"charges": CHARGES} if interacting else {}
        return [*write_beads(self.folder, POINTS.tolist(), BOX.tolist(), **terms), *GAS]

    def assert_close(self, actual: Any, expected: Any, tolerance: float) -> None:
        np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)


class Quantities(Server):
    def check_all_atoms(self, prefix: str) -> None:
        """Against the input, the trajectory, and the equations of motion."""
        frames = self.frames(f"{prefix}.all.json")
        steps = np.arange(len(frames))
        x, images, v, f = (
            np.reshape([frame[name] for frame in frames], (len(frames), -1, 3))
            for name in ("positions", "images", "velocities", "total_forces")
        )
        self.assertEqual([frame["step"] for frame in frames], list(steps))
        self.assert_close([frame["time"][0] for frame in frames], DT * steps, 1e-12)
        self.assertEqual([frame["has_total_forces"] for frame in frames], [0] + [1] * steps[-1])
        for frame in frames:
            self.assert_close(frame["cell"], BOX.ravel(), 1e-9)
            self.assertEqual((frame["masses"], frame["charges"]), ([MASS] * len(POINTS), CHARGES))
        self.assert_close(x[0], POINTS, 1e-8)
        written = np.array([frame.positions for frame in read_trajectory(self.folder / f"{prefix}.dcd")])
        edges = (x - written[: len(frames)]) @ np.linalg.inv(BOX)
        self.assert_close(edges, np.round(edges), 1e-6)
        np.testing.assert_array_equal(images, np.floor(x @ np.linalg.inv(BOX)))
        self.assertGreater(np.count_nonzero(images[-1] != images[0]), 5)
        self.assert_close(v[1:], np.diff(x, axis=0) / DT, 1e-5)
        self.assert_close(f[1:], MASS * np.diff(v, axis=0) / DT, 2e-3)
        self.assertGreater(np.abs(f).max(), 1)

    def check_changing_lists(self, prefix: str) -> None:
        everything, seen = self.frames(f"{prefix}.all.json"), set()
        frames = self.frames(f"{prefix}.some.json")
        self.assertEqual([frame["step"] for frame in frames], [n for n in range(len(everything)) if n % 5 != 4])
        for frame in frames:
            for name, width in {**WIDTHS, "total_forces": 3}.items():
                if atoms := name in frame and frame.get("read" if name in WIDTHS else "total"):
                    expected = np.reshape(everything[frame["step"]][name], (-1, width))[atoms]
                    self.assertEqual(frame[name], expected.ravel().tolist())
                    seen.add(name)
        self.assertEqual(len(seen), 6)

    def test_every_value_is_right_across_migrations_list_changes_and_restarts(self) -> None:
        job = [*self.gas(), *WATCHERS, *flags(trajectory_every=1, energy_every=7)]
        self.result("run", *job, steps=80, output="one")
        self.check_all_atoms("one")
        self.check_changing_lists("one")
        self.assertRegex(self.messages, r"Client some: took \d+\.\d+ s on the host")

        self.result("run", *job, steps=33, output="many", ranks=2, transport=TRANSPORTS[-1])
        if ON_GPU:
            self.set_variables(PROBE_LAUNCH=1)
        result = self.result("run", *job, steps=80, output="many", ranks=3, transport=TRANSPORTS[0])
        self.assertGreater(result["migrated"]["atoms"], 5)
        self.assertIn("watch, on the " + ("device" if ON_GPU else "host"), self.messages)
        self.assert_same_files("one", "many", WATCHED)
        self.result("run", *job, steps=80, output="again")
        self.assert_same_files("one", "again", WATCHED)

    def test_pushes_add_up_and_spare_fixed_atoms(self) -> None:
        self.result("run", *self.gas(interacting=False), *WATCHERS, fix_atoms="index 1 2", steps=30, output="md")
        everything = self.frames("md.all.json")
        expected = np.zeros((len(everything) + 1, len(POINTS), 3))
        for frame in self.frames("md.some.json"):
            forces = np.reshape(frame.get("forces", []), (-1, 3))
            np.add.at(expected[frame["step"] + 1], frame.get("pushed", []), forces)
        self.assertTrue(expected[:, :2].any())
        expected[:, :2] = 0
        self.assertEqual([frame["total_forces"] for frame in everything], expected[:-1].reshape(30, -1).tolist())
        self.assertEqual(everything[-1]["masses"][:2], [MASS, MASS])

    def test_an_atom_travels_only_between_its_owner_and_the_first_rank(self) -> None:
        tether = clients(f"{PROBE} tether " + " ".join(map(str, range(len(POINTS)))))
        added = self.bytes_of_a_step(*self.gas(), *tether, ranks=3) - self.bytes_of_a_step(*self.gas(), ranks=3)
        # An atom's values and indices take 44 bytes and its force 12. The first rank has a third of the atoms.
        self.assertGreater(added, 56 * len(POINTS) / 2)
        self.assertLess(added, 56 * len(POINTS))

    def test_the_energy_and_virial_count(self) -> None:
        energy, forces, virial = self.evaluate(
            *self.gas(interacting=False), *clients(f"{PROBE} tether 5 40 5"), ranks=2
        )
        expected = np.zeros_like(POINTS)
        np.add.at(expected, [5, 40, 5], -10 * POINTS[[5, 40, 5]])
        self.assert_close(forces, expected, 2e-4)
        self.assert_close(energy, 5 * np.sum(POINTS[[5, 40, 5]] ** 2), 1e-5)
        self.assert_close(virial, POINTS.T @ expected, 1e-5)

    def test_a_force_on_a_virtual_site_reaches_its_parents(self) -> None:
        self.result("run", *FOUR_SITE, *clients(f"{PROBE} watch"), steps=1, output="md")
        frame = self.frames("md.probe.json")[0]
        site = frame["masses"].index(0)
        _, plain, _ = self.evaluate(*FOUR_SITE)
        _, forces, _ = self.evaluate(*FOUR_SITE, *clients(f"{PROBE} tether {site}"))
        self.assertEqual(np.flatnonzero((forces - plain).any(axis=1)).tolist(), [site - 3, site - 2, site - 1])
        self.assert_close((forces - plain).sum(axis=0), -10 * np.array(frame["positions"][3 * site :][:3]), 0.02)


class Purposes(Server):
    def test_only_steps_are_steps(self) -> None:
        """The probe fails if it misses a step or sees one twice."""
        job = [*self.gas(), *clients(f"{PROBE} tether 3")]
        npt = flags(thermostat="langevin", barostat_every=10, energy_every=3, steps=45)
        for barostat in ("monte-carlo", "c-rescale"):
            self.result("run", *job, *npt, barostat=barostat, output=barostat)
            self.assertIn("purposes 0 1 2.", self.messages)
        self.result("minimize", *job, steps=5, output="minimum")
        self.assertIn("purposes 3.", self.messages)

    def test_steps_that_outgrow_the_lists_count_once(self) -> None:
        """A cloud that implodes fills the lists again and again, and a lone GPU then takes steps again."""
        cloud = np.array(scattered(3000, seed=5, width=11.9))
        system = write_beads(self.folder, cloud.tolist(), (12 * np.eye(3)).tolist())
        squeeze = "pull rmsd all k=2e4 target=0 reference=point.gro every=1"
        lines = (self.folder / "beads.gro").read_text().splitlines()
        (self.folder / "point.gro").write_text(
            "\n".join([*lines[:2], *(line[:20] + f"{1:14.9f}" * 3 for line in lines[2:-1]), lines[-1], ""])
        )
        job = [*system, *clients(squeeze), *flags(thermostat="none", dt=0.01, cutoff=0.9, steps=180)]
        self.result("run", *job, output="ahead")
        self.result("run", *job, *clients(f"{PROBE} tether"), output="checked")
        series = self.series("ahead.pull.dat")
        self.assert_close(series[:, 0], 0.01 * np.arange(180), 1e-12)
        self.assertLess(series[-1, 1], 0.3 * series[0, 1])
        self.assert_same_files("ahead", "checked", ("pull.dat",))


class Membership(Server):
    def test_clients_come_and_go(self) -> None:
        shutil.copy(PROBE.strip("'"), self.folder)
        late = "name=late pull distance 'index 1' 'index 2' k=500 every=1"
        job = self.gas() + clients("from=7 until=23 libprobe.so watch", f'libprobe.so invite 11 "{late}"')
        self.result("run", *job, steps=40, energy_every=1, output="whole")
        self.assertEqual([frame["step"] for frame in self.frames("whole.probe.json")], list(range(7, 23)))
        self.assertIn("Client probe2: leaves at step 12", self.messages)
        series = self.series("whole.late.dat")
        self.assert_close(series[:, 0], DT * np.arange(12, 40), 1e-12)
        self.assertEqual(series[0, 1], series[0, 2])
        self.assert_close([row["external"] for row in self.rows("whole")[:40]], [0] * 12 + list(series[:, 4]), 1e-7)
        for steps, ranks in ((5, 1), (12, 2), (23, 1), (40, 2)):
            self.result("run", *job, steps=steps, energy_every=1, output="parts", ranks=ranks)
        self.assert_same_files("whole", "parts", ("csv", "chk", "probe.json", "late.dat"))

    def test_paths_are_relative_to_the_file_and_its_folder_may_move(self) -> None:
        first, second = self.folder / "it's here", self.folder / "there"
        first.mkdir()
        shutil.copy(PROBE.strip("'"), first)
        (first / "run.ini").write_bytes(b"client = libprobe.so watch  # comment\r\noutput = md\r\n")
        self.result("run", *VACUUM, "-c", str(first / "run.ini"), steps=4)
        first.rename(second)
        self.result("run", *VACUUM, "-c", str(second / "run.ini"), steps=9)
        self.assertEqual([frame["step"] for frame in self.frames("there/md.probe.json")], list(range(9)))

    def test_a_run_resumes_only_with_its_clients_and_their_files(self) -> None:
        job = [*VACUUM, "--output", "md"]
        self.result("run", *job, *clients(f"{PROBE} watch"), steps=4)
        self.assertIn("client was", self.error(2, "run", *job, steps=8))
        self.assertIn("client was", self.error(2, "run", *job, *clients(f"{PROBE} wander"), steps=8))
        (self.folder / "md.probe.json").write_text("short")
        self.assertIn("md.probe.json has 5 bytes", self.error(2, "run", *job, *clients(f"{PROBE} watch"), steps=8))


class Failures(Server):
    def test_a_failure_names_the_client_and_keeps_the_last_checkpoint(self) -> None:
        causes = {
            "nan-force": "its force on atom 2 (CH3 of ACE 1) is not finite",
            "nan-energy": "its energy or virial is not finite",
            "infinite-virial": "its energy or virial is not finite",
            "code": "seven is unlucky",
            "unknown-atom": "there is no atom with the index",
            "escape": "an extension has letters",
            "reason": "it has had enough",
            "status": "its compute failed",
            "invite": "client absent: ",
        }
        for fault, cause in causes.items():
            with self.subTest(fault):
                several = fault in ("nan-force", "reason")
                job = [*(DIPEPTIDE if several else VACUUM), *flags(checkpoint_every=2, energy_every=1, output=fault)]
                job += clients(f"{PROBE} tether", f"name=bad {PROBE} {fault} 5 libabsent.so")
                message = self.error(3, "run", *job, steps=20, ranks=2 if several else 1)
                self.assertIn(f"step {6 if fault == 'invite' else 5}: client bad: {cause}", message)
                self.assertEqual(self.rows(fault)[-1]["step"], 5)
                self.assertTrue(self.result("run", *job, steps=5)["finished"])
                self.assertIn("Resuming from the checkpoint at step 4", self.messages)

    def refusal(self, *texts: str, ranks: int = 1) -> str:
        message = self.error(2, "run", *VACUUM, *clients(*texts), steps=1, output="md", ranks=ranks)
        self.assertEqual(self.files(), {})
        return message

    def test_a_client_that_cannot_start_is_bad_input(self) -> None:
        for texts, cause in [
            ([PROBE], "client probe: it needs a mode"),
            ([f"{PROBE} tether -1"], "client probe: there is no atom with the index -1"),
            (["libabsent.so"], "client absent: libabsent.so: cannot open"),
            (["libm.so.6"], "libm.so.6 is no client"),
            ([f"name=a {PROBE} watch"] * 2, "two clients are named a"),
            ([f"name=../a {PROBE} watch"], "--client: a name has"),
            ([f"name=chk {PROBE} watch"], "--client: a name has"),
            ([f"from=5 until=5 {PROBE} watch"], "until must be a later step"),
            ([f"from=1.5 {PROBE} watch"], "from: expected the number of a step"),
            ([f"{PROBE} 'watch"], "a quote is not closed"),
            (["name=a"], "names no library"),
        ]:
            self.assertIn(cause, self.refusal(*texts))

    def test_another_version_is_refused(self) -> None:
        self.set_variables(PROBE_API_VERSION=2)
        message = self.refusal(f"{PROBE} watch", ranks=2)
        self.assertIn(f"{Path(PROBE).name[:-1]} was built for version 2 of the client API", message)

    def test_flags_are_held_to(self) -> None:
        job = [*VACUUM, "--steps", "9"]
        self.set_variables(PROBE_FLAGS=0)
        self.assertIn("TESSERA_USES_TOTAL_FORCES", self.error(3, "run", *job, *clients(f"{PROBE} watch"), output="a"))
        self.set_variables(PROBE_FLAGS=1)
        self.assertIn(
            "cannot change its atoms", self.error(3, "run", *job, *clients(f"{PROBE} unknown-atom 3"), output="b")
        )
        self.assertIn("not recordable", self.error(3, "run", *job, *clients(f"{PROBE} invite 3 pull"), output="c"))

    def test_a_device_client_needs_the_gpu(self) -> None:
        self.set_variables(PROBE_LAUNCH=1)
        message = self.error(2, "energy", *VACUUM, *clients(f"{PROBE} watch"), backend="cpu")
        self.assertIn("client probe: it runs only on the cuda back end", message)


if __name__ == "__main__":
    unittest.main()
