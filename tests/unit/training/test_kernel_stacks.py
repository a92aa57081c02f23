"""The kernel's stacks of blocks against torch: its own layers, autograd and optimisers."""

from functools import partial
from unittest.mock import patch

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import configured, levels_of, request_for, task_of
from peanobench import QuadraticPenalty
from peanobench.data import PAD, Space
from peanobench.methods.groupdro import WorstLevels
from peanobench.methods.loading import build_trainer
from peanobench.methods.prospective import TimeEmbedding
from peanobench.models.blocks import BlockStack
from peanobench.models.conv import Conv
from peanobench.models.message_passing import MessagePassing
from peanobench.models.readout import readout_for
from peanobench.training import train_batched
from peanobench.training.backends.compiled_stacks import ConvStack, MessageStack
from peanobench.training.backends.kernel.grids import GridWorkspace
from peanobench.training.backends.kernel.tables import CompiledTables
from peanobench.training.network import seeded_torch, weights_of
from peanobench.utils import stream

# On both sides of a vector's sixteen lanes, and of a tile's rows.
SIZES = st.sampled_from([1, 2, 7, 9, 16, 17, 35])
EXTRAS = st.sampled_from([0, 0, 3, 17])
MODELS = st.sampled_from([Conv, partial(MessagePassing, noise=1.5, persistence=2)])


