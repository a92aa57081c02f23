"""Modules that give their parameters new memory, as `flatten_parameters` does on CUDA."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from helpers import levels_of, same_weights, trained, trainer_for
from peanobench.tasks.dyck1 import Dyck1

BOUND = 0.1


class Prepared(nn.Module):
    def __init__(self, inputs, hidden, prepare):
        super().__init__()
        self.layer, self.prepare = nn.GRU(inputs, hidden, batch_first=True), prepare
        # As a check of its fit does, between two updates.
        with torch.inference_mode():
            prepare(list(self.layer.parameters()))

    def forward(self, vectors):
        with torch.no_grad():
            self.prepare(list(self.layer.parameters()))
        return self.layer(vectors)[0]


def weights_after(prepare):
    trainer = trainer_for(Dyck1.space, Prepared, 4, {"prepare": prepare}, max_steps=55)
    return trained(trainer, 0, levels_of(Dyck1(), 2, n=20)).value


def flatten_as_cudnn_does(parameters):
    flat = parameters_to_vector(parameters)
    for each, part in zip(parameters, flat.split([p.numel() for p in parameters]), strict=True):
        each.set_(part.view_as(each))


def flatten_by_data(parameters):
    vector_to_parameters(parameters_to_vector(parameters), parameters)


@pytest.mark.parametrize("flatten", [flatten_as_cudnn_does, flatten_by_data])
def test_a_layer_that_moves_its_weights_learns_as_one_that_does_not(flatten):
    moved, usual = weights_after(flatten), weights_after(lambda _: None)
    for name in usual:
        np.testing.assert_allclose(moved[name], usual[name], atol=1e-5)


def test_new_values_in_new_memory_count_as_they_do_in_place():
    def clamp_a_copy(parameters):
        parameters[0].data = parameters[0].clamp(-BOUND, BOUND)

    in_place = weights_after(lambda parameters: parameters[0].clamp_(-BOUND, BOUND))
    assert same_weights(weights_after(clamp_a_copy), in_place)
