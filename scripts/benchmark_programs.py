"""How the time of the search for a program grows with ten times the examples.

    python scripts/benchmark_programs.py

No program is known for the last two tasks, so there both searches spend all their budget.
"""

from peanobench.config.build import build_task
from peanobench.config.catalogue import Catalogue
from peanobench.evaluation.datasets import Datasets
from peanobench.programs import ProgramLearner
from peanobench.reporting.table import table
from peanobench.slots import Slots, Slotted
from peanobench.task import Task
from peanobench.utils import cpu_seconds, stream

NOISE_BY_TASK = {"addition": 0, "modulo": 0, "dyck2": 0.02, "solve_equation": 0, "square_root": 0}
SIZES, DEPTH = (10_000, 100_000), 4


def cost(task: Task, examples: int, noise: float) -> tuple[float, str]:
    """CPU seconds, and the verdict."""
    data = Datasets(task, "benchmark", 1, examples, 2, label_noise=noise).training(0, DEPTH)
    started = cpu_seconds()
    found = ProgramLearner(step="both").learn(task.space, data, 0, noise)
    return cpu_seconds() - started, found.report["verdict"]


def main() -> None:
    rows = [["task", "noise", *(f"CPU s, {size:,} a level" for size in SIZES), "ratio", "verdicts"]]
    for name, noise in NOISE_BY_TASK.items():
        task = build_task(Catalogue().defaults(task=name).task)
        if task.space.form == "seq2seq":
            samples = (task.sample(level, 1000, stream(level)) for level in range(1, DEPTH + 1))
            task = Slotted(task, Slots.fitting(samples)[0])
        (few, first), (many, second) = (cost(task, size, noise) for size in SIZES)
        figures = (f"{each:.1f}" for each in (few, many, many / few))
        rows.append([name, str(noise), *figures, f"{first}, {second}"])
    print(table(rows))


if __name__ == "__main__":
    main()
