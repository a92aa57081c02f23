"""Building and training the configured model, for all the seeds of one job.

Networks on sequences train side by side as replicas, and a backend makes their updates. With
callbacks, each trains alone in Lightning's full loop. Stacks of blocks always train one at a time.
"""

import logging
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import torch
from torch import nn

from peanobench.config.schema import TrainConfig
from peanobench.data import Space, State
from peanobench.errors import BadInput
from peanobench.method import DEFAULT_OPTIONS, Outcome, TrainOptions
from peanobench.models.blocks import BlockModel, BlockStack
from peanobench.models.sequence import Recurrent
from peanobench.training import backends
from peanobench.training.backends.base import Backend
from peanobench.training.cache import BaseModelCache
from peanobench.training.data import Sampler, TrainRequest, stream_for
from peanobench.training.loop import ResumableModule, run_steps
from peanobench.training.module import NetworkModule, fit_module
from peanobench.training.network import Network, device_for, load_weights, seeded_torch
from peanobench.training.replica import Replica
from peanobench.training.restarts import (
    RestartConfig,
    StackRestart,
    best_attempt,
    train_until_fitted,
    training_loss,
)

log = logging.getLogger(__name__)

# The updates in one Lightning step, whose overhead would dwarf the cost of one update.
CHUNK = 50


class ModelTrainer:
    """Makes networks from `model(inputs, hidden, **keys)`, and trains them as `config` says.

    `embedding` is the width of a learned vector for each symbol, in place of a one-hot one.
    """

    def __init__(
        self,
        space: Space,
        model: Callable[..., Any],
        keys: Mapping[str, Any],
        config: TrainConfig,
        cache: BaseModelCache | None = None,
        *,
        embedding: int | None = None,
        has_callbacks: bool = False,
    ) -> None:
        if "hidden" not in keys:
            raise BadInput("the model's YAML file needs 'kind: model', or else the key hidden")
        self.space, self.config, self._cache, self.hidden = space, config, cache, keys["hidden"]
        self._class, self._keys = model, {key: keys[key] for key in keys if key != "hidden"}
        self._has_blocks = isinstance(model, type) and issubclass(model, BlockModel)
        self._embedding, self._has_callbacks = embedding, has_callbacks

    @cached_property
    def backend_name(self) -> str:
        """The backend that trains this model, which a record calls its `training_path`."""
        alone = self._has_callbacks and not self._has_blocks
        return backends.EAGER if alone else backends.name_for(self._sample_network)

    @cached_property
    def could_compile(self) -> bool:
        """Whether `train.kernel` makes any difference to this model."""
        (other := copy(self)).config = replace(self.config, kernel=True)
        with torch.random.fork_rng(devices=[]):
            return backends.name_for(other.build()) == backends.KERNEL

    @property
    def batches_seeds(self) -> bool:
        """Whether many seeds train faster side by side than one by one."""
        # The process that schedules jobs asks this, and should not build a model if it need not.
        model = self._class
        may_batch = not isinstance(model, type) or issubclass(model, Recurrent)
        return may_batch and not self._has_callbacks and backends.can_batch(self._sample_network)

    def build(
        self, options: TrainOptions = DEFAULT_OPTIONS, level: int = 1, compiled: bool = True
    ) -> nn.Module:
        """Make a network with new weights. Unless `compiled`, it computes in torch alone."""
        extra = 0 if options.conditioning is None else options.conditioning.width
        inputs, hidden = len(self.space.symbols) + extra, options.hidden or self.hidden
        compiled = compiled and backends.may_compile(self.config)
        if self._has_blocks:
            return backends.block_stack(self._model(inputs, hidden), self.space, level, compiled)
        # One more input is for the start token.
        body = self._model(self._embedding + extra if self._embedding else inputs + 1, hidden)
        if not isinstance(body, nn.Module):
            raise BadInput(f"a model must be an nn.Module, and {type(body).__name__} is not")
        return backends.sequence_network(body, self.space, hidden, self._embedding, compiled)

    def load(self, weights: State, options: TrainOptions = DEFAULT_OPTIONS) -> nn.Module:
        blocks = {name.split(".")[1] for name in weights if name.startswith("blocks.")}
        module = self.build(options, level=len(blocks))
        load_weights(module, weights)
        return module

    def train(self, requests: Sequence[TrainRequest]) -> list[Outcome[State]]:
        """An outcome depends on its own request alone, whatever is trained beside it."""
        train = self._train_stacks if self._has_blocks else self._train_with_restarts
        if self._cache is None:
            return train(requests)
        return self._cache.get_or_train(requests, train, device_for(self.config.accelerator))

    def _model(self, inputs: int, hidden: int) -> Any:
        """No two networks share a list that they might change, or a layer that was a key."""
        keys = {
            name: deepcopy(value) if isinstance(value, list | dict | nn.Module) else value
            for name, value in self._keys.items()
        }
        return self._class(inputs, hidden, **keys)

    @cached_property
    def _sample_network(self) -> nn.Module:
        with torch.random.fork_rng(devices=[]):
            return self.build()

    def _train_with_restarts(self, requests: Sequence[TrainRequest]) -> list[Outcome[State]]:
        log.info("training base models: %d", len(requests) * self.config.restarts)
        train = self._train_modules if self._has_callbacks else self._train_replicas
        rounds = [
            train([replace(each, attempt=attempt) for each in requests])
            for attempt in range(self.config.restarts)
        ]
        return [
            best_attempt(attempts, (self._training_loss(request, each) for each in attempts))
            for request, *attempts in zip(requests, *rounds, strict=True)
        ]

    def _training_loss(self, request: TrainRequest, outcome: Outcome[State]) -> float:
        with seeded_torch(stream_for("training loss", request)):
            module = self.load(outcome.value, request.options)
            return training_loss(
                (Network(module, self.space, request.options.conditioning, level), batch)
                for level, batch in request.data.items()
            )

    def _train_modules(self, requests: Sequence[TrainRequest]) -> list[Outcome[State]]:
        return list(map(self._train_module, requests))

    def _train_module(self, request: TrainRequest) -> Outcome[State]:
        def make() -> NetworkModule:
            network = self.build(request.options, compiled=False)
            if request.start is not None:
                load_weights(network, request.start)
            return NetworkModule(network, request)

        def own(weights: State) -> State:
            return {name.removeprefix("network."): each for name, each in weights.items()}

        fitted = fit_module(make, request, stream_for("base model", request), self.config.clip_norm)
        return replace(fitted, value=own(fitted.value), snapshots=list(map(own, fitted.snapshots)))

    def _train_replicas(self, requests: Sequence[TrainRequest]) -> list[Outcome[State]]:
        replicas = [Replica(partial(self.build, each.options), each) for each in requests]
        chunks, device = math.ceil(self.config.max_steps / CHUNK), self.config.accelerator
        for group in _groups(replicas):
            module = BatchedModule(backends.backend_for(group, self.config), group, self.config)
            # This seeds dropout and the like, which only a network that trains alone can have.
            with seeded_torch(stream_for("noise", group[0].request)):
                run_steps(module, chunks, "base models", device_for(device), unit="chunk")
        return [replica.outcome() for replica in replicas]

    def _train_stacks(self, requests: Sequence[TrainRequest]) -> list[Outcome[State]]:
        return list(map(self._train_stack, requests))

    def _train_stack(self, request: TrainRequest) -> Outcome[State]:
        rng, sampler = stream_for("base model", request), Sampler(request)
        config = RestartConfig.of(self.config)

        def new_restart() -> StackRestart:
            return StackRestart(self._first_stack(request), request, sampler, config, rng)

        return train_until_fitted(new_restart, config, rng, "base_model", request)

    def _first_stack(self, request: TrainRequest) -> BlockStack:
        """A block for each level. A stack that starts from another grows by copies of its last."""
        options, start, level = request.options, request.start, max(request.data)
        stack = self.build(options, level) if start is None else self.load(start, options)
        assert isinstance(stack, BlockStack)
        while len(stack.blocks) < level:
            stack.blocks.append(deepcopy(stack.blocks[-1]))
        return stack


