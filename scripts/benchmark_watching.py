"""What live curves and callbacks cost, and what a cache saves in autoregressive decoding.

    python scripts/benchmark_watching.py

The ways take turns on one thread, and each one's best CPU time of three counts.
"""

import time
from collections.abc import Callable
from functools import partial
from tempfile import TemporaryDirectory

import peanobench
from peanobench.config.catalogue import Catalogue
from peanobench.methods.loading import build_trainer
from peanobench.reporting.table import table
from peanobench.slots import Slotted, answers
from peanobench.tasks.reverse import Reverse
from peanobench.training import Network, seeded_torch

STEPS, REPEATS, LEVEL, WORDS = 3000, 3, 50, 200
RUN = f"train.max_steps={STEPS}", "train.early_stop=false", "horizon=5", "method=erm", "tuned=none"
WATCHERS = {
    "nothing": ["logger=none"],
    "logger=csv": ["logger=csv"],
    "a callback": ["logger=none", "callbacks=learning_rate_monitor"],
}


def run_seconds(model: str, overrides: list[str]) -> float:
    with TemporaryDirectory() as store:
        (result,) = peanobench.run(*RUN, *overrides, model=model, store=store).values()
        return result.record["cost"]["cpu_seconds"]


def decoding_seconds(model: str, cached: bool) -> float:
    """The network never ends its answer, so that both ways fill every slot."""
    task = Slotted(Reverse(), decoding="autoregressive")
    with seeded_torch(peanobench.stream(0)):
        module = build_trainer(Catalogue().defaults(model=model), task.space).build()
    module.get_parameter("readout.bias").detach()[0] = -1e6
    network = Network(module, task.space)
    inputs, started = (
        task.sample_test(LEVEL, WORDS, peanobench.stream(0)).inputs,
        time.process_time(),
    )
    answers(task.space, network if cached else network.__call__, inputs)
    return time.process_time() - started


def show(title: str, ways: dict[str, Callable[[], float]]) -> None:
    turns = [{name: way() for name, way in ways.items()} for _ in range(REPEATS)]
    best = {name: min(turn[name] for turn in turns) for name in ways}
    first = next(iter(best.values()))
    rows = [[name, f"{each:.3f}", f"{each / first:.2f}"] for name, each in best.items()]
    print(table([[title, "CPU seconds", "ratio"], *rows]), end="\n\n", flush=True)


def main() -> None:
    for model in "lstm", "transformer":
        ways = {name: partial(run_seconds, model, each) for name, each in WATCHERS.items()}
        show(f"{STEPS:,} steps of {model}, watched by", dict(ways))
        decoders = {"with its cache": True, "reading all again": False}
        ways = {name: partial(decoding_seconds, model, each) for name, each in decoders.items()}
        show(f"decoding {WORDS} words of {LEVEL} letters with {model}", dict(ways))


if __name__ == "__main__":
    main()
