"""Building and training the configured model, for all the seeds of one job.

Networks on sequences train side by side as replicas, and a backend makes their updates. With
callbacks, each trains alone in Lightning's full loop. Stacks of blocks always train one at a time.
"""

import logging
import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any
from weakref import proxy

import numpy as np
import torch
from torch import nn

from peanobench.config.schema import KERNEL_VERSION, TrainConfig
from peanobench.data import Space, State
from peanobench.errors import BadInput
from peanobench.method import DEFAULT_OPTIONS, Outcome, TrainOptions
from peanobench.models.blocks import BlockModel, BlockStack
from peanobench.models.hints import Hints
from peanobench.training import backends
from peanobench.training.backends import vmap_trial
from peanobench.training.backends.base import Backend
from peanobench.training.cache import BaseModelCache
from peanobench.training.data import Sampler, TrainRequest, stream_for
from peanobench.training.loop import CHUNK, ResumableModule, run_steps
from peanobench.training.module import NetworkModule, fit_module
from peanobench.training.network import Network, device_for, load_weights, seeded_torch
from peanobench.training.replica import Replica
from peanobench.training.restarts import (
    RestartConfig,
    best_attempt,
    train_until_fitted,
    training_loss,
)
from peanobench.training.stacks import KernelRestart, StackRestart

log = logging.getLogger(__name__)

# Restarts are trained this many at a time, which bounds their memory and fills whole groups.
REPLICAS_AT_ONCE = 200
# The length of the inputs for which jobs are planned, before there are any data.
TYPICAL_LENGTH = 20


