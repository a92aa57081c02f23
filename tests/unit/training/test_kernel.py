"""The kernel against torch: its own layers and autograd, and the stacked path."""

from functools import partial

import numba
import numpy as np
import pytest
import torch
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from helpers import CELLS, levels_of, request_for, trained, trainer_for
from peanobench import QuadraticPenalty
from peanobench.data import BLANK, PAD, Space, pad_words
from peanobench.methods.groupdro import WorstLevels
from peanobench.methods.prospective import TimeEmbedding
from peanobench.models.readout import readout_for
from peanobench.models.sequence import SequenceNetwork
from peanobench.models.stack_rnn import StackRnn
from peanobench.models.tape_rnn import TapeRnn
from peanobench.models.transformer import Transformer
from peanobench.tasks.counting import Counting
from peanobench.tasks.dyck1 import Dyck1
from peanobench.training import train_batched
from peanobench.training.backends.compiled import KernelNetwork
from peanobench.training.backends.kernel import sequences
from peanobench.training.backends.kernel.recurrent import layout_of
from peanobench.training.backends.kernel.sequences import TrainState, Workspace
from peanobench.training.backends.kernel.vectors import LANES, exp2, load_at, store_at
from peanobench.training.network import Network, seeded_torch, weights_of
from peanobench.utils import stream

# On both sides of a vector's sixteen lanes, and of a tile's rows.
SIZES = st.sampled_from([1, 2, 7, 9, 16, 17, 35])


def network_of(space, cell, hidden, extra=0, kind=SequenceNetwork):
    """`extra` is the width of its conditioning."""
    return kind(space, CELLS.get(cell, cell)(len(space.symbols) + 1 + extra, hidden), hidden)


def with_keys(model, **keys):
    return st.fixed_dictionaries(keys).map(lambda drawn: partial(model, **drawn))


MEMORY = {"cell_size": st.sampled_from([1, 3, 8, 16]), "argmax": st.booleans()}
TRANSFORMERS = with_keys(
    Transformer,
    layers=st.integers(1, 3),
    heads=st.integers(1, 5),
    head_size=st.sampled_from([2, 4, 8, 16, 32]),
    positions=st.sampled_from(["none", "sinusoidal", "rotary", "randomised", "alibi"]),
    causal=st.booleans(),
    randomised_range=st.sampled_from([5, 100]),
)
MODELS = (
    st.sampled_from(list(CELLS))
    | with_keys(StackRnn, stay=st.booleans(), sigmoid=st.booleans(), **MEMORY)
    | with_keys(TapeRnn, cells_per_symbol=st.integers(1, 3), thinking=st.integers(0, 2), **MEMORY)
    | TRANSFORMERS
)


