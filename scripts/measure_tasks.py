"""What drawing each task's training sets costs, and how far one fixed answer for each input gets.

python scripts/measure_tasks.py
"""

import time

from peanobench import Task, stream
from peanobench.config.build import build_task
from peanobench.config.catalogue import Catalogue
from peanobench.data import PAD
from peanobench.evaluation.datasets import datasets_of
from peanobench.evaluation.overlap import FixedAnswers
from peanobench.reporting.table import table

REPEATS = 3


def cost(task: Task, level: int, n: int) -> list[str]:
    """The fewest CPU seconds that a draw takes, and that in nanoseconds for each symbol."""
    seconds = []
    for repeat in range(REPEATS):
        started = time.process_time()
        batch = task.sample(level, n, stream(repeat))
        seconds.append(time.process_time() - started)
    symbols = (batch.inputs != PAD).sum() + (batch.targets != PAD).sum()
    return [f"{min(seconds):.3f}", f"{1e9 * min(seconds) / symbols:.0f}"]


def main() -> None:
    catalogue = Catalogue()
    rows = [["task", "level 4: s", "ns a symbol", "horizon: s", "ns a symbol", "fixed answers"]]
    for name in (name for name, each in catalogue.components()["task"].items() if each.form):
        config = catalogue.defaults(task=name)
        task, n = build_task(config.task), config.task.examples
        training = datasets_of(task, config.task).training(0, config.depth)
        worst = max(FixedAnswers.of(task.space, training).wrong.values()) / n
        rows.append([name, *cost(task, 4, n), *cost(task, config.horizon, n), f"{worst:.2f}"])
    print(table(rows))


if __name__ == "__main__":
    main()
