"""What slurm/submit asks of sbatch on clusters of several shapes. Stand-ins play sinfo and sbatch."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

SLURM = Path(__file__).resolve().parents[2] / "slurm"
GPU_NODES = "cpu 128 (null)\ngpu* 64 gpu:h100:4(S:0-1),tmp:100\n"


class SubmitTest(unittest.TestCase):
    def submit(self, *arguments, nodes=GPU_NODES, site=""):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for tool, body in {"sinfo": 'printf %s "$NODES"', "sbatch": 'printf "%s\\0" "$@"'}.items():
                (folder / tool).write_text(f"#!/bin/sh\n{body}\n")
                (folder / tool).chmod(0o755)
            (folder / "site.sh").write_text(site)
            environment = {"PATH": f"{folder}:{os.environ['PATH']}", "NODES": nodes, "TESSERA_SITE": "site.sh"}
            command = [SLURM / "submit", *arguments]
            return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)

    def request(self, *arguments, **cluster):
        """sbatch's options; as there, the last of a name wins."""
        done = self.submit(*arguments, **cluster)
        self.assertEqual(done.returncode, 0, done.stderr)
        return dict(word[2:].split("=", 1) for word in done.stdout.split("\0") if word.startswith("--"))

    def shape(self, *arguments, **cluster):
        request = self.request(*arguments, **cluster)
        return [request.get(key) for key in ("nodes", "ntasks", "ntasks-per-node", "cpus-per-task", "gres")]

    def test_one_rank_for_each_gpu_of_the_default_partition(self):
        self.assertEqual(self.shape("one-gpu"), ["1", "1", "1", "2", "gpu:1"])
        self.assertEqual(self.shape("one-node"), [None, None, "4", "2", "gpu:4"])
        self.assertEqual(self.shape("--nodes=8", "many-nodes"), ["8", None, "4", "2", "gpu:4"])

    def test_ranks_spread_evenly_over_as_few_nodes_as_hold_them(self):
        self.assertEqual(self.shape("--ranks=6", "until-finished"), ["2", "6", "3", "2", "gpu:3"])

    def test_gpus_are_counted_in_each_spelling(self):
        for resources in ("gpu:8", "gpu:8(S:0-1)", "gpu:a100:8", "gpu:4090:8", "tmp:5,gpu:3g.20gb:8(S:0)"):
            self.assertEqual(self.request("one-node", nodes=f"main* 64+ {resources}\n")["gres"], "gpu:8", resources)

    def test_without_gpus_ranks_fill_the_cpus(self):
        cluster = {"nodes": "cpu* 128 (null)\n", "site": "cpus_per_rank=4"}
        self.assertEqual(self.shape("one-node", **cluster), [None, None, "32", "4", None])

    def test_the_command_line_overrides_the_site(self):
        site = "account='a b' time_limit=1:00:00 gpu_type=h100 stop_seconds=60 sbatch_options=(--qos=long --mem=1G)"
        request = self.request("--mem=2G", "one-node", site=site)
        wanted = {"account": "a b", "time": "1:00:00", "gres": "gpu:h100:4", "signal": "USR1@60", "qos": "long"}
        self.assertEqual(request, request | wanted | {"mem": "2G"})

    def test_arguments_stay_text(self):
        words = ["-c", "a b/$(echo x)`echo y`;*'\".ini", "", "--output", "two\nlines"]
        self.assertEqual(self.submit("one-node", *words).stdout.split("\0")[-6:-1], words)

    def test_mistakes_are_named(self):
        for arguments, site, cause in [
            (["--ranks=0", "one-node"], "", "--ranks=0"),
            (["--nodes", "4", "one-node"], "", "--name=value"),
            (["umbrella", "-c", "run.ini"], "", "a file of windows"),
            (["umbrella", "site.sh"], "# nothing", "lists no windows"),
            (["one-node"], "gpus_per_node=four", "gpus_per_node"),
            (["one-node"], "gpus_per_node=0 cpus_per_rank=100", "holds no rank"),
        ]:
            done = self.submit(*arguments, site=site)
            self.assertEqual((done.returncode, done.stdout), (2, ""))
            self.assertIn(cause, done.stderr)


if __name__ == "__main__":
    unittest.main()
