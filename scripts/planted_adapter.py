"""Can the adapter find a low-rank step that is known to be there?

    python scripts/planted_adapter.py

A random RNN is h_1, and a random change of rank 2 gives each next level. The networks label their
own data. The adapter sees levels 1 to 4.
"""

from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.utils import parameters_to_vector

from peanobench.config.build import build
from peanobench.config.catalogue import Catalogue
from peanobench.data import PAD, Batch, Ints, Space
from peanobench.models.recurrent import Rnn
from peanobench.models.sequence import SequenceNetwork
from peanobench.successors.adapter import Model
from peanobench.training.network import Network, load_weights, seeded_torch, weights_of
from peanobench.utils import stream

SPACE = Space("positions", ("a", "b", "c"), ("0", "1", "2"))
DEPTH, HIDDEN, RANK, SNAPSHOTS = 4, 16, 2, 4
LEVELS = 10, 50
# Strong inputs, a strong readout and no biases make labels that are sure, and vary by word.
GAINS = {"layer.weight_ih_l0": 4, "layer.weight_hh_l0": 1, "readout.weight": 40}


class Recovery(NamedTuple):
    """The error is a share of how far the true weights moved from h_k; agreement, of outputs."""

    weight_error: float
    agreement: float
    agreement_of_h_k: float


def progression(seed: int, last: int, scaling: bool) -> list[Model]:
    """The step adds a fixed matrix; or with `scaling`, one that depends on the weights."""
    rng = stream("planted", seed)
    with seeded_torch(rng):
        module = SequenceNetwork(SPACE, Rnn(len(SPACE.symbols) + 1, HIDDEN), HIDDEN)
    weights = {
        name: array.reshape(len(array), -1) * GAINS.get(name, 0)
        for name, array in weights_of(module).items()
    }
    steps = {}
    for name, matrix in weights.items():
        rows, columns = matrix.shape[0], matrix.shape[0 if scaling else 1]
        steps[name] = rng.normal(size=(rows, RANK)) @ rng.normal(size=(RANK, columns))
        steps[name] *= 0.02 / np.sqrt(rows if scaling else 1)
    networks: list[Model] = []
    shapes = {name: array.shape for name, array in weights_of(module).items()}
    for _ in range(last):
        state = {name: w.reshape(shapes[name]).astype(np.float32) for name, w in weights.items()}
        load_weights(module, state)
        snapshots = [
            {name: w + rng.normal(0, 1e-4, w.shape).astype(w.dtype) for name, w in state.items()}
            for _ in range(SNAPSHOTS)
        ]
        networks.append(Network(deepcopy(module), SPACE, snapshots=snapshots))
        weights = {n: w + (steps[n] @ w if scaling else steps[n]) for n, w in weights.items()}
    return networks


def labelled(network: Model, words: Ints) -> Batch:
    """Scored only where the network is sure, as a fitted one is on its training set."""
    with torch.no_grad():
        sure = network.module(torch.tensor(words)).softmax(-1).amax(-1).numpy() > 0.999
    return Batch(words, np.where(sure, network(words), PAD))


def recover(seed: int, scaling: bool, **changes: Any) -> dict[int, Recovery]:
    """At each of `LEVELS`, with the default successor but for `changes`."""
    keys = Catalogue().defaults(method="successor_adapter").method.arguments["inducer"]
    networks = progression(seed, max(LEVELS), scaling)
    taught, top = networks[:DEPTH], networks[DEPTH - 1]
    words, fresh = stream("words", seed).integers(len(SPACE.symbols), size=(2, 2000, 10))
    data = {level: labelled(each, words) for level, each in enumerate(taught, start=1)}
    successor = build(keys | changes)
    step = successor.fit(SPACE, taught, data, seed).value
    grown = {level: successor.advance(step, top, level - DEPTH) for level in LEVELS}
    return {level: _compare(grown[level], networks[level - 1], top, fresh) for level in LEVELS}


def _compare(grown: Model, true: Model, top: Model, words: Ints) -> Recovery:
    found, wanted, last = (
        parameters_to_vector(each.module.parameters()).detach() for each in (grown, true, top)
    )
    return Recovery(
        float(torch.dist(found, wanted) / torch.dist(last, wanted)),
        *(float((each(words) == true(words)).mean()) for each in (grown, top)),
    )


def main() -> None:
    for scaling in False, True:
        for changes in {"label_share": 0, "adaptive": False}, {"label_share": 0}, {}:
            runs = [recover(seed, scaling, **changes) for seed in range(5)]
            for level in LEVELS:
                error, agreement, before = np.mean([run[level] for run in runs], axis=0)
                print(
                    f"{'scaling' if scaling else 'additive'} step, {changes or 'defaults'}, "
                    f"level {level}: weight error {error:.2%}, "
                    f"outputs agree {agreement:.1%} (h_k: {before:.1%})"
                )


if __name__ == "__main__":
    main()