@st.composite
def cases(draw, models=MODELS, longest=9):
    """A network, and a batch of words of all lengths with some targets unscored."""
    rng, count, length = (
        stream(draw(st.integers(0, 99))),
        draw(SIZES),
        draw(st.integers(0, longest)),
    )
    labels = draw(st.none() | SIZES)
    form = draw(st.sampled_from(["word", "positions"]))
    space = Space(form, range(draw(SIZES)), labels and range(labels))
    cell, hidden, extra = draw(models), draw(SIZES), draw(st.just(0) | SIZES)
    # To normalise one or two numbers only magnifies their rounding.
    assume(hidden > 2 or getattr(cell, "func", None) is not Transformer)
    model = cell, hidden, extra
    lengths = rng.integers(length + 1, size=count)
    inputs = pad_words([rng.integers(len(space.symbols), size=each) for each in lengths])
    if form == "positions" and draw(st.booleans()):
        # The second half of each word becomes slots for an answer.
        inputs[(inputs != PAD) & (np.arange(inputs.shape[1]) >= lengths[:, None] // 2)] = len(
            space.symbols
        )
        space = Space(form, (*space.symbols, BLANK), space.labels)
    prefixes = np.arange(inputs.shape[1] + 1)
    targets = rng.integers(PAD, labels or 4, size=(count, len(prefixes)))
    targets = (
        targets[:, 0] if form == "word" else np.where(prefixes > lengths[:, None], PAD, targets)
    )
    shape = (count, len(prefixes)) if draw(st.booleans()) else (count,)
    conditioning = rng.standard_normal((*shape, extra), np.float32) if extra else None
    with seeded_torch(rng):
        return space, model, network_of(space, *model), inputs, targets, conditioning


def as_tensors(inputs, conditioning):
    return torch.tensor(inputs).long(), None if conditioning is None else torch.tensor(conditioning)


# Attention takes sixteen queries at a time, so it needs longer words.
CASES = cases() | cases(TRANSFORMERS, longest=40)


@settings(max_examples=360)
@given(CASES)
def test_losses_and_gradients_are_those_of_autograd(case):
    space, model, network, inputs, targets, conditioning = case
    count, layout = len(inputs), network_of(space, *model, KernelNetwork).kernel_layout
    factors = np.linspace(-1, 2, count, dtype=np.float32)
    with seeded_torch(stream("positions")):
        scores = network(*as_tensors(inputs, conditioning)).movedim(-1, 1)
    wanted = torch.tensor(targets)
    each = readout_for(space).losses(scores, wanted).view(count, -1)
    means = each.sum(dim=1) / (wanted != PAD).view(count, -1).sum(dim=1).clamp(min=1)
    (means * torch.tensor(factors)).mean().backward()

    workspace = Workspace(layout, count, inputs.shape[1])
    state = TrainState.of(layout, weights_of(network), None, None, 0, 0, 1)
    # Twice, so that what one batch leaves behind would show in the next.
    for order in np.arange(count)[::-1], np.arange(count):
        batch = (
            inputs[order],
            targets[order],
            order,
            None if conditioning is None else conditioning[order],
        )
        with seeded_torch(stream("positions")):
            losses = workspace.train(state, 0, *batch, lambda _, levels: factors[levels])
    np.testing.assert_allclose(losses.mean, means.detach(), rtol=1e-4, atol=1e-5)
    np.testing.assert_allclose(losses.worst, each.detach().amax(dim=1), rtol=1e-4, atol=1e-5)
    gradient = workspace.grads.weights.all.ravel().copy()
    for name, weights in network.named_parameters():
        places = layout.indices[name]
        # With only empty words, nothing that is written is ever read.
        expected = 0 if weights.grad is None else weights.grad
        np.testing.assert_allclose(gradient[places], expected, rtol=1e-3, atol=2e-5)
        gradient[places] = 0
    assert not gradient.any(), "the padding must stay at zero"


@settings(max_examples=180)
@given(CASES)
def test_scores_and_hidden_units_are_those_of_torchs_layers(case):
    space, model, network, inputs, _, conditioning = case
    compiled, arguments = network_of(space, *model, KernelNetwork), as_tensors(inputs, conditioning)
    assert compiled.kernel_layout is not None
    compiled.eval().load_state_dict(network.eval().state_dict())
    in_word = torch.tensor(np.pad(inputs != PAD, [(0, 0), (1, 0)], constant_values=True))
    answered = slice(None) if space.form == "word" else in_word
    with torch.no_grad():
        torch.testing.assert_close(*(each(*arguments)[answered] for each in (compiled, network)))
        features = (each.features(*arguments)[in_word] for each in (compiled, network))
        torch.testing.assert_close(*features)
    assert compiled(*arguments).requires_grad


def test_no_words_and_a_long_word_get_torchs_answers():
    weights = weights_of(network_of(Dyck1.space, "gru", 16))
    ours, theirs = (
        Network(trainer_for(Dyck1.space, "gru", kernel=each).load(weights), Dyck1.space)
        for each in (True, False)
    )
    assert ours(np.zeros((0, 5), int)).shape == (0,)
    word = torch.from_numpy(stream(0).integers(2, size=(1, 3000)))
    with torch.no_grad():
        torch.testing.assert_close(ours.module(word), theirs.module(word))


def test_tanh_is_close_to_the_truth_and_never_past_one():
    """One unit that reads nothing but its conditioning."""
    layout = layout_of(Dyck1.space, "rnn", 1, 1)
    state = {name: np.zeros(places.shape) for name, places in layout.indices.items()}
    state["layer.weight_ih_l0"][0, -1] = 1
    x = np.append(np.linspace(-12, 12, 400_001), [1e-30, 1e30, np.nan]).astype(np.float32)
    found = sequences.hidden_units(layout, state, np.zeros((len(x), 0), int), x[:, None]).ravel()
    np.testing.assert_allclose(found, np.tanh(x.astype(float)), rtol=5e-7)
    assert np.nanmax(np.abs(found)) <= 1


def test_powers_of_two_are_close_to_the_truth_and_vanish_far_down():
    @numba.njit
    def in_place(numbers):
        for at in range(0, len(numbers), LANES):
            store_at(numbers, at, exp2(load_at(numbers, at)))

    x = np.append(np.linspace(-126, 126, 400_012), [np.nan, -127, -1e9, -np.inf]).astype(np.float32)
    in_place(found := x.copy())
    np.testing.assert_allclose(found[:-3], np.exp2(x[:-3].astype(float)), rtol=3e-7)
    assert not found[-3:].any()


def requests_of_every_kind(task, cell, kernel):
    trainer = trainer_for(task.space, cell, 10, max_steps=60, learning_rate=0.003, kernel=kernel)
    with seeded_torch(stream("center")):
        center = weights_of(network_of(task.space, cell, 10))
    data, importance = levels_of(task, 3), {name: abs(each) for name, each in center.items()}
    return [
        request_for(trainer, 0, data, start=center, level_weights={1: 0.6, 2: 0.1, 3: 0.3}),
        request_for(trainer, 0, data, objective=WorstLevels(list(data), 0.3)),
        request_for(trainer, 0, data, penalty=QuadraticPenalty(center, importance)),
        request_for(trainer, 0, data, hidden=20, conditioning=TimeEmbedding("both", 2, 3)),
    ]


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("task", [Dyck1(), Counting()], ids=["word", "numerals"])
def test_every_kind_of_request_trains_as_on_the_stacked_path(cell, task):
    ours, reference = (
        train_batched(requests_of_every_kind(task, cell, kernel)) for kernel in (True, False)
    )
    for one, other in zip(ours, reference, strict=True):
        np.testing.assert_allclose(one.curves["loss"], other.curves["loss"], rtol=2e-3)
        for name, weights in one.value.items():
            np.testing.assert_allclose(weights, other.value[name], atol=5e-4)


def test_pausing_between_updates_changes_nothing(monkeypatch):
    trainer, data = trainer_for(Dyck1.space, max_steps=70), levels_of(Dyck1(), 2)
    whole = trained(trainer, 0, data)
    monkeypatch.setattr(sequences, "QUICK_UPDATE", 0)
    paused = trained(trainer, 0, data)
    np.testing.assert_equal(paused.value, whole.value)


@pytest.mark.parametrize(
    ("inputs", "targets", "conditioning", "cause"),
    [
        ([[0, 2]], [1], None, "inputs must be from -1 to 1"),
        ([[0, -2]], [1], None, "inputs must be from -1 to 1"),
        ([[0, 1]], [2], None, "targets must be from -1 to 1"),
        ([[0, 1]], [-2], None, "targets must be from -1 to 1"),
        ([[0, 1]], [[1, 1]], None, "targets of shape"),
        ([[0, 1]], [1], np.zeros((1, 3)), "conditioning of shape"),
        ([[0, 1, 1]], [1], None, "room for 2 symbols"),
    ],
)
def test_what_would_be_read_out_of_bounds_is_refused(inputs, targets, conditioning, cause):
    layout = layout_of(Dyck1.space, "rnn", 4, 0)
    state = TrainState.of(
        layout, weights_of(network_of(Dyck1.space, "rnn", 4)), None, None, 0, 0, 1
    )
    with pytest.raises(ValueError, match=cause):
        Workspace(layout, 1, 2).train(
            state, 0, np.array(inputs), np.array(targets), [1], conditioning
        )
