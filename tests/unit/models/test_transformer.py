import numpy as np
import pytest
import torch

from helpers import configured, encode, levels_of, same_weights
from peanobench.methods.fitting import fit
from peanobench.methods.loading import build_trainer
from peanobench.models.positions import _angles, rotations
from peanobench.models.sequence import SequenceNetwork
from peanobench.models.transformer import HEAD_SIZE, Transformer, _rotated
from peanobench.tasks.dyck1 import Dyck1
from peanobench.training.network import seeded_torch
from peanobench.utils import stream
from toy_tasks import AtGround

encodings = pytest.mark.parametrize("positions", ["none", "sinusoidal", "rotary", "alibi"])


def network(positions, space=Dyck1.space, layers=2):
    with seeded_torch(stream()):
        body = Transformer(len(space.symbols) + 1, 32, layers, 4, positions)
        return SequenceNetwork(space, body, 32)


def test_a_layer_is_torchs_own_encoder_layer():
    ours = network("none").layers[0]
    theirs = torch.nn.TransformerEncoderLayer(32, 4, 64, 0.0, batch_first=True, norm_first=True)
    names = {
        "norm1.": "project.0.",
        "self_attn.in_proj_": "project.1.",
        "self_attn.out_proj.": "merge.",
        "norm2.": "perceptron.0.",
        "linear1.": "perceptron.1.",
        "linear2.": "perceptron.3.",
    }
    theirs.load_state_dict(
        {
            its + part: ours.state_dict()[own + part]
            for its, own in names.items()
            for part in ("weight", "bias")
        }
    )
    words = torch.from_numpy(stream().normal(size=(3, 7, 32))).float()
    mask = torch.nn.Transformer.generate_square_subsequent_mask(7)
    torch.testing.assert_close(ours(words, None, None, None)[0], theirs(words, mask))


@encodings
def test_an_output_depends_on_nothing_after_it_and_on_no_other_word(positions):
    module = network(positions, AtGround.space)
    together = module(torch.tensor(encode(["(()(", "(()))((("])).long())
    torch.testing.assert_close(together[0, :4], together[1, :4])
    torch.testing.assert_close(together[0, :5], module(torch.tensor(encode(["(()("])).long())[0])


@encodings
def test_one_layer_tells_the_order_of_earlier_symbols_only_with_an_encoding(positions):
    first, second = network(positions, layers=1)(torch.tensor(encode(["(())", "()()"])).long())
    assert torch.allclose(first, second, atol=1e-6) == (positions == "none")


def test_rotary_attention_sees_distances_and_not_places():
    turns = rotations(torch.arange(40), HEAD_SIZE)
    query, key = torch.from_numpy(stream().normal(size=(2, 1, HEAD_SIZE))).float()
    scores = _rotated(query.repeat(40, 1), turns) @ _rotated(key.repeat(40, 1), turns).T
    torch.testing.assert_close(scores[:10, :10], scores[30:, 30:], atol=1e-4, rtol=0)
    assert abs(scores[5, 0] - scores[5, 1]) > 0.01
    np.testing.assert_allclose(_angles(torch.arange(3), 8)[2], [2, 0.2, 0.02, 0.002], rtol=1e-5)


def test_a_seed_trains_the_same_alone_and_among_others():
    config = configured("method=vrex", "model=transformer", "train.max_steps=5")
    trainer, data = build_trainer(config, Dyck1.space), levels_of(Dyck1(), 2, 50)
    among, alone = (fit(config, trainer, dict.fromkeys(seeds, data)) for seeds in ([0, 1], [1]))
    assert same_weights(among[1].state, alone[1].state)
    assert not same_weights(among[0].state, alone[1].state)
