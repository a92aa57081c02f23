"""CPU time per model and step: ours against plain Lightning, a bare loop and the machine's limit.

    python scripts/benchmark_training.py [--cells rnn gru lstm] [--seeds 1 5 20 100] [--steps 1000]
    python scripts/benchmark_training.py --modules [stack_rnn tape_rnn linear_rnn elman ...]

The second form times built-in models, and the hand-written ones of `own_modules.py`.

All train the same network on the same data, on one thread, and pay for building it, drawing
batches, the forward and backward passes, clipping and AdamW. Ours also pay for a final check on
the whole training set. They take turns, and each one's best repeat counts.
"""

import argparse
import resource
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn

from arithmetic_limit import multiply_adds_per_second
from benchmark_leaderboard import BYTES_IN_UNIT
from own_modules import MODULES
from peanobench.config.build import arguments_of, locate
from peanobench.config.catalogue import Catalogue
from peanobench.config.schema import TrainConfig
from peanobench.data import Batch, word_lengths
from peanobench.models.recurrent import Gru, Lstm, Rnn
from peanobench.reporting.table import table
from peanobench.tasks.dyck1 import Dyck1
from peanobench.training import TrainRequest, train_batched
from peanobench.training.learner import SeedLearner
from peanobench.training.trainer import ModelTrainer
from peanobench.utils import stream
from usual_training import BATCH_SIZE, HIDDEN, RATE, Body, in_a_bare_loop, with_lightning

LEVEL, EXAMPLES, STACKED_SEEDS = 4, 10_000, 20
# Those that take many milliseconds a step are timed over this many times fewer steps.
FEWER_STEPS = 10
USUAL_MODULES = ["stack_rnn", "tape_rnn", "linear_rnn", *MODULES]
PLAIN, BARE, OWN = "plain Lightning", "bare torch loop", "as a user's own nn.Module, alone"
MODELS = {"rnn": Rnn, "gru": Gru, "lstm": Lstm}
LAYERS: dict[str, Callable[..., nn.Module]] = {"rnn": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}


class Way(NamedTuple):
    train: Callable[[int], None]
    models: int = 1


class Summing(nn.Module):
    """So cheap that overhead is most of a step: the hardest case for the suite."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, hidden)

    def forward(self, vectors: Tensor) -> tuple[Tensor, None]:
        return self.linear(vectors.cumsum(dim=1)).tanh(), None


def ours(
    model: Body, data: list[Batch], kernel: bool = True, hidden: int = HIDDEN, vmap: bool = True
) -> Way:
    def train(steps: int) -> None:
        config = TrainConfig(
            batch_size=BATCH_SIZE,
            learning_rate=RATE,
            weight_decay=RATE,
            max_steps=steps,
            early_stop=False,
            kernel=kernel,
            vmap=vmap,
            clip_norm=1.0,
        )
        trainer = ModelTrainer(Dyck1.space, model, {"hidden": hidden}, config)
        requests = [
            TrainRequest(SeedLearner(trainer, seed), {LEVEL: batch})
            for seed, batch in enumerate(data)
        ]
        train_batched(requests)

    return Way(train, len(data))


def ways_for(body: Body, data: list[Batch]) -> dict[str, Way]:
    return usual_ways(body, HIDDEN, data) | {OWN: ours(body, data[:1], vmap=False)}


def usual_ways(body: Body, hidden: int, data: list[Batch]) -> dict[str, Way]:
    return {
        PLAIN: Way(partial(with_lightning, body, hidden, data[0])),
        BARE: Way(partial(in_a_bare_loop, body, hidden, data[0])),
    }


def module_costs(name: str, data: list[Batch], steps: int, repeats: int) -> dict[str, float]:
    """A built-in model has its default keys."""
    body: Body
    if name in MODULES:
        body, hidden = MODULES[name], HIDDEN
    else:
        config = Catalogue().defaults(model=name, method="erm", tuned="none").model
        hidden = (keys := arguments_of(config)).pop("hidden")
        body = partial(locate(config.target), **keys)
    ways = {f"seeds: {n}": ours(body, data[:n], hidden=hidden) for n in (1, STACKED_SEEDS)}
    usual = microseconds(usual_ways(body, hidden, data), max(1, steps // FEWER_STEPS), repeats)
    return usual | microseconds(ways, steps, repeats)


def microseconds(ways: dict[str, Way], steps: int, repeats: int) -> dict[str, float]:
    """A first short turn pays for imports and compiling, and does not count."""
    best = dict.fromkeys(ways, float("inf"))
    for way in ways.values():
        way.train(1)
    for _ in range(repeats):
        for name, way in ways.items():
            started = time.process_time()
            way.train(steps)
            spent = 1e6 * (time.process_time() - started) / (steps * way.models)
            best[name] = min(best[name], spent)
    return best


def multiply_adds(cell: str, data: Batch) -> float:
    """Those that no way can spare: the loop's product for each symbol, once out and twice back."""
    loop = LAYERS[cell](1, HIDDEN).get_parameter("weight_hh_l0").numel()
    return 3 * loop * BATCH_SIZE * float(word_lengths(data.inputs).mean())


def show(title: str, costs: dict[str, float]) -> None:
    rows = [
        [name, f"{cost:,.1f}", f"{costs[PLAIN] / cost:.1f}", f"{cost / costs[BARE]:.3f}"]
        for name, cost in costs.items()
    ]
    header = [title, "microseconds", "times faster than plain", "share of bare"]
    print(table([header, *rows]), end="\n\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--cells", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--modules", nargs="*", metavar="NAME")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 5, 20, 100])
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    torch.set_num_threads(1)
    warnings.filterwarnings("ignore", module="lightning")
    seeds = range(max(*options.seeds, STACKED_SEEDS))
    data = [Dyck1().sample(LEVEL, EXAMPLES, stream(seed)) for seed in seeds]
    if options.modules is None:
        compare_cells(data, options)
    else:
        for name in options.modules or USUAL_MODULES:
            show(name, module_costs(name, data, options.steps, options.repeats))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * BYTES_IN_UNIT
    print(f"Peak memory: {peak / 2**30:.2f} GiB")


def compare_cells(data: list[Batch], options: argparse.Namespace) -> None:
    limit = multiply_adds_per_second()
    print(f"One core does {limit / 1e9:.0f} billion multiply-adds a second.\n")
    for cell in options.cells:
        model = MODELS[cell]
        ways = ways_for(partial(LAYERS[cell], batch_first=True), data)
        ways[f"stacked torch, seeds: {STACKED_SEEDS}"] = ours(model, data[:STACKED_SEEDS], False)
        ways |= {f"kernel, seeds: {count}": ours(model, data[:count]) for count in options.seeds}
        costs = microseconds(ways, options.steps, options.repeats)
        show(cell, costs | {"arithmetic limit": 1e6 * multiply_adds(cell, data[0]) / limit})
    show("one linear layer", microseconds(ways_for(Summing, data), options.steps, options.repeats))


if __name__ == "__main__":
    main()
