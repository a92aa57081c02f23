"""Sequence to sequence, and the other tasks with room at the top."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from helpers import configured, risk_on, text
from peanobench import Batch, Space, Task, pad_words
from peanobench.slots import Slots, Slotted, written
from peanobench.successors.edit_rule.successor import EditRuleSuccessor
from peanobench.sweep.job import train_and_score
from peanobench.tasks.addition import Addition
from peanobench.tasks.binary import Binary
from peanobench.tasks.decoy import Decoy
from peanobench.tasks.reverse import Reverse
from peanobench.utils import stream
from toy_tasks import Reverse as TwelveSlots

draws = {"level": st.integers(1, 30), "seed": st.integers(0, 1000)}


def encoded(words, answers):
    class Fixed(Task):
        space = Space("seq2seq", "ab", "xy")

        def sample(self, level, n, rng):
            return Batch(pad_words(words), pad_words(answers))

    return Slotted(Fixed()).sample(1, len(words), stream())


def test_the_encoding_by_hand():
    batch = encoded([[0, 1], [1]], [[1], []])
    assert batch.inputs.tolist() == [[0, 1, 2, 2, 2], [1, 2, 2, -1, -1]]
    assert batch.targets.tolist() == [[-1, -1, -1, 2, 0, -1], [-1, -1, 0, -1, -1, -1]]


bits = st.lists(st.integers(0, 1), max_size=12)


@given(st.lists(st.tuples(bits, bits), min_size=1, max_size=5))
def test_an_input_tells_nothing_of_its_answer_and_the_answer_can_be_read_back(pairs):
    words, answers = zip(*pairs, strict=True)
    batch = encoded(words, answers)
    (spare,) = {
        (row == 2).sum() - len(word) - 1 for row, word in zip(batch.inputs, words, strict=True)
    }
    assert spare in (0, 8, 16)
    for word, answer, targets in zip(words, answers, batch.targets, strict=True):
        assert written(targets, len(word), Slots(1, spare)) == answer
    cut = [answer[: len(word)] for word, answer in pairs]
    assert np.array_equal(encoded(words, cut).inputs, encoded(words, [[]] * len(words)).inputs)


def test_an_answer_that_runs_on_is_wrong():
    batch = Slotted(Reverse()).sample(3, 20, stream())
    assert risk_on(lambda _: batch.targets, batch) == 0
    assert risk_on(lambda _: np.where(batch.targets == 0, 1, batch.targets), batch) == 1


def test_a_task_that_pads_its_answers_to_a_fixed_width_still_runs():
    batch = Slotted(TwelveSlots()).sample(2, 5, stream())
    assert ((batch.targets >= 0).sum(axis=1) == 4).all()


@given(base=st.integers(2, 10), **draws)
def test_addition_and_reverse_against_python(base, level, seed):
    batch = (task := Addition(base)).sample(level, 5, stream(seed))
    for word, answer in zip(
        text(task.space.symbols, batch.inputs), text("0123456789", batch.targets), strict=True
    ):
        assert answer == np.base_repr(sum(int(each, base) for each in word.split("+")), base)
        assert len(word) == 2 * level + 1
    batch = Reverse().sample(level, 5, stream(seed))
    assert [word[::-1] for word in text("abcd", batch.inputs)] == text("abcd", batch.targets)


def test_the_reference_of_addition_reaches_its_last_level():
    task, level = Addition(10), Addition.last_level
    words = np.array(
        [[9] * level + [10] + [0] * (level - 1) + [1], [0] * level + [10] + [0] * level]
    )
    assert text("0123456789", task.reference(level)(words)) == ["1" + "0" * level, "0"]


@given(**draws)
def test_binary_and_decoy_against_python(level, seed):
    batch = Binary().sample_test(level, 5, stream(seed))
    for word, targets in zip(text("01_", batch.inputs), batch.targets, strict=True):
        values = [int("0" + word[:end].replace("_", ""), 2) for end in range(len(word) + 1)]
        assert (targets[targets >= 0].tolist(), values[-1] // 2) == (values, level)
    batch = Decoy().sample(level, 5, stream(seed))
    assert batch.targets.tolist() == [
        w.index("a") < w.index("b") for w in text("abxy.", batch.inputs)
    ]


def test_binary_defeats_the_edit_rule_even_from_the_true_automata():
    models = [Binary().reference(level) for level in range(1, 5)]
    outcome = (successor := EditRuleSuccessor()).fit(Binary.space, models, {}, seed=0)
    assert outcome.report["verdict"] == "refuted"
    grown = successor.advance(outcome.value, models[-1], 4)
    assert risk_on(grown, Binary().sample_test(8, 50, stream())) == 1


def test_the_decoy_suits_invariance_better_than_induction():
    def dgr(method):
        config = configured("task=decoy", f"method={method}", "task.examples=500", "horizon=14")
        ((record, _),) = train_and_score(config, [0])
        return record["dgr"]

    assert dgr("erm") < 0.05
    assert dgr("successor_edit_rule") > 0.15
