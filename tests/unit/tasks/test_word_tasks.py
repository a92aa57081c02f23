import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import all_words
from peanobench.data import wrong_examples
from peanobench.errors import BadInput
from peanobench.tasks.anbn import Anbn
from peanobench.tasks.counting import Counting
from peanobench.tasks.dyck2 import Dyck2
from peanobench.utils import stream

draws = {"level": st.integers(1, 9), "n": st.integers(2, 60), "seed": st.integers(0, 1000)}


def as_words(task, inputs):
    return ["".join(task.space.symbols[symbol] for symbol in row if symbol >= 0) for row in inputs]


def anbn_level(word):
    """The lowest level at which `word` is valid, or None."""
    return (
        len(word) // 2 if re.fullmatch("a+b+", word) and 2 * word.count("a") == len(word) else None
    )


def dyck2_level(word):
    depths = np.cumsum([0] + [1 if symbol in "([" else -1 for symbol in word])
    while "()" in word or "[]" in word:
        word = word.replace("()", "").replace("[]", "")
    return None if word else depths.max()


languages = pytest.mark.parametrize(
    ("task", "level_of"), [(Anbn(), anbn_level), (Dyck2(), dyck2_level)], ids=["anbn", "dyck2"]
)


@languages
@given(**draws)
@settings(max_examples=40)
def test_positives_are_of_the_level_and_negatives_of_none(task, level_of, level, n, seed):
    for sample, lowest in (task.sample, 0), (task.sample_test, level):
        batch = sample(level, n, stream(seed))
        levels = [level_of(word) for word in as_words(task, batch.inputs)]
        assert batch.targets.tolist() == [each is not None for each in levels]
        assert (len(batch), levels.count(None)) == (n, n // 2)
        assert all(lowest <= each <= level for each in levels if each is not None)


@languages
def test_the_reference_accepts_the_words_up_to_its_level(task, level_of):
    words = all_words(len(task.space.symbols), 6)
    levels = map(level_of, as_words(task, words))
    assert task.reference(2)(words).tolist() == [each in (0, 1, 2) for each in levels]


def test_neither_length_nor_depth_gives_away_a_test_negative():
    assert set(map(len, as_words(Anbn(), Anbn().sample_test(7, 100, stream(0)).inputs))) == {14}
    batch = Dyck2().sample_test(7, 100, stream(0))
    for word, kind in zip(as_words(Dyck2(), batch.inputs), batch.kinds, strict=True):
        assert dyck2_level(word.replace("[", "(").replace("]", ")")) == 7
        counts = Counter(word)
        assert (counts["("] == counts[")"]) == (kind != "mismatch")


def test_dyck2_has_no_reference_where_it_would_be_too_large():
    assert (len(Dyck2().reference(12)), Dyck2().reference(13)) == (2**13 - 1, None)


@given(
    st.booleans(), st.integers(0, 9), st.none() | st.integers(2, 12), st.fixed_dictionaries(draws)
)
@settings(max_examples=60)
def test_counting_labels_every_prefix_with_its_count(distractors, max_start, modulus, draw):
    task, (level, n, seed) = Counting(distractors, max_start, modulus), map(draw.get, draws)
    for sample in task.sample, task.sample_test:
        batch = sample(level, n, stream(seed))
        totals = []
        for word, targets in zip(as_words(task, batch.inputs), batch.targets, strict=True):
            assert re.fullmatch(
                (r"\d" if max_start else "") + ("[ab]*" if distractors else "a*"), word
            )
            counts = np.cumsum([0] + [int({"a": 1, "b": 0}.get(each, each)) for each in word])
            assert targets[targets >= 0].tolist() == (counts % (modulus or 99)).tolist()
            totals.append(counts[-1])
        assert max(totals) <= max_start + level
        assert not wrong_examples(task.reference(level)(batch.inputs), batch.targets).any()
    assert set(totals) == {max_start + level}


def test_countings_length_control_is_long_and_low():
    words = as_words(Counting(), Counting().sample_long(4, 52, 50, stream(0)).inputs)
    assert {word.count("a") for word in words} == {4}
    assert min(map(len, words)) >= 52
    assert Counting(distractors=False).sample_long(4, 52, 50, stream(0)) is None


def test_a_modulus_under_two_is_refused():
    with pytest.raises(BadInput, match="modulus"):
        Counting(modulus=1)
