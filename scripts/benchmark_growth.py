"""What growing an automaton costs, and what a whole `peano induce` does.

python scripts/benchmark_growth.py
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from peanobench.io.dot_writer import INTEGER_OFFSET, Notation, dot_text
from peanobench.successors.edit_rule.successor import EditRuleSuccessor
from progressions.families import FAMILIES

TAUGHT = 5
REPEATS = 3
COMMANDS = [
    *((name, 200) for name in ("dyck1", "counting", "anbn", "modulo")),
    *(("dyck2", 10), ("shuffle2", 20), ("dyck1", 10_000), ("dyck1", 100_000)),
]


def growth_seconds(level: int) -> float:
    models = [FAMILIES["dyck1"].at(each) for each in range(1, TAUGHT + 1)]
    successor = EditRuleSuccessor()
    state = successor.fit(FAMILIES["dyck1"].space, models, {}, seed=0).value
    assert state is not None
    started = time.process_time()
    successor.rule(state).unfold(models[-1]).table(level - TAUGHT)
    return time.process_time() - started


def command_seconds(name: str, level: int, folder: Path) -> float:
    family = FAMILIES[name]
    files = [folder / f"{each}.dot" for each in range(1, TAUGHT + 1)]
    for each, file in enumerate(files, start=1):
        automaton = family.at(each)
        automaton.outputs[:] += INTEGER_OFFSET * family.counts
        file.write_text(dot_text(automaton, Notation(family.space)))
    options = ["--to", str(level), "--out", str(folder / "out.dot")]
    started = time.perf_counter()
    command = [sys.executable, "-m", "peanobench", "induce", *map(str, files), *options]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def main() -> None:
    near, far = (min(growth_seconds(level) for _ in range(REPEATS)) for level in (10_000, 100_000))
    print(f"Growing dyck1: {near:.2f} s to 10,000, {far:.2f} s to 100,000, ratio {far / near:.1f}")
    with TemporaryDirectory() as folder:
        for name, level in COMMANDS:
            seconds = command_seconds(name, level, Path(folder))
            print(f"peano induce, {name} to level {level:,}: {seconds:.1f} s")


if __name__ == "__main__":
    main()
