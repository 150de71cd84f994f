"""The command `check`."""

import json
import os
import unittest
from unittest import mock

from harness import BACKEND, ProgramTest


class CheckTest(ProgramTest):
    def test_two_nodes_pass_and_have_figures_for_both_kinds_of_link(self) -> None:
        with mock.patch.dict(os.environ, TESSERA_RANKS_PER_NODE="2"):
            result = self.result("check", ranks=3)
        self.assertEqual((result["passed"], result["ranks"], result["nodes"]), (True, 3, 2))
        transports = result["transports"]
        statuses = [transports[name]["status"] for name in ("auto", "p2p", "mpi")]
        self.assertEqual(statuses, ["passed", "skipped", "passed"])
        self.assertIn("p2p within a node of 2 ranks", transports["auto"]["uses"][0])
        for link in ("within_nodes", "between_nodes"):
            self.assertGreater(transports["auto"][link]["latency_us"], 0)
            self.assertGreater(transports["auto"][link]["bandwidth_gb_per_s"], 0)
        self.assertGreater(transports["auto"]["host"]["collective_us"], 0)
        self.assertEqual(json.loads((self.folder / "tessera.check.json").read_text()), result)
        report = (self.folder / "tessera.check.txt").read_text()
        for text in ("Rank 2: host", "TESSERA_RANKS_PER_NODE=2", "Passed:"):
            self.assertIn(text, report)

    def test_one_rank_has_no_links_and_an_earlier_report_is_kept(self) -> None:
        (self.folder / "site.check.txt").write_text("earlier")
        transports = self.result("check", output="site")["transports"]
        self.assertEqual([each["status"] for each in transports.values()], ["passed", "skipped", "skipped", "skipped"])
        self.assertIsNone(transports["auto"]["within_nodes"])
        self.assertEqual((self.folder / "site.check.backup1.txt").read_text(), "earlier")

    @unittest.skipUnless(BACKEND == "cpu", "needs a transport that cannot be had")
    def test_a_named_transport_that_cannot_be_had_is_bad_input(self) -> None:
        self.assertIn("needs the cuda back end", self.error(2, "check", transport="nccl"))


if __name__ == "__main__":
    unittest.main()
