"""A private Slurm cluster of two nodes, each with its own host name and network, joined by a link that can be cut."""

import getpass
import subprocess
from pathlib import Path

from cluster import CONFIGURATION, SEARCH_PATH, Cluster

# These addresses exist only inside the nodes' namespaces, which have no other link. The first node has the controller.
ADDRESSES = {"first": "10.0.0.1", "second": "10.0.0.2"}
UNSHARE = ("unshare", "--net", "--uts")


def why_no_namespaces() -> str:
    """Empty if they can be made."""
    trial = ("env", f"PATH={SEARCH_PATH}", *UNSHARE, "sh", "-c", "ip link add type veth && nsenter -V")
    done = subprocess.run(trial, capture_output=True, text=True, check=False)
    return "" if done.returncode == 0 else done.stderr.strip() or f"status {done.returncode}"


class TwoNodes(Cluster):
    """Commands run on the first node. The namespaces have no names, and so vanish with their last process."""

    def start_slurm(self) -> None:
        self.holders = {node: self.make_node(node) for node in ADDRESSES}
        self.launcher = self.entry("first")
        self.on("first", f"ip link add eth0 type veth peer name eth0 netns {self.holders['second']}")
        for node, address in ADDRESSES.items():
            self.on(node, f"ip address add {address}/24 dev eth0 && ip link set eth0 up && ip link set lo up")
        self.daemon("slurmctld", *self.launcher, "slurmctld", "-D")
        for node in ADDRESSES:
            self.start_node(node, *self.entry(node))

    def write_configuration(self) -> None:
        text = CONFIGURATION.format(
            host="first",
            address=ADDRESSES["first"],
            controller_port=6817,
            node_port=6818,
            listening="",
            user=getpass.getuser(),
            folder=self.folder,
            nodes="\n".join(f"NodeName={node} NodeAddr={address} CPUs=1" for node, address in ADDRESSES.items()),
        )
        (self.folder / "slurm.conf").write_text(text)

    def make_node(self, name: str) -> int:
        """Returns a process that holds the node's namespaces."""
        command = (*UNSHARE, "sh", "-c", f"echo {name} >/proc/sys/kernel/hostname && exec sleep infinity")
        holder = self.daemon(f"{name}-holder", *command)
        self.wait_until(lambda: Path(f"/proc/{holder}/comm").read_text() == "sleep\n", f"the namespaces of {name}")
        return holder

    def entry(self, node: str) -> tuple[str, ...]:
        return ("nsenter", f"--target={self.holders[node]}", "--net", "--uts")

    def on(self, node: str, script: str) -> None:
        subprocess.run((*self.entry(node), "sh", "-c", script), env=self.environment, check=True)

    def set_link(self, *, up: bool) -> None:
        self.on("second", f"ip link set eth0 {'up' if up else 'down'}")
