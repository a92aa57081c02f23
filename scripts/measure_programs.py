"""How often `successor_program` is right on families that are not built in, and what it says.

python scripts/measure_programs.py held_out --seeds 3
python scripts/measure_programs.py design beyond --examples 100 --noise 0.02
"""

import argparse
import re
from collections import Counter

import program_families as families
from peanobench.data import wrong_examples
from peanobench.evaluation.datasets import Datasets
from peanobench.programs import ProgramLearner, hypothesis_of
from peanobench.slots import Slots, Slotted
from peanobench.task import Task
from peanobench.utils import cpu_seconds, stream

SETS = {"design": families.DESIGN, "held_out": families.HELD_OUT, "beyond": families.BEYOND}
DEPTH, TESTED_LEVELS, TEST_EXAMPLES = 4, (5, 12, 50), 200


def trial(task: Task, seed: int, examples: int, noise: float) -> tuple[str, bool]:
    """Give the verdict, and whether there is no error on the test levels."""
    if task.space.form == "seq2seq":
        levels = *range(1, DEPTH + 1), *TESTED_LEVELS
        task = Slotted(task, Slots.fitting(task.sample(k, 1000, stream(k)) for k in levels)[0])
    sets = Datasets(task, "family", 1, examples, TEST_EXAMPLES, label_noise=noise)
    found = ProgramLearner(step="both").learn(task.space, sets.training(seed, DEPTH), seed, noise)
    tests = ((hypothesis_of(found.value, task.space, k), sets.test(k)) for k in TESTED_LEVELS)
    wrong = any(wrong_examples(model(each.inputs), each.targets).any() for model, each in tests)
    return found.report["verdict"], not wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", choices=SETS)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--examples", type=int, default=2000)
    parser.add_argument("--noise", type=float, default=0)
    parser.add_argument("--only", default="", help="a pattern for the families' names")
    given = parser.parse_args()
    for chosen in given.sets:
        counts = Counter[tuple[str, bool]]()
        for name, task in SETS[chosen].items():
            if not re.search(given.only, name):
                continue
            started = cpu_seconds()
            own = [trial(task, seed, given.examples, given.noise) for seed in range(given.seeds)]
            counts.update(own)
            texts = ", ".join(f"{each} and {'right' if right else 'WRONG'}" for each, right in own)
            print(f"  {name}: {texts} ({(cpu_seconds() - started) / len(own):.1f} s)", flush=True)
        for (verdict, right), count in sorted(counts.items()):
            print(f"{chosen}: {count} {verdict} and {'right' if right else 'wrong'}", flush=True)


if __name__ == "__main__":
    main()
