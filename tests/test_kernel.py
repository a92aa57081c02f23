"""The kernel against torch: its own layers and autograd, and the stacked path."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import learner, levels_of
from peanobench.core.data import PAD, Space, pad_words
from peanobench.core.protocols import Anchor, Lesson, Shape
from peanobench.core.randomness import stream
from peanobench.kernel.recurrent import running, training
from peanobench.kernel.recurrent.training import Trainee, Workshop
from peanobench.learners.network import seeded_torch, weights_of
from peanobench.models.blocks import BlockStack
from peanobench.models.conv import Conv
from peanobench.models.readout import readout_for
from peanobench.models.recurrent import Recurrent
from peanobench.paradigms.groupdro import Adversary
from peanobench.paradigms.prospective import Clock
from peanobench.tasks.counting import Counting
from peanobench.tasks.dyck1 import Dyck1

CELLS = "rnn", "gru", "lstm"
# On both sides of a vector's sixteen lanes, and of a tile's rows.
SIZES = st.sampled_from([1, 2, 7, 9, 16, 17, 35])


@st.composite
def cases(draw):
    """A network, and a batch of words of all lengths with some targets unscored."""
    rng, count, length = stream(draw(st.integers(0, 99))), draw(SIZES), draw(st.integers(0, 9))
    labels = draw(st.none() | SIZES)
    form = draw(st.sampled_from(["word", "positions"]))
    space = Space(form, range(draw(SIZES)), labels and range(labels))
    model = Recurrent(draw(st.sampled_from(CELLS)), draw(SIZES), draw(st.just(0) | SIZES))
    lengths = rng.integers(length + 1, size=count)
    inputs = pad_words([rng.integers(len(space.symbols), size=each) for each in lengths])
    prefixes = np.arange(inputs.shape[1] + 1)
    targets = rng.integers(PAD, labels or 4, size=(count, len(prefixes)))
    targets = (
        targets[:, 0] if form == "word" else np.where(prefixes > lengths[:, None], PAD, targets)
    )
    shape = (count, len(prefixes)) if draw(st.booleans()) else (count,)
    context = rng.standard_normal((*shape, model.context), np.float32) if model.context else None
    with seeded_torch(rng):
        return space, model, model.build(space), inputs, targets, context


def as_tensors(inputs, context):
    return torch.tensor(inputs).long(), None if context is None else torch.tensor(context)


@settings(max_examples=120)
@given(cases())
def test_losses_and_gradients_are_those_of_autograd(case):
    space, model, network, inputs, targets, context = case
    count, layout = len(inputs), model.layout(space)
    factors = np.linspace(-1, 2, count, dtype=np.float32)
    scores, wanted = network(*as_tensors(inputs, context)).movedim(-1, 1), torch.tensor(targets)
    each = readout_for(space).losses(scores, wanted).view(count, -1)
    means = each.sum(dim=1) / (wanted != PAD).view(count, -1).sum(dim=1).clamp(min=1)
    (means * torch.tensor(factors)).mean().backward()

    workshop = Workshop(layout, count, inputs.shape[1])
    trainee = Trainee.of(layout, weights_of(network), None, 0, 0, 1)
    # Twice, so that what one batch leaves behind would show in the next.
    for order in np.arange(count)[::-1], np.arange(count):
        batch = inputs[order], targets[order], order, None if context is None else context[order]
        losses = workshop.train(trainee, 0, *batch, lambda _, levels: factors[levels])
    np.testing.assert_allclose(losses.mean, means.detach(), rtol=1e-4, atol=1e-5)
    np.testing.assert_allclose(losses.worst, each.detach().amax(dim=1), rtol=1e-4, atol=1e-5)
    gradient = workshop.slopes.weights.all.ravel().copy()
    for name, weights in network.named_parameters():
        places = layout.places[name]
        np.testing.assert_allclose(gradient[places], weights.grad, rtol=1e-3, atol=2e-5)
        gradient[places] = 0
    assert not gradient.any(), "the padding must stay at zero"


@settings(max_examples=60)
@given(cases())
def test_scores_and_hidden_units_are_those_of_torchs_layers(case):
    space, model, network, inputs, _, context = case
    compiled, arguments = model.compiled().build(space), as_tensors(inputs, context)
    compiled.load_state_dict(network.state_dict())
    with torch.no_grad():
        torch.testing.assert_close(compiled(*arguments), network(*arguments))
        torch.testing.assert_close(compiled.features(*arguments), network.features(*arguments))
    assert compiled(*arguments).requires_grad


def test_no_words_and_a_long_word_get_torchs_answers():
    weights = weights_of(Recurrent("gru", 16).build(Dyck1.space))
    ours, theirs = (
        learner("gru", kernel=each).load(Dyck1.space, weights) for each in (True, False)
    )
    assert ours(np.zeros((0, 5), int)).shape == (0,)
    word = torch.from_numpy(stream(0).integers(2, size=(1, 3000)))
    with torch.no_grad():
        torch.testing.assert_close(ours.module(word), theirs.module(word))


def test_tanh_is_close_to_the_truth_and_never_past_one():
    """One unit that reads nothing but its context."""
    layout = Recurrent("rnn", 1, context=1).layout(Dyck1.space)
    state = {name: np.zeros(places.shape) for name, places in layout.places.items()}
    state["layer.weight_ih_l0"][0, -1] = 1
    x = np.append(np.linspace(-12, 12, 400_001), [1e-30, 1e30, np.nan]).astype(np.float32)
    found = running.hidden_units(layout, state, np.zeros((len(x), 0), int), x[:, None]).ravel()
    np.testing.assert_allclose(found, np.tanh(x.astype(float)), rtol=5e-7)
    assert np.nanmax(np.abs(found)) <= 1


def lessons_of_every_kind(task, cell):
    plain, clock = Lesson(0, levels_of(task, 3)), Clock("both", 2, 3)
    with seeded_torch(stream("anchor")):
        centre = weights_of(Recurrent(cell, 10).build(task.space))
    return [
        replace(plain, shares={1: 0.6, 2: 0.1, 3: 0.3}, start=centre),
        replace(plain, emphasis=lambda: Adversary(plain.data, 0.3)),
        replace(plain, anchor=Anchor(centre, {name: abs(each) for name, each in centre.items()})),
        replace(plain, shape=Shape(20, clock.shape.context), context=clock),
    ]


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("task", [Dyck1(), Counting()], ids=["word", "numerals"])
def test_every_kind_of_lesson_trains_as_on_the_stacked_path(cell, task):
    lessons = lessons_of_every_kind(task, cell)
    ours, reference = (
        learner(cell, 10, max_steps=60, learning_rate=0.003, kernel=kernel).fit(task.space, lessons)
        for kernel in (True, False)
    )
    for one, other in zip(ours, reference, strict=True):
        np.testing.assert_allclose(one.curves["loss"], other.curves["loss"], rtol=2e-3)
        for name, weights in one.value.items():
            np.testing.assert_allclose(weights, other.value[name], atol=5e-4)


def test_pausing_between_updates_changes_nothing(monkeypatch):
    lessons = [Lesson(0, levels_of(Dyck1(), 2))]
    (whole,) = learner(max_steps=70).fit(Dyck1.space, lessons)
    monkeypatch.setattr(training, "QUICK_UPDATE", 0)
    (paused,) = learner(max_steps=70).fit(Dyck1.space, lessons)
    np.testing.assert_equal(paused.value, whole.value)


@pytest.mark.parametrize(
    ("inputs", "targets", "context", "cause"),
    [
        ([[0, 2]], [1], None, "inputs must be from -1 to 1"),
        ([[0, -2]], [1], None, "inputs must be from -1 to 1"),
        ([[0, 1]], [2], None, "targets must be from -1 to 1"),
        ([[0, 1]], [-2], None, "targets must be from -1 to 1"),
        ([[0, 1]], [[1, 1]], None, "targets of shape"),
        ([[0, 1]], [1], np.zeros((1, 3)), "a context of shape"),
        ([[0, 1, 1]], [1], None, "room for 2 symbols"),
    ],
)
def test_what_would_be_read_out_of_bounds_is_refused(inputs, targets, context, cause):
    model = Recurrent("rnn", 4)
    layout = model.layout(Dyck1.space)
    trainee = Trainee.of(layout, weights_of(model.build(Dyck1.space)), None, 0, 0, 1)
    with pytest.raises(ValueError, match=cause):
        Workshop(layout, 1, 2).train(trainee, 0, np.array(inputs), np.array(targets), [1], context)


@settings(max_examples=40)
@given(SIZES, st.sampled_from([0, 0, 3, 17]), st.integers(0, 3), st.integers(0, 99))
def test_convolutional_scores_and_gradients_are_those_of_torch(hidden, context, blocks, seed):
    rng, model = stream(seed), Conv(hidden, context)
    symbols, labels, *sides = rng.integers(1, [6, 5, 14, 14]).tolist()
    space = Space("grid", range(symbols), range(labels))
    inputs = torch.from_numpy(rng.integers(PAD, symbols, size=(3, *sides)))
    with seeded_torch(rng):
        parts = [model.block(space) for _ in range(blocks)], model.head(space)
        given = torch.randn(3, *(max(1, each // 2) for each in sides), context) if context else None
        slopes = torch.randn(3, *sides, labels)
    ours, theirs = (BlockStack(each, space, *parts) for each in (model.compiled(), model))
    found, expected = ours(inputs, given), theirs(inputs, given)
    assert any("_Kernel" in each.name() for each in nodes_below(found.grad_fn))
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
    gradients = (
        torch.autograd.grad(each, [*ours.parameters()], slopes) for each in (found, expected)
    )
    for one, other in zip(*gradients, strict=True):
        torch.testing.assert_close(one, other, atol=1e-3 * (1 + other.abs().max()), rtol=0)


def nodes_below(node):
    yield node
    for below, _ in node.next_functions:
        yield from nodes_below(below) if below else ()
