"""`with_kernel` against the same layers in torch."""

from copy import deepcopy

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from peanobench.training import seeded_torch, with_kernel
from peanobench.training.layers import allowing_kernel
from peanobench.utils import stream

SIZES = st.sampled_from([1, 2, 7, 9, 16, 17, 35])


def in_kernel(features):
    return "_Unroll" in features.grad_fn.name()


@given(st.sampled_from([nn.RNN, nn.GRU, nn.LSTM]), SIZES, SIZES, SIZES, SIZES, st.booleans())
def test_outputs_states_and_gradients_are_those_of_torch(cell, inputs, hidden, n, steps, learned):
    with seeded_torch(stream(inputs, hidden, n, steps)):
        layer = cell(inputs, hidden, batch_first=True)
        vectors = torch.randn(n, steps + 2, inputs, requires_grad=learned)
        upstream = torch.randn(n, steps + 2, hidden)
    results = []
    for own in with_kernel(deepcopy(layer)), layer:
        first, state = own(vectors[:, :steps])
        assert in_kernel(first) == (own is not layer)
        # Torch goes on from the state, so its gradient must come back through the kernel.
        features = torch.cat([first, own(vectors[:, steps:], state)[0]], dim=1)
        leaves = [*own.parameters(), *[vectors] * learned]
        results.append((features, state, torch.autograd.grad(features, leaves, upstream)))
    torch.testing.assert_close(*results, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize(
    "keys",
    [
        {"num_layers": 2},
        {"bidirectional": True},
        {"bias": False},
        {"batch_first": False},
        {"nonlinearity": "relu"},
        {"dtype": torch.float64},
    ],
    ids=str,
)
def test_any_other_layer_is_left_to_torch(keys):
    layer = nn.RNN(3, 4, **{"batch_first": True} | keys)
    vectors = torch.ones(2, 5, 3, dtype=layer.weight_hh_l0.dtype)
    assert torch.equal(with_kernel(deepcopy(layer))(vectors)[0], layer(vectors)[0])


def test_it_does_nothing_in_a_run_without_the_kernel():
    with allowing_kernel(False):
        layer = with_kernel(nn.GRU(3, 4, batch_first=True))
    assert not in_kernel(layer(torch.ones(2, 5, 3))[0])