class ModelTrainer:
    """Makes networks from `model(inputs, hidden, **keys)`, and trains them as `config` says.

    `embedding` is the width of a learned vector for each symbol, in place of a one-hot one. `hints`
    are those of the task's that the model takes. A stored model has its own `kernel_version`.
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
        hints: Hints | None = None,
        has_callbacks: bool = False,
        kernel_version: int = KERNEL_VERSION,
    ) -> None:
        if "hidden" not in keys:
            raise BadInput("the model's YAML file needs 'kind: model', or else the key hidden")
        self.space, self.config, self._cache, self.hidden = space, config, cache, keys["hidden"]
        self._class, self._keys = model, {key: keys[key] for key in keys if key != "hidden"}
        self._has_blocks = isinstance(model, type) and issubclass(model, BlockModel)
        self._embedding, self._has_callbacks = embedding, has_callbacks
        self._hints, self._group_sizes = hints or {}, dict[object, int]()
        self._kernel_version = kernel_version

    def backend_name(self, request: TrainRequest) -> str:
        """The backend that trains this request, which a record calls its `training_path`."""
        if self._has_callbacks:
            return backends.EAGER
        return backends.name_for(self._sample_network, self._group_size(request))

    @cached_property
    def could_compile(self) -> bool:
        """Whether `train.kernel` makes any difference to this model."""
        (other := copy(self)).config = replace(self.config, kernel=True)
        with torch.random.fork_rng(devices=[]):
            return backends.name_for(other.build()) == backends.KERNEL

    @property
    def batches_seeds(self) -> bool:
        """Whether many seeds train faster side by side than one by one."""
        if self._has_blocks or self._has_callbacks:
            return False
        if backends.name_for(self._sample_network) != backends.EAGER:
            return backends.is_batched_by_hand(self._sample_network)
        return self._tried_group_size(DEFAULT_OPTIONS, TYPICAL_LENGTH, ()) > 1

    def build(
        self, options: TrainOptions = DEFAULT_OPTIONS, level: int = 1, compiled: bool = True
    ) -> nn.Module:
        """Make a network with new weights. Unless `compiled`, it computes in torch alone."""
        extra = 0 if options.conditioning is None else options.conditioning.width
        inputs, hidden = len(self.space.symbols) + extra, options.hidden or self.hidden
        compiled = compiled and self.config.kernel and backends.on_cpu(self.config)
        if self._has_blocks:
            return backends.block_stack(self._model(inputs, hidden), self.space, level, compiled)
        # One more input is for the start token.
        body = self._model(self._embedding + extra if self._embedding else inputs + 1, hidden)
        if not isinstance(body, nn.Module):
            raise BadInput(f"a model must be an nn.Module, and {type(body).__name__} is not")
        encoding, kernel = (self._embedding, self._hints), self._kernel_version * compiled
        return backends.sequence_network(body, self.space, hidden, *encoding, kernel)

    def load(self, weights: State, options: TrainOptions = DEFAULT_OPTIONS) -> nn.Module:
        blocks = {name.split(".")[1] for name in weights if name.startswith("blocks.")}
        module = self.build(options, level=len(blocks))
        load_weights(module, weights)
        return module

    def count_parameters(self, weights: State) -> int:
        """Buffers do not count, and tied weights count once."""
        return sum(np.size(each) for name, each in weights.items() if name not in self._uncounted)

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
    def _uncounted(self) -> set[str]:
        sample = self._sample_network
        return sample.state_dict().keys() - dict(sample.named_parameters()).keys()

    @cached_property
    def _sample_network(self) -> nn.Module:
        with torch.random.fork_rng(devices=[]):
            return self.build()

    def _train_with_restarts(self, requests: Sequence[TrainRequest]) -> list[Outcome[State]]:
        tries = [replace(each, attempt=n) for each in requests for n in range(each.config.restarts)]
        log.info("training base models: %d", len(tries))
        train = self._train_modules if self._has_callbacks else self._train_replicas
        size = max(len(requests), REPLICAS_AT_ONCE)
        outcomes = chain.from_iterable(
            train(tries[first : first + size]) for first in range(0, len(tries), size)
        )
        return [self._best(each, list(islice(outcomes, each.config.restarts))) for each in requests]

    def _best(self, request: TrainRequest, attempts: Sequence[Outcome[State]]) -> Outcome[State]:
        return best_attempt(attempts, lambda at: self._training_loss(request, attempts[at]))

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
        replicas, alike = list[Replica](), defaultdict(list)
        for request in requests:
            # The attempts of one request come in a row, and share its examples.
            sampler = replicas[-1].sampler if replicas and request.attempt else None
            replica = Replica(partial(self.build, request.options), request, sampler)
            replicas.append(replica)
            # Padding a replica to a neighbour's length would change how its sums are rounded.
            weights = tuple(each.shape for each in replica.trainable.values())
            alike[_shapes(request), replica.sampler.data.targets.shape[1:], weights].append(replica)
        for same in alike.values():
            config, size = same[0].request.config, self._group_size(same[0].request)
            chunks, device = math.ceil(config.max_steps / CHUNK), device_for(config.accelerator)
            for backend, group in backends.backends_for(same, config, size):
                module = BatchedModule(backend, group, config)
                # This seeds dropout and the like, which only a network that trains alone can have.
                with seeded_torch(stream_for("noise", group[0].request)):
                    run_steps(module, chunks, "base models", device, unit="chunk")
        return [replica.outcome() for replica in replicas]

    def _group_size(self, request: TrainRequest) -> int:
        if self._has_blocks or backends.name_for(self._sample_network) != backends.EAGER:
            return 1
        if (shapes := _shapes(request)) not in self._group_sizes:
            self._group_sizes[shapes] = self._tried_group_size(request.options, *shapes[:2])
        return self._group_sizes[shapes]

    def _tried_group_size(self, options: TrainOptions, length: int, extra: tuple[int, ...]) -> int:
        if not (self.config.vmap and backends.on_cpu(self.config)) or self.space.form == "grid":
            return 1
        build = partial(self.build, options, compiled=False)
        return vmap_trial.group_size(build, self.space, (self.config.batch_size, length), extra)

    def _train_stacks(self, requests: Sequence[TrainRequest]) -> list[Outcome[State]]:
        return list(map(self._train_stack, requests))

    def _train_stack(self, request: TrainRequest) -> Outcome[State]:
        rng, sampler = stream_for("base model", request), Sampler(request)
        config = RestartConfig.of(request.config)

        in_kernel = self.backend_name(request) == backends.KERNEL
        kind = KernelRestart if in_kernel else StackRestart

        def new_restart() -> StackRestart:
            # Lightning's cycles keep a restart in memory for long, and it must not keep the data.
            return kind(self._first_stack(request), request, proxy(sampler), config, rng)

        return train_until_fitted(new_restart, config, rng, "base_model", request)

    def _first_stack(self, request: TrainRequest) -> BlockStack:
        """A block for each level. A stack that starts from another grows by copies of its last."""
        options, start, level = request.options, request.start, max(request.data)
        stack = self.build(options, level) if start is None else self.load(start, options)
        assert isinstance(stack, BlockStack)
        while len(stack.blocks) < level:
            stack.blocks.append(deepcopy(stack.blocks[-1]))
        return stack


def _shapes(request: TrainRequest) -> tuple[int, tuple[int, ...], object]:
    """Give its inputs' length, the shape of one's conditioning, and what else a group shares."""
    options, length = request.options, max(each.inputs.shape[1] for each in request.data.values())
    extra: tuple[int, ...] = ()
    if options.conditioning is not None:
        level, batch = next(iter(request.data.items()))
        *positions, width = options.conditioning(batch.inputs[:1], np.array([level])).shape[1:]
        extra = (length + 1, width) if positions else (width,)
    return length, extra, (options.hidden, options.steps, options.penalty is None)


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