@settings(max_examples=40)
@given(SIZES, EXTRAS, st.integers(0, 3), st.integers(0, 99))
def test_convolutional_scores_and_gradients_are_those_of_torch(hidden, extra, blocks, seed):
    rng = stream(seed)
    symbols, labels, *sides = rng.integers(1, [6, 5, 14, 14]).tolist()
    space, model = Space("grid", range(symbols), range(labels)), Conv(symbols + extra, hidden)
    inputs = torch.from_numpy(rng.integers(PAD, symbols, size=(3, *sides)))
    with seeded_torch(rng):
        parts = [model.block(space) for _ in range(blocks)], model.head(space)
        given = torch.randn(3, *(max(1, each // 2) for each in sides), extra) if extra else None
        upstream = torch.randn(3, *sides, labels)
    ours, theirs = (kind(model, space, *parts) for kind in (ConvStack, BlockStack))
    found, expected = ours(inputs, given), theirs(inputs, given)
    assert any("_Convolve" in each.name() for each in nodes_below(found.grad_fn))
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
    gradients = (
        torch.autograd.grad(each, [*ours.parameters()], upstream) for each in (found, expected)
    )
    for one, other in zip(*gradients, strict=True):
        torch.testing.assert_close(one, other, atol=1e-3 * (1 + other.abs().max()), rtol=0)


def nodes_below(node):
    yield node
    for below, _ in node.next_functions:
        yield from nodes_below(below) if below else ()


@settings(max_examples=100)
@given(MODELS, SIZES, EXTRAS, st.integers(1, 3), st.none() | SIZES, st.integers(0, 99))
def test_a_batchs_loss_and_gradient_are_those_of_autograd(
    make, hidden, extra, blocks, labels, seed
):
    rng = stream(seed)
    symbols, *cells = rng.integers(1, [20, 7, 7]).tolist()
    space, model = (
        Space("grid", range(symbols), labels and range(labels)),
        make(symbols + extra, hidden),
    )
    shape, factors = (3, *(2 * each + 1 for each in cells)), np.array([0.5, -1, 2])
    inputs, targets = (rng.integers(PAD, each, size=shape) for each in (symbols, labels or 4))
    conditioning = rng.standard_normal((3, *cells, extra), np.float32) if extra else None
    with seeded_torch(rng):
        kind = ConvStack if make is Conv else MessageStack
        stack = kind(model, space, [model.block(space) for _ in range(blocks)], model.head(space))
    # Torch draws noise for the open doorways alone, so give it the kernel's at those.
    with seeded_torch(stream("noise")):
        drawn = iter(torch.randn(3, blocks, 4 * np.prod(cells)).unbind(1))
    given = torch.tensor(inputs), None if conditioning is None else torch.tensor(conditioning)
    encoded, _ = model.start(space, *given)
    with patch("torch.randn_like", lambda _: next(drawn).flatten()[encoded.doorways.flatten()]):
        logits = BlockStack.training_logits(stack, *given, noise=0.7).movedim(-1, 1)
    losses = readout_for(space).losses(logits, torch.tensor(targets)).sum(dim=(1, 2))
    losses = losses / max(1, (targets != PAD).sum())
    loss = (losses * torch.tensor(factors)).sum()
    expected = torch.autograd.grad(loss, [*stack.parameters()], materialize_grads=True)

    def example_weights(found):
        np.testing.assert_allclose(found, 3 * losses.detach(), rtol=1e-4, atol=1e-6)
        return factors

    workspace = GridWorkspace(stack.kernel_layout, shape, labels is None)
    weights = np.concatenate(list(weights_of(stack).values()), axis=None)
    # Twice, so that what one batch leaves behind would show in the next.
    workspace.gradient(weights, inputs[::-1], targets[::-1], conditioning, 1)
    with seeded_torch(stream("noise")):
        found, gradient = workspace.gradient(
            weights, inputs, targets, conditioning, 0.7, example_weights
        )
    assert found == pytest.approx(loss.item(), rel=1e-4, abs=1e-5)
    expected = np.concatenate(expected, axis=None)
    np.testing.assert_allclose(gradient, expected, atol=1e-3 * abs(expected).max() + 1e-6)


@given(st.sampled_from([0, 2]), st.none() | st.integers(0, 9), st.integers(0, 999))
def test_compiled_tables_give_the_very_same_logits(extra, times, seed):
    rng = stream(seed)
    symbols, labels, *sides = rng.integers([2, 1, 1, 1], [6, 5, 14, 14]).tolist()
    space = Space("grid", range(symbols), range(labels))
    inputs = torch.from_numpy(
        rng.integers(PAD, 4 * symbols, size=(3, *sides)).clip(max=symbols - 1)
    )
    cells = (max(1, each // 2) for each in sides)
    given = torch.from_numpy(rng.integers(3, size=(3, *cells, extra))).float() if extra else None
    # With a negative persistence, bits go on changing.
    models = [MessagePassing(symbols + extra, 8, noise=0, persistence=-0.5) for _ in range(2)]
    with seeded_torch(rng):
        block, tail, head = (make(space) for make in (*[models[0].block] * 2, models[0].head))
    ours, theirs = (
        kind(model, space, [block], head).with_tail(tail, times).eval()
        for kind, model in zip((MessageStack, BlockStack), models, strict=True)
    )
    assert [each._tables is CompiledTables for each in models] == [True, False]
    assert torch.equal(ours(inputs, given), theirs(inputs, given))
    assert torch.equal(ours.features(inputs, given), theirs.features(inputs, given))


def requests_of_every_kind(*overrides):
    keys = "train.max_steps=12", "train.attempt_steps=12", "train.head_steps=4", "tuned=none"
    config, task = configured("task=mazes", "method=erm", *keys, *overrides), task_of("mazes")
    trainer, data = build_trainer(config, task.space), levels_of(task, 2, n=20)
    with seeded_torch(stream("center")):
        center = weights_of(trainer.build(level=1))
    penalty = QuadraticPenalty(center, {name: 9 * abs(each) for name, each in center.items()})
    return [
        request_for(trainer, 0, data, level_weights={1: 0.8, 2: 0.2}),
        request_for(trainer, 0, data, objective=WorstLevels(list(data), 0.3)),
        request_for(trainer, 0, data, start=center, penalty=penalty),
        request_for(trainer, 0, data, hidden=20, conditioning=TimeEmbedding("both", 2, 3)),
    ]


@pytest.mark.parametrize(
    "keys",
    [
        "model=conv train.learning_rate=0.001",
        "model=conv train.optimizer=sgd train.clip_norm=0.05 train.learning_rate=1",
        "model.noise=0 train.schedule=cosine train.warmup_steps=3",
        "model.noise=0 train.optimizer=adam train.weight_decay=0.3",
    ],
)
def test_every_kind_of_request_trains_as_in_torch(keys):
    requests = [requests_of_every_kind(*keys.split(), f"train.kernel={k}") for k in (True, False)]
    ours, reference = map(train_batched, requests)
    assert [each[0].learner.backends for each in requests] == [{"kernel"}, {"single"}]
    for one, other in zip(ours, reference, strict=True):
        np.testing.assert_allclose(one.curves["loss"], other.curves["loss"], rtol=2e-3)
        for name, weights in one.value.items():
            np.testing.assert_allclose(weights, other.value[name], atol=5e-4)
