"""Whether a task's data depends on its random stream, and on nothing else."""

import json
import os
import subprocess
import sys

from peanobench.audit.findings import Finding
from peanobench.audit.samples import Samples, example_keys
from peanobench.config.build import build
from peanobench.config.schema import TaskConfig, Values
from peanobench.task import Finite, Task
from peanobench.utils import digest, stream

REPEATABLE = Finding("The same seed gives the same examples")
VARIED = Finding("Another seed gives other examples")
EXAMPLES = 200
# Sets of strings are in another order under each.
HASH_SEEDS = ("1", "2")


def check_repeatable(samples: Samples, config: TaskConfig) -> Finding:
    levels = list(samples.training)
    first = _draws(samples.task, levels)
    # In the other order, so that a draw that leans on those before it shows.
    if differing := _differing(first, _draws(samples.task, levels[::-1])):
        return REPEATABLE.failed(f"{differing} differs between two calls; draw from rng alone")
    if isinstance(samples.task, Finite):
        return REPEATABLE.stands("twice over, from the task's fixed data")
    try:
        elsewhere = _in_new_process(config.node(), levels)
    except subprocess.CalledProcessError as error:
        cause = error.stderr.strip().rpartition("\n")[2]
        return REPEATABLE.failed(f"the task crashes in a new process: {cause}")
    if differing := _differing(first, elsewhere):
        return REPEATABLE.failed(
            f"{differing} differs in a new process; look for randomness outside rng, "
            "and for the order of a set"
        )
    return REPEATABLE.stands("twice over, and in a new process")


def check_varied(samples: Samples) -> Finding:
    if isinstance(samples.task, Finite):
        return VARIED.untested("the data is fixed, so seeds differ in their weights and batches")
    level = samples.depth
    one, other = (example_keys(samples.task.sample(level, EXAMPLES, stream(n))) for n in (0, 1))
    if one == other and len(set(one)) > 1:
        return VARIED.refuted(f"level {level}'s sampler makes no use of rng")
    return VARIED.stands(f"at level {level}")


def _in_new_process(about: Values, levels: list[int]) -> dict[str, str]:
    hash_seed = next(each for each in HASH_SEEDS if each != os.environ.get("PYTHONHASHSEED"))
    printed = subprocess.check_output(
        # Without -P, a user's random.py in the working folder would be imported for Python's.
        [sys.executable, "-P", "-m", __name__],
        input=json.dumps([about, levels, sys.path]),
        env=os.environ | {"PYTHONHASHSEED": hash_seed},
        stderr=subprocess.PIPE,
        text=True,
    )
    return dict(json.loads(printed.splitlines()[-1]))


def _draws(task: Task, levels: list[int]) -> dict[str, str]:
    draws = {}
    for level in levels:
        for sampler in "sample", "sample_test":
            batch = getattr(task, sampler)(level, EXAMPLES, stream(level))
            draws[f"{sampler} at level {level}"] = digest([batch.inputs, batch.targets])
    return draws


def _differing(first: dict[str, str], second: dict[str, str]) -> str | None:
    return next((name for name in second if first[name] != second[name]), None)


if __name__ == "__main__":
    about, asked, sys.path[:] = json.load(sys.stdin)
    print("\n" + json.dumps(_draws(build(about), asked)))
