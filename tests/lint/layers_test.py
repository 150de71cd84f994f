"""The check of folders in scripts/lint, on small made-up projects."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CHECKER = Path(__file__).resolve().parents[2] / "scripts/lib/build/layers.py"


class Layers(unittest.TestCase):
    def findings(self, project: dict[str, list[str]]) -> str:
        """`project` lists what each file includes. The included files are made too."""
        with tempfile.TemporaryDirectory() as root:
            for name, targets in project.items():
                for file in (name, *(target for target in targets if not target.startswith(".."))):
                    Path(root, file).parent.mkdir(parents=True, exist_ok=True)
                    Path(root, file).touch()
                Path(root, name).write_text("".join(f'#include "{target}"\n' for target in targets))
            done = subprocess.run([sys.executable, CHECKER, root], capture_output=True, text=True, check=False)
        self.assertEqual((done.returncode, done.stderr), (1 if done.stdout else 0, ""))
        return done.stdout

    def test_any_lower_layer_may_be_included(self) -> None:
        project = {"src/cli/main.cpp": ["gpu/a.hpp", "src/formats/a.hpp", "core/a.hpp"], "gpu/a.cu": ["comm/a.hpp"]}
        self.assertEqual(self.findings(project), "")

    def test_higher_layers_the_other_back_end_and_tests_may_not(self) -> None:
        for source, target in (
            ("core/x/a.hpp", "comm/b.hpp"),
            ("domain/a.cpp", "cpu/b.hpp"),
            ("gpu/a.cuh", "cpu/b.hpp"),
            ("src/formats/a.cpp", "comm/b.hpp"),
            ("src/formats/a.cpp", "src/engine/b.hpp"),
            ("src/cli/a.cpp", "tests/b.hpp"),
        ):
            self.assertIn(f"{source}:2: includes {target}, but", self.findings({source: ["core/c.hpp", target]}))

    def test_a_relative_path_does_not_hide_an_include(self) -> None:
        self.assertIn("core/ may not use comm/", self.findings({"core/a.hpp": ["../comm/b.hpp"], "comm/b.hpp": []}))

    def test_a_cycle_of_folders_is_named_with_its_weakest_link(self) -> None:
        for top in ("domain", "src/engine"):
            project = {
                f"{top}/a/one.cpp": [f"{top}/b/x.hpp", f"{top}/b/y.hpp"],
                f"{top}/b/two.cpp": [f"{top}/c/x.hpp", f"{top}/c/deep/y.hpp"],
            }
            self.assertEqual(self.findings(project), "")
            heading, *includes = self.findings(project | {f"{top}/c/three.cpp": [f"{top}/a/x.hpp"]}).splitlines()
            self.assertRegex(heading, f"^{top}/ has the cycle .*c/ -> a/")
            self.assertEqual(includes, [f"  {top}/c/three.cpp:1: includes {top}/a/x.hpp"])

    def test_loose_files_may_lie_both_above_and_below_a_subfolder(self) -> None:
        project = {"domain/top.hpp": ["domain/a/x.hpp"], "domain/a/x.hpp": ["domain/base.hpp"]}
        self.assertEqual(self.findings(project), "")
        self.assertIn("has the cycle", self.findings(project | {"domain/a/y.cpp": ["domain/top.hpp"]}))

    def test_a_header_and_its_source_count_as_one_unit(self) -> None:
        project = {f"core/unit{k}.cpp": [f"core/unit{k}.hpp"] for k in range(16)}
        self.assertEqual(self.findings(project | {"core/below/more.hpp": []}), "")
        self.assertIn("core/ has 17 units", self.findings(project | {"core/more.hpp": []}))


if __name__ == "__main__":
    unittest.main()
