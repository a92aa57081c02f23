"""Stop a small sweep with SIGINT and SIGTERM at random moments, and check what it leaves.

    python scripts/random_signals.py [--signals N] [--seed S] [KEY=VALUE ...]

Each signal goes to a new process, which runs the sweep with `peano run` or with `peanobench.run`.
Its last cells would train for hours, so a process that ignores its signal does not end. The store
is kept from one process to the next. Every so often the sweep is finished, and the store emptied.
The exit status is 1 if any check fails. It needs a POSIX system.
"""

import argparse
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from peanobench.reporting.table import table

SWEEP = [
    *("method=erm,replay,successor", "depth=2,3", "seed=[0,1]", "horizon=6"),
    *("task.examples=300", "task.test_examples=20", "train.early_stop=false"),
    *("checkpoint_seconds=0.02", "hydra.launcher.cores=1", "logger=none"),
]
SHORT, THEN_ENDLESS = "train.max_steps=150", "train.max_steps=150,10000000"
CALLERS = {
    "peano run": ["-m", "peanobench", "run"],
    "peanobench.run": [
        "-c",
        "import logging, sys, peanobench; logging.basicConfig(level='INFO', format='%(message)s');"
        "peanobench.run(*sys.argv[1:])",
    ],
}
# Each phase ends when the log shows this text. Loading is the import of torch and Lightning.
PHASES = {"planning": " seed=0,1", "loading": "\ntraining", "training": None}
WEIGHTS = 2, 1, 3
SIGNALS_FOR_A_STORE = 10
PATIENCE_SECONDS = 60

Process = subprocess.Popen[bytes]


class Desk:
    """A folder with a store, and the log of the process that last ran there."""

    def __init__(self, folder: Path, overrides: list[str]) -> None:
        self.folder, self.overrides, self.log = folder, overrides, folder / "log"

    @contextmanager
    def running(self, caller: str, steps: str) -> Iterator[Process]:
        command = [sys.executable, *CALLERS[caller], steps, *SWEEP, *self.overrides]
        with self.log.open("wb") as log:
            process = subprocess.Popen(
                command, cwd=self.folder, stdout=log, stderr=log, start_new_session=True
            )
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def wait_for(self, text: str | None, process: Process) -> None:
        """Wait until the log has `text`, or the process has ended."""
        while process.poll() is None and not (text and text.encode() in self.log.read_bytes()):
            time.sleep(0.005)

    def finish(self) -> dict[str, float]:
        """Run the sweep undisturbed, and give the seconds that each phase took."""
        seconds = {}
        with self.running("peano run", SHORT) as process:
            for phase, text in PHASES.items():
                started = time.monotonic()
                self.wait_for(text, process)
                seconds[phase] = time.monotonic() - started
        if process.returncode:
            sys.exit(f"The sweep could not be finished:\n{self.log.read_text('utf-8')}")
        return seconds

    def files(self) -> dict[str, bytes]:
        paths = self.folder.glob("results/records/*.json")
        return {path.stem: path.read_bytes() for path in paths}

    def results(self) -> dict[str, object]:
        """Give each record, without the fields that tell the time, and its model."""
        models = {path.stem: path.read_bytes() for path in self.folder.glob("results/models/*.npz")}
        return {
            id_: (json.loads(text) | {"finished_at": None, "cost": None}, models.get(id_))
            for id_, text in self.files().items()
        }

    def empty(self) -> None:
        shutil.rmtree(self.folder / "results")


def stop_once(desk: Desk, caller: str, number: int, phase: str, delay: float) -> tuple[int, float]:
    """Send a signal `delay` seconds into a phase. Returns the exit status, and the wait for it."""
    with desk.running(caller, THEN_ENDLESS) as process:
        for text in list(PHASES.values())[: list(PHASES).index(phase)]:
            desk.wait_for(text, process)
        time.sleep(delay)
        if process.poll() is not None:
            sys.exit(f"The sweep ended before its signal:\n{desk.log.read_text('utf-8')}")
        # A terminal and a scheduler also signal the whole group.
        os.killpg(process.pid, number)
        sent = time.monotonic()
        with suppress(subprocess.TimeoutExpired):
            process.wait(PATIENCE_SECONDS)
        waited = time.monotonic() - sent
    return process.returncode, waited


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--signals", type=int, default=200, help="default: 200")
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="for the sweep")
    options = parser.parse_args()
    # In the background of a shell SIGINT is ignored, and the sweeps would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    rng, sent, waits = random.Random(options.seed), Counter[tuple[str, str, str]](), []
    faults, finished = Counter[str](), 0
    with TemporaryDirectory() as folder:
        desk = Desk(Path(folder), options.overrides)
        # The first run may have to compile the kernel, so the second is timed.
        for _ in range(2):
            seconds, clean = desk.finish(), desk.results()
            desk.empty()
        for trial in range(1, options.signals + 1):
            caller, number = rng.choice(list(CALLERS)), rng.choice([signal.SIGINT, signal.SIGTERM])
            (phase,) = rng.choices(list(PHASES), WEIGHTS)
            # A process gets only so far, or a few would leave nothing to do.
            delay = rng.uniform(0, seconds[phase] / (3 if phase == "training" else 1))
            before = desk.files()
            status, waited = stop_once(desk, caller, number, phase, delay)
            found = {
                "ignored": waited >= PATIENCE_SECONDS or status == 0,
                "another exit status": status not in (128 + number, -number, -signal.SIGKILL),
                "a record lost or changed": not before.items() <= desk.files().items(),
                "a false record": any(clean.get(k) != v for k, v in desk.results().items()),
            }
            note = f"{trial}: {number.name} to {caller}, {delay:.2f} s into {phase}: exit {status}"
            print(f"{note} after {waited:.2f} s, {len(desk.files())} records", file=sys.stderr)
            if any(found.values()):
                print(found, desk.log.read_text("utf-8"), sep="\n", file=sys.stderr)
            if trial % SIGNALS_FOR_A_STORE == 0 or trial == options.signals:
                desk.finish()
                found["finished with other results"] = desk.results() != clean
                finished += 1
                desk.empty()
            faults.update({name: int(each) for name, each in found.items()})
            sent[caller, number.name, phase] += 1
            waits.append(waited)
    print(table([[*kind, count] for kind, count in sorted(sent.items())]), end="\n\n")
    print(table(list(faults.items())), end="\n\n")
    print(f"The sweep of {len(clean)} records was finished {finished} times.")
    print(f"Seconds from signal to exit: median {median(waits):.2f}, most {max(waits):.2f}.")
    return int(any(faults.values()))


if __name__ == "__main__":
    sys.exit(main())
