"""The number of slots, autoregressive decoding, and the transformer as an encoder."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from helpers import risk_on, trainer_for
from peanobench import PAD, Batch, Space, pad_words, pseudo_labels
from peanobench.data import word_lengths
from peanobench.models import Recurrent
from peanobench.models.accumulator import Accumulator
from peanobench.models.delta_net import DeltaNet
from peanobench.models.linear_rnn import LinearRnn
from peanobench.models.recurrent import Lstm
from peanobench.models.stack_rnn import StackRnn
from peanobench.models.transformer import Transformer
from peanobench.slots import Slots, Slotted, answers, bare_words
from peanobench.training import Network, seeded_torch
from peanobench.training.checks import looks_ahead
from peanobench.utils import stream
from toy_tasks import Twice

TWICE = Slotted(Twice(), Slots(2, 0), "autoregressive")
SPACE = TWICE.space


def examples(pairs):
    words, written = zip(*pairs, strict=True)
    return Batch(pad_words([[0] * n for n in words]), pad_words([[0] * n for n in written]))


def test_the_rule_for_slots_by_hand():
    def rule(answer_of):
        return Slots.fitting([examples([(n, answer_of(n))]) for n in range(1, 21)])

    assert rule(lambda n: n) == rule(lambda n: n // 2) == (Slots(1, 0), False)
    assert rule(lambda n: n + 1) == (Slots(1, 8), False)
    assert rule(lambda n: 2 * n) == (Slots(2, 0), True)
    assert rule(lambda n: 12) == (Slots(1, 16), True)


@given(st.lists(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 40)), min_size=1), min_size=1))
def test_one_rule_has_room_for_every_set(sets):
    slots, _ = Slots.fitting(map(examples, sets))
    assert all(slots.count(np.array(n)) > answer for pairs in sets for n, answer in pairs)


def test_the_encoding_by_hand():
    assert SPACE.symbols == ("a", "b", "<blank>", "<a>", "<b>")
    assert (SPACE.decoding, Slotted(Twice()).space.decoding) == ("autoregressive", "slots")
    assert Space("positions", "ab", "ab").decoding is Twice.space.decoding is None
    batch = TWICE.for_training(Batch(pad_words([[1, 0], [0]]), pad_words([[1, 0, 1], []])))
    assert batch.inputs.tolist() == [[1, 0, 2, 4, 3, 4], [0, 2, -1, -1, -1, -1]]
    assert batch.targets.tolist() == [[-1, -1, -1, 2, 1, 2, 0], [-1, -1, 0, -1, -1, -1, -1]]


def solver(inputs):
    """Writes the word twice, and knows its place only by counting what it has written."""
    outputs = np.zeros((len(inputs), inputs.shape[1] + 1), int)
    for row, output in zip(inputs.tolist(), outputs, strict=True):
        word = row[: row.index(2)]
        assert row.count(2) == 1
        wanted = [each + 1 for each in word + word] + [0]
        assert [each - 2 for each in row[len(word) + 1 :]] == wanted[: len(row) - len(word) - 1]
        output[-1] = wanted[len(row) - len(word) - 1]
    return outputs


def test_decoding_feeds_back_the_models_own_answers():
    test = Batch.join(TWICE.sample_test(level, 9, stream()) for level in (1, 3, 6))
    assert risk_on(lambda inputs: answers(SPACE, solver, inputs), test) == 0
    labelled, taught = pseudo_labels(SPACE, solver, test.inputs), TWICE.sample(6, 9, stream())
    assert np.array_equal(labelled.inputs[-9:], taught.inputs)
    assert np.array_equal(labelled.targets[-9:], taught.targets)


def test_what_follows_an_early_end_does_not_depend_on_the_neighbours():
    def ends_at_once_on_a(inputs):
        return np.repeat(inputs[:, :1], inputs.shape[1] + 1, axis=1)

    inputs = np.array([[0, 2, 2, 2], [1, 2, 2, 2]])
    alone, together = (answers(SPACE, ends_at_once_on_a, each) for each in (inputs[:1], inputs))
    assert together.tolist() == [[-1, -1, 0, -1, -1], [-1, -1, 1, 1, 1]]
    assert alone.tolist() == [[-1, -1, 0, -1, -1]]


def test_a_model_that_copies_the_next_input_gains_nothing_by_it():
    def peeking(inputs):
        return np.pad(np.maximum(inputs - 2, 0), [(0, 0), (0, 1)])

    taught = TWICE.sample(3, 20, stream())
    assert risk_on(peeking, taught) == 0
    assert risk_on(lambda inputs: answers(SPACE, peeking, inputs), taught) == 1


def transformer(positions, causal):
    return Transformer, {"layers": 2, "heads": 2, "positions": positions, "causal": causal}


@pytest.mark.parametrize(
    ("model", "keys"),
    [
        (Lstm, {}),
        transformer("none", True),
        transformer("rotary", True),
        transformer("sinusoidal", False),
        transformer("rotary", False),
        transformer("randomised", True),
        transformer("randomised", False),
        transformer("alibi", True),
        transformer("alibi", False),
        (Accumulator, {}),
        (LinearRnn, {"negative_eigenvalues": True}),
        (DeltaNet, {"negative_eigenvalues": True}),
        (StackRnn, {"cell_size": 2, "stay": True, "sigmoid": False, "argmax": False}),
    ],
)
def test_a_cache_changes_no_output(model, keys):
    trainer = trainer_for(SPACE, model, keys=keys)
    with seeded_torch(stream()):
        network = Network(trainer.build(compiled=False), SPACE)
    inputs = TWICE.sample(4, 6, stream()).inputs
    whole, cache = network.logits(inputs), None
    for first, last in zip([0, *range(5, 13)], range(5, 14), strict=True):
        logits, cache = network.module.read_on(torch.tensor(inputs[:, first:last]), cache)
        np.testing.assert_allclose(logits.detach(), whole[:, last], atol=1e-5)
    assert network.decoder() is not None
    uncached = answers(SPACE, lambda each: network(each), inputs)
    assert np.array_equal(answers(SPACE, network, inputs), uncached)
    assert not looks_ahead(trainer)


def test_a_subclass_that_changes_the_computation_does_not_use_its_parents_cache():
    class Doubled(Lstm):
        def logits(self, vectors, head):
            return super().logits(2 * vectors, head)

    assert Network(trainer_for(SPACE, Doubled).build(), SPACE).decoder() is None


def test_a_model_that_looks_ahead_is_found_out():
    def both_ways(inputs, hidden):
        return Recurrent(torch.nn.GRU(inputs, hidden // 2, batch_first=True, bidirectional=True))

    assert looks_ahead(trainer_for(SPACE, both_ways))


def test_an_encoder_sees_later_symbols_and_no_padding():
    space, (model, keys) = Space("positions", "ab", "01"), transformer("rotary", False)
    network = Network(trainer_for(space, model, keys=keys).build(), space)
    first, second, padded = network.logits(pad_words([[0, 0, 0, 0], [0, 0, 0, 1], [0, 1]]))
    assert not np.allclose(first[1], second[1], atol=1e-5)
    np.testing.assert_allclose(padded[:3], network.logits(np.array([[0, 1]]))[0], atol=1e-5)


def test_pseudo_labels_score_an_answer_up_to_its_end():
    task = Slotted(Twice(), Slots(2, 0))
    test = task.sample_test(2, 3, stream())
    outputs = np.tile([1, 1, 1, 2, 0, 2, 0, 1], (3, 1))
    labelled = pseudo_labels(task.space, lambda _: outputs, test.inputs)
    assert labelled.targets[0].tolist() == [PAD, PAD, PAD, 2, 0, PAD, PAD, PAD]
    assert word_lengths(bare_words(task.space, labelled.inputs)).tolist() == [2, 2, 2]