def _groups(replicas: Sequence[Replica]) -> Iterator[list[Replica]]:
    """Sort the replicas into those that can share a backend."""
    alike = defaultdict(list)
    for replica in replicas:
        data, options = replica.sampler.data, replica.request.options
        # Padding a replica to a neighbour's length would change how its sums are rounded.
        lengths = data.inputs.shape[1:], data.targets.shape[1:]
        shapes = tuple(each.shape for each in replica.trainable.values())
        alike[lengths, shapes, options.penalty is None].append(replica)
    for group in alike.values():
        yield from [group] if backends.can_batch(group[0].module) else ([each] for each in group)


class BatchedModule(ResumableModule):
    """The LightningModule that trains many replicas as one, and stops each in its own time."""

    def __init__(self, backend: Backend, replicas: Sequence[Replica], config: TrainConfig) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.backend, self.config = backend, config
        self.replicas, self.active = replicas, dict(enumerate(replicas))

    def configure_optimizers(self) -> torch.optim.Optimizer | None:
        return self.backend.optimizer()

    def training_step(self, chunk: int) -> None:
        done, step = (chunk - 1) * CHUNK, min(chunk * CHUNK, self.config.max_steps)
        results = self.backend.update(self.active, done, step - done)
        for row, result in zip(list(self.active), results, strict=True):
            if self.active[row].review(step, *result):
                del self.active[row]
        self.trainer.should_stop = not self.active

    def progress(self, steps: int) -> State:
        replicas = [each.progress() for each in self.replicas]
        return {"active": list(self.active), "replicas": replicas}

    def resume(self, progress: State) -> None:
        self.active = {row: self.replicas[row] for row in progress["active"]}
        for replica, own in zip(self.replicas, progress["replicas"], strict=True):
            replica.resume(own)
