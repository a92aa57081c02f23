"""The contract check of a model, a method or a successor, on a few examples, before it trains."""

from dataclasses import replace
from functools import partial

import numpy as np

from peanobench.automata.algorithms import minimise
from peanobench.automata.automaton import Automaton
from peanobench.config.build import build_task, locate
from peanobench.config.schema import BlockTrainConfig, RunConfig
from peanobench.contract import (
    ContractError,
    check_independence,
    checked_answers,
    has_random_answers,
    watching_numbers,
)
from peanobench.data import Batch, Floats, Ints, Space
from peanobench.evaluation.datasets import encoded_datasets
from peanobench.evaluation.evaluator import check_hypothesis, hypothesis_at
from peanobench.io.archive import as_stored
from peanobench.methods import fitting
from peanobench.methods.inductive import OnAutomata
from peanobench.methods.loading import FittedMethod, build_method, build_trainer
from peanobench.slots import answers
from peanobench.training.learner import SeedLearner
from peanobench.training.network import Network, seeded_torch
from peanobench.utils import stream

EXAMPLES, LEVELS = 64, 4
# No real run is likely to have it, so no file that a plugin names after its seed is the trial's.
SEED = 2**31 - 2
BATCH_FIRST = "; its inputs are (examples, positions, features), so use batch_first=True"


class _Check:
    def __init__(self, config: RunConfig) -> None:
        train = replace(config.train, max_steps=1, warmup_steps=0, restarts=1)
        if isinstance(train, BlockTrainConfig):
            train = replace(train, attempt_steps=1, head_steps=0)
        train = replace(train, accelerator="cpu", kernel=False)
        self.config = replace(config, train=train, callbacks={})

    def prepare(self) -> None:
        """Draw examples of the first few training levels."""
        config = self.config
        size = min(EXAMPLES, config.task.examples)
        self.datasets = replace(encoded_datasets(build_task(config.task), config), examples=size)
        self.space = self.datasets.task.space
        depth = min(config.depth, max(LEVELS, config.method.min_depth))
        self.data = self.datasets.training(SEED, depth)


class ModelCheck(_Check):
    """Asks the untrained network for its logits, which show more than its labels would."""

    def build(self) -> None:
        with seeded_torch(stream("check")):
            self.module = build_trainer(self.config, self.space).build()

    def call(self) -> str | None:
        network, batch = Network(self.module, self.space), Batch.join(self.data.values())

        def logits(inputs: Ints) -> Floats:
            with seeded_torch(stream("check")):
                return network.logits(inputs)

        with watching_numbers() as numbers:
            logits(batch.inputs)
        who, model = f"model {self.config.model.name}", locate(self.config.model.target)
        if not numbers.finite:
            raise ContractError(f"{who} gives NaN or infinity on training inputs, before it trains")
        if has_random_answers(model):
            return None
        return check_independence(logits, batch, who, BATCH_FIRST * (self.space.form != "grid"))


def takes_width(config: RunConfig, hidden: object) -> bool:
    """Build the model with this `hidden`, and call it. If it does not take that, this raises."""
    model = replace(config.model, arguments={**config.model.arguments, "hidden": hidden})
    check = ModelCheck(replace(config, model=model))
    check.prepare()
    check.build()
    check.call()
    return True


class MethodCheck(_Check):
    """Fits the method, with one update for each network, and asks it one level higher."""

    def prepare(self) -> None:
        super().prepare()
        self.trainer = build_trainer(self.config, self.space)
        self.references = list(map(self.datasets.task.reference, self.data))

    def build(self) -> None:
        self.method = build_method(self.config)

    def call(self) -> None:
        config, depth = self.config, max(self.data)
        if isinstance(self.method, OnAutomata):
            # A network that has not learned its level would never get as far as the successor.
            learner = SeedLearner(self.trainer, SEED)
            state = as_stored(self.method.induce(self._automata(), self.data, learner))
            fitted = FittedMethod(build_method(config), state, learner)
        else:
            unlabelled = partial(self.datasets.unlabelled, config.horizon)
            fitted = fitting.fit(config, self.trainer, {SEED: self.data}, unlabelled)[SEED]
        hypothesis, batch = hypothesis_at(fitted, depth + 1), self.data[depth]
        # What is so little trained may overshoot the labels.
        any_label = replace(self.space, labels=None)
        checked_answers(any_label, answers(self.space, hypothesis, batch.inputs), batch.targets)
        if not fitting.answers_at_random(config):
            check_hypothesis(self.space, hypothesis, batch)

    def _automata(self) -> list[Automaton]:
        """Take the task's own for these training levels, or else make some up."""
        return [
            minimise(own if isinstance(own, Automaton) else _counter(self.space, level))
            for level, own in zip(self.data, self.references, strict=True)
        ]


def _counter(space: Space, level: int) -> Automaton:
    """Answers 1 once it has read `level` symbols."""
    states = np.arange(level + 1)
    moves = np.tile(np.minimum(states + 1, level)[:, None], len(space.symbols))
    return Automaton(moves, (states == level).astype(int), space.form != "word")
