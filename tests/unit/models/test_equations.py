"""Each model's equation, with weights set by hand that solve a task at any length."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from helpers import configured, risk_on
from peanobench import Space
from peanobench.config.build import build_task
from peanobench.methods.loading import build_trainer
from peanobench.models.delta_net import GAIN, DeltaNet
from peanobench.models.positions import Coupled, alibi, randomised
from peanobench.slots import Slots, Slotted
from peanobench.sweep.preflight import settled
from peanobench.training import Network, seeded_torch
from peanobench.utils import stream

# Large enough that tanh, the sigmoid and the softmax are exactly 0 or 1.
BIG = 50.0
paths = pytest.mark.parametrize("kernel", ["true", "false"], ids=["kernel", "torch"])


def by_hand(overrides, weights, space=None, slots=None):
    """The task, and a network that is zero but for `weights`: by name, values by their index."""
    config = settled(configured("method=erm", "tuned=none", *overrides.split()))
    task = build_task(config.task)
    task = Slotted(task, slots) if task.space.form == "seq2seq" else task
    module = build_trainer(config, space or task.space).build()
    with torch.no_grad():
        for name, each in module.named_parameters():
            each.zero_()
            for index, value in weights.pop(name.removeprefix("body."), {}).items():
                each[index] = value
    assert not weights
    return task, Network(module, space or task.space)


def risk_at(level, task, network):
    return risk_on(network, task.sample_test(level, 20, stream(level)))


def diagonal(value, count, rows=0, columns=0):
    return {(rows + at, columns + at): value for at in range(count)}


@paths
@pytest.mark.parametrize("keys", ["", "model.stay=true model.argmax=false"])
def test_a_stack_reverses(kernel, keys):
    # The units are: reading 0, reading 1, reading a blank, 0 on top, and 1 on top.
    weights = {
        "input.weight": diagonal(BIG, 3),
        "read.weight": diagonal(BIG, 2, rows=3),
        "actions.weight": {(1, 2): 4 * BIG},
        "actions.bias": {0: 2 * BIG},
        "write.weight": diagonal(1, 2),
        "readout.weight": diagonal(1, 2, rows=1, columns=3),
        "readout.bias": {0: 0.5},
    }
    model = "model=stack_rnn model.hidden=5 model.cell_size=2 model.sigmoid=false"
    solver = by_hand(f"task=reverse_bits {model} {keys} train.kernel={kernel}", weights)
    assert risk_at(1, *solver) == risk_at(20, *solver) == 0


def tape_weights():
    """Units 0 to 2 are reading 0, 1 and a blank, and 3 to 6 the cell, which it writes back."""
    return {
        "input.weight": diagonal(BIG, 3),
        "read.weight": diagonal(BIG, 4, rows=3),
        "inner.weight": diagonal(1, 7),
        "write.weight": diagonal(1, 2) | diagonal(1, 2, columns=3),
        "actions.bias": {1: BIG},
        "readout.weight": diagonal(1, 2, rows=1, columns=3),
    }


@paths
def test_a_tape_as_long_as_the_word_duplicates_by_going_round(kernel):
    weights = tape_weights()
    # A cell is marked as it is answered with, and again the second time. That means the end.
    weights["write.weight"] |= {(2, 2): 1, (3, 5): 1}
    weights["readout.weight"] |= {(0, 6): 2}
    overrides = f"task=duplicate model=tape_rnn model.hidden=7 train.kernel={kernel}"
    solver = by_hand(overrides, weights, slots=Slots(per_symbol=2))
    assert risk_at(1, *solver) == risk_at(10, *solver) == 0


@paths
def test_a_long_tape_copies_by_jumping_back_while_it_thinks(kernel):
    # Unit 7 is thinking, and unit 8 having thought. The first such step jumps, and the rest stay.
    weights = tape_weights() | {"pause": {7: BIG}, "recurrent.weight": {(8, 7): BIG}}
    weights["actions.weight"] = {
        (3, 7): 2 * BIG,
        (3, 8): -2 * BIG,
        (2, 7): 4 * BIG,
        (2, 8): 4 * BIG,
    }
    weights["actions.bias"][2], weights["readout.bias"] = -6 * BIG, {0: 0.5}
    model = "model=tape_rnn model.hidden=9 model.cells_per_symbol=3 model.thinking=1"
    _, network = by_hand(f"task=duplicate {model} train.kernel={kernel}", weights)
    for length in 1, 2, 30:
        words = stream(length).integers(2, size=(5, length))
        slots = network(np.hstack([words, np.full((5, length + 1), 2)]))[:, length + 1 :]
        assert slots.tolist() == [[*(word + 1), 0] for word in words]


def test_an_accumulator_counts():
    weights = {"input.weight": {(0, 0): 1}, "readout.weight": {(0, 0): 1}}
    assert risk_at(500, *by_hand("task=counting model=accumulator", weights)) == 0


@pytest.mark.parametrize(("nonlinearity", "risk"), [("relu", 0), ("tanh", 1)])
def test_two_layers_count_with_relu_and_saturate_with_tanh(nonlinearity, risk):
    # The first layer marks each "a", and the second adds them up.
    marks = {f"layer.weight_{name}": {(0, 0): 1} for name in ("ih_l0", "ih_l1", "hh_l1")}
    model = f"model=rnn model.layers=2 model.nonlinearity={nonlinearity}"
    solver = by_hand(f"task=counting {model}", marks | {"readout.weight": {(0, 0): 1}})
    assert risk_at(100, *solver) == risk


# The start token writes 1, a 0 keeps it, and a 1 turns its sign.
PARITY = {
    "linear_rnn": {"input.weight": {(0, 2): 1}, "gate.weight": {(0, 0): BIG, (0, 1): -BIG}},
    "delta_net": {
        "project.weight": {(0, ...): 1, (1, ...): 1, (2, 2): 1},
        "beta.weight": {(0, 0): -BIG, (0, 1): BIG},
    },
}


@pytest.mark.parametrize("model", PARITY)
def test_a_negative_eigenvalue_follows_parity_and_the_control_cannot(model):
    def risk(negative):
        keys = f"model={model} model.hidden=1 model.negative_eigenvalues={negative}"
        weights = PARITY[model] | {"readout.weight": {(1, 0): -1}}
        return risk_at(50, *by_hand(f"task=parity {keys}", weights))

    assert risk("true") == 0
    assert risk("false") > 0.2


@given(st.integers(1, 150), st.integers(1, 5), st.booleans())
def test_delta_nets_chunks_are_its_recurrence(length, hidden, negative):
    with seeded_torch(stream(length, hidden)):
        model, vectors = DeltaNet(3, hidden, negative).double(), torch.randn(1, length, 3).double()
    identity, expected = torch.eye(hidden).double(), []
    state = 0 * identity
    for x in vectors[0]:
        query, key, value = model.project(x).chunk(3)
        key, beta = key / key.norm(), (1 + negative) * (GAIN * model.beta(x)).sigmoid()
        state = (identity - beta * key.outer(key)) @ state + beta * key.outer(value)
        expected.append(state.T @ query)
    torch.testing.assert_close(model(vectors)[0], torch.stack(expected))


def test_a_looped_block_that_negates_tells_whether_its_hint_is_odd():
    signs = {(0, 0): 1, (1, 0): -1}
    weights = {
        "embedding.weight": {(0, ...): 0.1},
        "layers.0.perceptron.0.weight": {...: 1},
        "layers.0.perceptron.1.weight": signs,
        "layers.0.perceptron.3.weight": {(0, 0): -9, (0, 1): 9},
        "norm.weight": {...: 1},
        "readout.weight": signs,
    }
    _, network = by_hand("task=parity model=looped_transformer model.hidden=2", weights)
    # On words of ones alone, that is their parity.
    lengths = np.array([1, 2, 3, 8, 61, 100])
    ones = np.where(np.arange(100) < lengths[:, None], 1, -1)
    assert network(ones).tolist() == (lengths % 2).tolist()


def attending(overrides, size, queries, keys, values, weights, space=None):
    """One layer without normalisation, whose first head adds its values to the first units."""
    shifted = [
        {(part * size + row, column): value for (row, column), value in each.items()}
        for part, each in enumerate((queries, keys, values))
    ]
    weights["layers.0.project.1.weight"] = shifted[0] | shifted[1] | shifted[2]
    weights["layers.0.merge.weight"] = diagonal(1, 4)
    task, network = by_hand(f"model=transformer model.layers=1 {overrides}", weights, space)
    network.module.norm = network.module.layers[0].project[0] = nn.Identity()
    return task, network


def test_coupled_positions_reverse_by_attending_to_their_own():
    # Units 0 to 3 are the answer, 4 to 7 the letter, and the rest the position.
    weights = {
        "embedding.weight": diagonal(1, 4, rows=4),
        "coupled.vectors.weight": diagonal(1, 32, columns=8),
        "readout.weight": diagonal(1, 4, rows=1),
        "readout.bias": {0: 0.25},
    }
    keys = "model.hidden=40 model.heads=1 model.head_size=32 model.coupled_range=31"
    position, letter = diagonal(BIG, 32, columns=8), diagonal(1, 4, columns=4)
    overrides = f"task=reverse model.positions=coupled {keys}"
    solver = attending(overrides, 32, position, position, letter, weights)
    assert risk_at(1, *solver) == risk_at(31, *solver) == 0


def test_alibi_finds_the_latest_mark_however_far_back():
    weights = {
        "embedding.weight": diagonal(1, 2, rows=4),
        "layers.0.project.1.bias": {0: 1},
        "readout.weight": diagonal(1, 2),
    }
    is_mark, mark = {(0, 4): 1000, (0, 5): 1000}, diagonal(1, 2, columns=4)
    space, overrides = Space("word", "01.", "01"), "model.positions=alibi model.heads=8"
    _, network = attending(overrides, 64, {}, is_mark, mark, weights, space)
    words, marks = np.full((20, 500), 2), stream(0).integers(2, size=(20, 30))
    words[:, :90:3] = marks
    assert network(words).tolist() == marks[:, -1].tolist()


def test_alibi_has_the_papers_slopes():
    bias = alibi(torch.arange(2, 4), heads=8)
    assert bias[0].tolist() == [[-1, -0.5, 0, -0.5], [-1.5, -1, -0.5, 0]]
    assert (-bias[:, 0, 1]).tolist() == [2**-head for head in range(1, 9)]


def test_randomised_positions_keep_their_order_so_an_encoder_finds_the_last_symbol():
    # Unit 30 is the sine of the slowest wave, which rises all the way.
    weights = {
        "embedding.weight": diagonal(100, 2, rows=4),
        "layers.0.project.1.bias": {0: 1},
        "readout.weight": diagonal(1, 2),
    }
    space, overrides = (
        Space("positions", "01", "01"),
        "model.positions=randomised model.causal=false",
    )
    symbol = diagonal(1, 2, columns=4)
    _, network = attending(overrides, 32, {}, {(0, 30): 1e6}, symbol, weights, space)
    for length in 3, 400:
        words = stream(length).integers(2, size=(10, length))
        assert network(words)[:, 0].tolist() == words[:, -1].tolist()


@given(st.lists(st.integers(1, 40), min_size=1, max_size=4), st.integers(1, 60), st.booleans())
def test_randomised_positions_rise_and_stay_in_their_range(counts, highest, training):
    with seeded_torch(stream(highest)):
        drawn = randomised(torch.arange(50), torch.tensor(counts), highest, training)
    assert (drawn.diff() > 0).all()
    for row, count in zip(drawn, counts, strict=True):
        assert 0 <= row[0] <= row[min(count, highest) - 1] < highest
        alone = randomised(torch.arange(50), torch.tensor([count]), highest, training=False)
        assert training or torch.equal(row, alone[0])


def test_training_draws_new_positions_and_offsets_over_their_whole_range():
    coupled, hinted = Coupled(highest=9, width=1), torch.tensor([[0, 1, 3, 1]] * 200)
    nn.init.ones_(coupled.vectors.weight).detach().mul_(torch.arange(10)[:, None])
    with seeded_torch(stream(0)):
        shifted = {tuple(row) for row in coupled(hinted)[..., 0].tolist()}
        draws = [randomised(torch.arange(3), torch.tensor([3]), 10, True) for _ in range(50)]
    assert shifted == {(0, 1 + o, 3 + o, 1 + o) for o in range(7)}
    assert coupled.eval()(hinted)[0, :, 0].tolist() == [0, 1, 3, 1]
    assert torch.cat(draws).unique().tolist() == list(range(10))
