from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import all_words, heights, is_balanced, texts
from peanobench.errors import BadInput
from peanobench.tasks.dyck1 import Dyck1
from peanobench.tasks.dyck1_paper import Dyck1Paper
from peanobench.utils import stream

tasks = pytest.mark.parametrize("task", [Dyck1(), Dyck1Paper()], ids=["dyck1", "dyck1_paper"])
draws = given(level=st.integers(1, 30), n=st.integers(2, 80), seed=st.integers(0, 1000))


def split(batch):
    """Valid and invalid words, once their labels are found to be true."""
    words = texts(batch.inputs)
    assert batch.targets.tolist() == [is_balanced(word) for word in words]
    return [w for w in words if is_balanced(w)], [w for w in words if not is_balanced(w)]


def valid_half(batch, level, n):
    """The valid words, once they are found to be half of all, and no word too long."""
    valid, invalid = split(batch)
    assert (len(valid), len(invalid)) == (n - n // 2, n // 2)
    assert max(map(len, valid + invalid)) <= max(20, 2 * level + 12)
    return valid


@tasks
@draws
@settings(max_examples=50)
def test_training_words_stay_within_the_level(task, level, n, seed):
    valid = valid_half(task.sample(level, n, stream(seed)), level, n)
    assert "" in valid
    assert max(max(heights(word)) for word in valid) <= level


@tasks
@draws
@settings(max_examples=50)
def test_test_positives_are_at_exactly_the_level(task, level, n, seed):
    valid = valid_half(task.sample_test(level, n, stream(seed)), level, n)
    assert {max(heights(word)) for word in valid} == {level}


@tasks
def test_the_length_control_is_shallow_and_long(task):
    valid, invalid = split(task.sample_long(4, 52, 200, stream(0)))
    assert {max(heights(word)) for word in valid} == {4}
    assert 103 <= min(map(len, valid + invalid)) <= max(map(len, valid + invalid)) <= 116


@tasks
def test_the_reference_accepts_balanced_words_up_to_its_depth(task):
    words = all_words(2, 10)
    expected = [is_balanced(word) and max(heights(word)) <= 3 for word in texts(words)]
    assert task.reference(3)(words).tolist() == expected


@pytest.mark.parametrize("level", [1, 2, 3, 4, 52])
def test_no_shortcut_tells_test_negatives_from_positives(level):
    batch = Dyck1().sample_test(level, 400, stream(level))
    valid, invalid = split(batch)
    for clue in len, lambda w: max(heights(w)), lambda w: w[0], lambda w: w[-1]:
        assert Counter(map(clue, valid)) == Counter(map(clue, invalid))
    level_at_end = [heights(word)[-1] == 0 for word in texts(batch.inputs)]
    assert Counter(zip(batch.kinds, level_at_end, strict=True)) == {
        ("valid", True): 200,
        ("order", True): 100,
        ("count", False): 100,
    }


def test_dyck1_trains_on_every_kind_of_negative():
    kinds = set(Dyck1().sample(3, 100, stream(0)).kinds)
    assert kinds == {"valid", "delete", "insert", "flip", "splice", "order", "count"}


def test_level_1_has_eleven_valid_words():
    valid, _ = split(Dyck1().sample(1, 1000, stream(0)))
    assert set(valid) == {"()" * pairs for pairs in range(11)}


def test_shortcuts_score_well_on_the_papers_recipe():
    batch = Dyck1Paper().sample_test(4, 4000, stream(0))
    words = texts(batch.inputs)
    parity = np.mean([len(word) % 2 == 0 for word in words] == batch.targets)
    counts = np.mean([heights(word)[-1] == 0 for word in words] == batch.targets)
    assert (parity, counts) == pytest.approx((0.75, 0.875), abs=0.02)


@pytest.mark.parametrize("weights", [[], [1, 1], [0, 0, 0, 0], [-1, 1, 1, 1], [np.nan, 1, 1, 1]])
def test_bad_corruption_weights_are_refused(weights):
    with pytest.raises(BadInput, match="four weights"):
        Dyck1Paper(weights)
