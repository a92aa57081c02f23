"""The `Learner` that methods are given, and what it collects for the record."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, cast

from torch import nn

from peanobench.config.schema import TrainConfig
from peanobench.data import Ints, Levels, State
from peanobench.errors import BadInput
from peanobench.method import DEFAULT_OPTIONS, Curve, Method, Outcome, Run, TrainOptions
from peanobench.training import backends
from peanobench.training.data import TrainRequest
from peanobench.training.network import Network, device_for
from peanobench.training.trainer import ModelTrainer

Unlabelled = Callable[[int, int, int], Ints]
"""From a seed, a level and a number of examples to their inputs."""


class SeedLearner:
    """The `Learner` of one seed, which that protocol documents. Seeds share the `trainer`."""

    def __init__(
        self,
        trainer: ModelTrainer,
        seed: int,
        unlabelled: Unlabelled | None = None,
        label_noise: float = 0.0,
    ) -> None:
        self.trainer, self.seed, self._unlabelled = trainer, seed, unlabelled
        self.space, self.label_noise = trainer.space, label_noise
        # Which of the sections `model` and `train` the method has made any use of.
        self.used: set[str] = set()
        self._loaded: list[Network[Any]] | None = None
        self.trainings: list[Outcome[State]] = []
        self._reported: list[Outcome[object]] = []
        self._reports_trainings = False
        self._own_steps = 0
        self.backends: set[str] = set()
        # Of the largest network that it has trained, or built for a method's own loop.
        self.parameters = 0

    @property
    def hidden(self) -> int:
        self.used.add("model")
        return int(self.trainer.hidden)

    @property
    def train_config(self) -> TrainConfig:
        self.used.add("train")
        return self.trainer.config

    def train(
        self, data: Levels, start: State | None = None, options: TrainOptions = DEFAULT_OPTIONS
    ) -> State:
        return train_batched([TrainRequest(self, data, start, options)])[0].value

    def network(
        self, weights: State, options: TrainOptions = DEFAULT_OPTIONS, level: int = 1
    ) -> Network[Any]:
        self.used.add("model")
        network = Network(
            self.trainer.load(weights, options), self.space, options.conditioning, level
        )
        if self._loaded is not None:
            self._loaded.append(network)
        return network

    def collect_networks(self) -> list[Network[Any]]:
        """Give a list that gets each network that is made from now on."""
        self._loaded = []
        return self._loaded

    def untrained(self, options: TrainOptions = DEFAULT_OPTIONS, level: int = 1) -> nn.Module:
        self.used.add("model")
        # A loop of one's own may ask more of torch than the kernel gives, such as second gradients.
        module = self.trainer.build(options, level, compiled=False)
        self.parameters = max(self.parameters, sum(each.numel() for each in module.parameters()))
        return module

    def unlabelled(self, level: int, n: int) -> Ints:
        if self._unlabelled is None:
            raise BadInput(
                "unlabelled inputs are only given to fit, and only if the method declares them: "
                "put 'uses_unlabelled: true' in its YAML file, or set method.uses_unlabelled=true"
            )
        return self._unlabelled(self.seed, level, n)

    def report(self, stage: str, failure: str | None = None, **values: Any) -> None:
        self._reported.append(Outcome(None, stage if failure else None, failure, {stage: values}))

    def report_outcome(
        self, outcome: Outcome[object], stage: str | None = None, own_steps: int = 0
    ) -> None:
        report = outcome.report if stage is None else {stage: outcome.report}
        self._reported.append(replace(outcome, report=report))
        self._reports_trainings, self._own_steps = True, self._own_steps + own_steps

    def end_fit(self) -> None:
        self._unlabelled = None

    def summary(self) -> Outcome[None]:
        """Join all that was trained and reported. The first failure speaks for the method."""
        parts = self._reported
        if self.trainings and not self._reports_trainings:
            parts = [_numbered(self.trainings), *parts]
        failure = next((part for part in parts if part.failed_stage), Outcome(None))
        report: dict[str, Any] = {}
        curves: dict[str, Curve] = {}
        for part in parts:
            for key, values in part.report.items():
                # A stage may be reported in several calls.
                both = isinstance(report.get(key), dict) and isinstance(values, dict)
                report[key] = report[key] | values if both else values
            curves |= part.curves
        steps = self._own_steps + sum(each.steps for each in self.trainings)
        return Outcome(None, failure.failed_stage, failure.reason, report, steps, curves)

    def backend_and_device(self) -> tuple[str | None, str | None]:
        """Say how its base models were trained, if it has any."""
        if not (self.trainings or self._own_steps):
            return None, None
        # Of one module's trainings, those on long inputs may be too large for a group.
        backend = min(self.backends - {backends.EAGER}, default=backends.EAGER)
        return backend, device_for(self.trainer.config.accelerator)


def _numbered(trainings: Sequence[Outcome[State]]) -> Outcome[object]:
    """Earlier networks may be meant as steps on the way, so only the last can be a failure."""
    numbered = dict(enumerate(trainings, start=1))
    return replace(
        trainings[-1],
        report={"base_model": {str(number): each.report for number, each in numbered.items()}},
        curves={
            f"network_{number}/{name}": curve
            for number, each in numbered.items()
            for name, curve in each.curves.items()
        },
    )


def train_batched(requests: Sequence[TrainRequest]) -> list[Outcome[State]]:
    """Train several networks side by side, which is faster than calling `learner.train` for each.

    Each gets the very weights that it would get alone.

    Args:
        requests: They may have different learners, from the runs of one `Method.fit_seeds`.

    Returns:
        For each request, an outcome whose value is the weights.

    Example:
        A method's `fit` that trains a network for each level:

        >>> def fit(self, data, learner):
        ...     outcomes = train_batched([TrainRequest(learner, {k: data[k]}) for k in data])
        ...     return {"networks": [each.value for each in outcomes]}
    """
    learners = [cast(SeedLearner, request.learner) for request in requests]
    outcomes = learners[0].trainer.train(requests) if requests else []
    for learner, request, outcome in zip(learners, requests, outcomes, strict=True):
        learner.backends.add(learner.trainer.backend_name(request))
        learner.used |= {"model", "train"}
        trained = learner.trainer.count_parameters(outcome.value)
        learner.parameters = max(learner.parameters, trained)
        # Without the weights, which a method that trains many networks may not want to keep.
        learner.trainings.append(replace(outcome, value={}, snapshots=()))
    return outcomes


def train_each_level(runs: Sequence[Run[Method]]) -> list[dict[int, Outcome[State]]]:
    """Train a new network on each level alone, for all the runs side by side.

    Returns:
        For each run, the outcome at each of its levels.

    Example:
        A method's `fit_seeds` that keeps the weights of level 1:

        >>> def fit_seeds(cls, runs):
        ...     return [outcomes[1].value for outcomes in train_each_level(runs)]
    """
    requests = [TrainRequest(run.learner, {k: run.data[k]}) for run in runs for k in run.data]
    outcomes = iter(train_batched(requests))
    return [{level: next(outcomes) for level in run.data} for run in runs]
