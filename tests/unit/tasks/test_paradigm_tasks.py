"""The tasks for forgetting, transfer, time and a changing rule: their rules, and what they show."""

from collections import Counter, defaultdict
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import configured, heights, is_balanced, task_of
from peanobench.sweep.job import train_and_score
from peanobench.utils import stream


def prefixes(word):
    return [word[:end] for end in range(len(word) + 1)]


def turned(word, times):
    for _ in range(times):
        word = word[1:] + word[0]
    return word


ANSWERS = {
    "switchboard": lambda word, m: [(word[1], word[-1], word[2], word[-2])["ABCD".index(word[0])]],
    "long_parity": lambda word, m: [word.count("1") % 2],
    "seasons": lambda word, m: [(int(word[0]) + m) % 2],
    "drift": lambda word, m: [each.count("a") + m for each in prefixes(word)],
    "modulo": lambda word, m: [each.count("a") % (m + 1) for each in prefixes(word)],
    "bounded_depth": lambda word, m: [int(is_balanced(word) and max(heights(word)) <= m)],
    "echo": lambda word, m: [each[-1 - m] if len(each) > m else "_" for each in prefixes(word)],
    "rotate": turned,
    "repeat": lambda word, m: "".join([word] * m),
}
CHANGING_RULES = "modulo", "bounded_depth", "echo", "rotate", "repeat"


def examples(task, level, n, seed=0, split="sample"):
    """Pairs of a word and its labels, as text."""
    batch, space = getattr(task, split)(level, n, stream(seed, level)), task.space
    return [
        (
            "".join(space.symbols[each] for each in word if each >= 0),
            tuple(
                space.labels[each] if space.labels else str(each) for each in answer if each >= 0
            ),
        )
        for word, answer in zip(
            batch.inputs.tolist(), batch.targets.reshape(n, -1).tolist(), strict=True
        )
    ]


@pytest.mark.parametrize("name", ANSWERS)
@settings(max_examples=10)
@given(st.integers(1, 20), st.integers(0, 1000), st.sampled_from(["sample", "sample_test"]))
def test_the_answers_follow_the_rule_of_their_level(name, level, seed, split):
    for word, answer in examples(task_of(name), level, 30, seed, split):
        assert answer == tuple(map(str, ANSWERS[name](word, level)))


def test_switchboard_teaches_one_tag_at_a_time_and_tests_on_new_words():
    task = task_of("switchboard")
    words = {level: [word for word, _ in examples(task, level, 300)] for level in range(1, 7)}
    tags = ["".join(sorted({word[0] for word in each})) for each in words.values()]
    assert tags == ["A", "B", "C", "D", "ABCD", "ABCD"]
    assert {len(word) - 1 for word in words[3]} == set(range(4, 10))
    assert {len(word) - 1 for word, _ in examples(task, 5, 50, split="sample_test")} == {11}


def test_long_parity_has_one_length_a_level():
    lengths = [{len(word) for word, _ in examples(task_of("long_parity"), m, 9)} for m in (1, 2, 4)]
    assert lengths == [{2}, {10}, {26}]


@pytest.mark.parametrize(
    ("period", "flips"), [(2, "1010101010"), (6, "0011100011"), (5, "0011000110")]
)
def test_seasons_flips_in_the_second_half_of_each_period(period, flips):
    task = task_of("seasons", f"task.period={period}")
    for level, flip in enumerate(flips, start=1):
        assert {int(word[0]) ^ int(answer) for word, (answer,) in examples(task, level, 9)} == {
            int(flip)
        }
        batch = task.sample(level, 20, stream())
        assert (task.reference(level)(batch.inputs) == batch.targets).all()


@pytest.mark.parametrize("name", CHANGING_RULES)
def test_no_fixed_answer_serves_a_changing_rule(name):
    levels = [examples(task_of(name), level, 2000) for level in range(1, 5)]
    votes = defaultdict(Counter)
    for word, answer in (each for level in levels for each in level):
        votes[word][answer] += 1
    best = {word: each.most_common(1)[0][0] for word, each in votes.items()}
    assert max(fmean(best[word] != answer for word, answer in level) for level in levels) >= 0.2


@pytest.mark.parametrize("name", [*CHANGING_RULES, "drift", "seasons"])
def test_the_words_of_a_level_also_occur_at_the_next(name):
    """Short ones do in a sample. A long one is too rare, so there it is its length that must."""
    task = task_of(name)
    for level in 1, 2:
        words, later = (
            {word for word, _ in examples(task, m, n)} for m, n in [(level, 300), (level + 1, 8000)]
        )
        assert {word for word in words if len(word) <= 4} <= later
        assert set(map(len, words)) <= set(map(len, later))


def mean_dgr(task, method, *overrides):
    sizes = "task.examples=1000", "task.test_examples=100", "horizon=12", "train.max_steps=3000"
    config = configured(f"task={task}", f"method={method}", *sizes, *overrides)
    return fmean(record["dgr"] for record, _ in train_and_score(config, [0, 1, 2]))


@pytest.mark.parametrize(
    ("task", "better", "worse"),
    [
        ("switchboard", "replay", "finetune"),
        ("seasons", "prospective", "erm"),
        ("modulo", "successor_edit_rule", "erm"),
        ("bounded_depth", "successor_edit_rule", "erm"),
    ],
)
def test_a_task_tells_its_paradigm_apart(task, better, worse):
    assert mean_dgr(task, better) + 0.15 < mean_dgr(task, worse)


def test_long_parity_is_learned_only_by_way_of_the_levels_below():
    assert mean_dgr("long_parity", "finetune") + 0.15 < mean_dgr(
        "long_parity", "erm", "sizes.source=0"
    )
