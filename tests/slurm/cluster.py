"""A private Slurm cluster of one node on loopback, with its own key, ports and state."""

import getpass
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

SEARCH_PATH = os.environ["PATH"] + ":/usr/sbin"
CPUS = 2

CONFIGURATION = """\
ClusterName=private
SlurmctldHost={host}({address})
SlurmctldPort={controller_port}
SlurmdPort={node_port}
{listening}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
TmpFS={folder}/%n
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
MailProg=/bin/true
MessageTimeout=30
ReturnToService=2
{nodes}
PartitionName=main Nodes=ALL Default=YES State=UP
"""


def installed() -> bool:
    return all(shutil.which(name, path=SEARCH_PATH) for name in ("munged", "slurmctld", "slurmd", "sbatch"))


def free_ports(address: str, count: int) -> list[int]:
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server((address, 0))).getsockname()[1] for _ in range(count)]


class Cluster(ExitStack):
    """Leaving the context cancels its jobs, stops its daemons and removes its files."""

    launcher: tuple[str, ...] = ()  # words to put before each command

    def start(self) -> None:
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        inherited = re.compile("SLURM|SBATCH|SRUN|SQUEUE|SINFO|SCANCEL|TESSERA_(SITE|SLURM)")
        self.environment = {name: value for name, value in os.environ.items() if not inherited.match(name)}
        self.environment |= {"PATH": SEARCH_PATH, "SLURM_CONF": str(self.folder / "slurm.conf")}
        self.write_configuration()
        (self.folder / "state").mkdir()

        (self.folder / "munge.key").write_bytes(os.urandom(128))
        (self.folder / "munge.key").chmod(0o400)
        files = {"key-file": "key", "socket": "socket", "pid-file": "pid", "seed-file": "seed"}
        places = [f"--{option}={self.folder}/munge.{suffix}" for option, suffix in files.items()]
        self.daemon("munged", "munged", "--foreground", "--force", *places)
        self.wait_until((self.folder / "munge.socket").exists, "munged to start")
        self.start_slurm()
        self.wait_until(lambda: self.run("sinfo", "-h", "-o", "%t").stdout == "idle\n", "the nodes to come up")
        self.callback(self.cancel_jobs)

    def start_slurm(self) -> None:
        self.daemon("slurmctld", "slurmctld", "-D")
        self.start_node("node")

    def start_node(self, name: str, *launcher: str) -> None:
        (self.folder / name).mkdir()
        self.daemon(name, *launcher, "slurmd", "-D", "-N", name)

    def write_configuration(self) -> None:
        host = socket.gethostname().split(".")[0]
        # Slurm listens either on the address of the host's name or on all, and the first serves only if it is loopback.
        found = re.match(r"127\.\S+", self.run("getent", "-s", "files", "ahostsv4", host).stdout)
        address = found[0] if found else "127.0.0.1"
        controller_port, node_port = free_ports(address, 2)
        text = CONFIGURATION.format(
            host=host,
            address=address,
            controller_port=controller_port,
            node_port=node_port,
            listening="CommunicationParameters=NoCtldInAddrAny,NoInAddrAny" if found else "",
            user=getpass.getuser(),
            folder=self.folder,
            nodes=f"NodeName=node NodeHostname={host} NodeAddr={address} CPUs={CPUS}",
        )
        (self.folder / "slurm.conf").write_text(text)

    def daemon(self, name: str, *command: str) -> int:
        """Returns its process ID."""
        with (self.folder / f"{name}.log").open("w") as log:
            process = subprocess.Popen(command, env=self.environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        self.callback(process.wait)
        self.callback(process.terminate)
        return process.pid

    def cancel_jobs(self) -> None:
        self.run("scancel", "--partition=main")
        self.wait_until(lambda: not self.run("squeue", "-h").stdout, "the jobs to end")

    def run(self, *command: str | Path, cwd: Path | None = None, **variables: str) -> subprocess.CompletedProcess[str]:
        environment = self.environment | variables
        line = (*self.launcher, *command)
        return subprocess.run(line, env=environment, cwd=cwd, capture_output=True, text=True, check=False)

    def job(self, job: str) -> dict[str, str]:
        return dict(re.findall(r"(\w+)=(\S*)", self.run("scontrol", "show", "job", job).stdout))

    def logs(self) -> str:
        return "".join(log.read_text()[-2000:] for log in self.folder.glob("*.log"))

    def wait_until(self, condition: Callable[[], object], what: str) -> None:
        deadline = time.monotonic() + 240
        while not condition():
            if time.monotonic() > deadline:
                raise TimeoutError(f"gave up waiting for {what}\n{self.logs()}")
            time.sleep(0.2)
