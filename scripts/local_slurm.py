"""Run a command against a one-node Slurm cluster on loopback, which lives as long as the command.

    python scripts/local_slurm.py peano run -m method=erm,successor hydra/launcher=submitit_slurm

It needs Debian's slurmctld, slurmd, slurm-client and munge. The cluster has its own key, ports and
configuration, and leaves any other on the machine alone.
"""

import getpass
import ipaddress
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "squeue", "sinfo", "scancel")
PATH = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"])
CPUS = 2
CONFIGURATION = """
ClusterName=peanobench
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
KillWait=2
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
NodeName={host} NodeAddr={address} CPUs={cpus} RealMemory=16000
PartitionName=local Nodes=ALL Default=YES
"""


def obstacle() -> str | None:
    """Why no cluster can start here, if none can."""
    if lacking := [name for name in PROGRAMS if not shutil.which(name, path=PATH)]:
        return f"{', '.join(lacking)} not found: install slurmctld, slurmd, slurm-client and munge"
    # Told not to listen everywhere, Slurm listens at the address of the machine's name.
    if not ipaddress.ip_address(_address()).is_loopback:
        return f"the name of this machine stands for {_address()}, which is not loopback"
    return None


@contextmanager
def local_slurm() -> Iterator[dict[str, str]]:
    """Yields the variables with which Slurm's commands find the cluster."""
    with TemporaryDirectory(prefix="slurm") as name, ExitStack() as daemons:
        folder, variables = Path(name), {"SLURM_CONF": f"{name}/slurm.conf"}
        environment = os.environ | variables | {"PATH": PATH}
        _configure(folder)

        def start(*command: str) -> None:
            log = daemons.enter_context((folder / f"{command[0]}.log").open("w"))
            process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
            daemons.enter_context(process)
            daemons.callback(process.terminate)

        def ask(*command: str) -> str:
            return subprocess.run(command, env=environment, capture_output=True, text=True).stdout

        files = (f"--{each}-file={name}/munge.{each}" for each in ("key", "pid", "seed"))
        start("munged", "--foreground", "--force", f"--socket={name}/munge.socket", *files)
        _wait((folder / "munge.socket").exists, folder)
        start("slurmctld", "-D")
        start("slurmd", "-D")
        _wait(lambda: ask("sinfo", "--noheader", "--format=%T").strip() == "idle", folder)
        try:
            yield variables
        finally:
            ask("scancel", "--partition=local")
            _wait(lambda: not ask("squeue", "--noheader"), folder)


def _configure(folder: Path) -> None:
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "munge.key").chmod(0o600)
    with socket.create_server((_address(), 0)) as one, socket.create_server((_address(), 0)) as two:
        ports = one.getsockname()[1], two.getsockname()[1]
    host, user = socket.gethostname().partition(".")[0], getpass.getuser()
    text = CONFIGURATION.format(
        host=host, address=_address(), ports=ports, user=user, folder=folder, cpus=CPUS
    )
    (folder / "slurm.conf").write_text(text)
    for name in "state", "spool":
        (folder / name).mkdir()


def _address() -> str:
    return socket.gethostbyname(socket.gethostname())


def _wait(condition: Callable[[], bool], folder: Path, seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            logs = (f"{log.name}:\n{log.read_text()}" for log in folder.glob("*.log"))
            raise TimeoutError("\n".join(["Slurm did not get ready.", *logs]))
        time.sleep(0.2)


def main() -> None:
    if not sys.argv[1:]:
        sys.exit(__doc__)
    if reason := obstacle():
        sys.exit(reason)
    with local_slurm() as variables:
        status = subprocess.run(sys.argv[1:], env=os.environ | variables).returncode
    sys.exit(status)


if __name__ == "__main__":
    main()
