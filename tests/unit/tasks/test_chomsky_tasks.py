"""The tasks of the Chomsky hierarchy, against solvers that are neither samplers nor references."""

import re
from collections import Counter
from functools import reduce
from itertools import groupby

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import configured, task_of, text
from peanobench.sweep.job import train_and_score
from peanobench.sweep.plan import plan_of
from peanobench.utils import stream


def low_first(bits):
    return sum(int(bit) << place for place, bit in enumerate(bits))


def is_sum_or_product(word, answer):
    left, sign, right = re.split(r"([+*])", word)
    left, right = low_first(left), low_first(right)
    result = left + right if sign == "+" else left * right
    return min(left, right) > 0 and answer.endswith("1") and low_first(answer) == result


def is_root(word, answer):
    root, number = int(answer, 2), int(word, 2)
    return 0 < root**2 <= number < (root + 1) ** 2 and len(answer) == -(-len(word) // 2)


def is_stack(word, answer):
    stack, actions = re.fullmatch("([01]+)([pab]+)", word).groups()
    act = {"p": lambda top: top[1:], "a": "0".__add__, "b": "1".__add__}
    return reduce(lambda top, action: act[action](top), actions, stack[::-1]) == answer


def is_expression(word):
    """By the grammar, from the inside out."""
    word = re.sub(r"\d", "d", word)
    while (shorter := re.sub(r"\(-?[dE]\)|\(-?[dE][-+*]-?[dE]\)", "E", word)) != word:
        word = shorter
    return word in ("d", "-d", "E")


def is_solution(word, answer):
    left, right = word.replace("x", answer).split("=")
    return word.count("x") == 1 and is_expression(left) and eval(left) % 5 == int(right)


def is_duplicate(word, answer):
    return word.count("_") == 1 and re.fullmatch(r"([01]+)\1#?", word.replace("_", answer))


IS_RIGHT = {
    "even_pairs": lambda word, answer: (len(list(groupby(word))) - 1) % 2 == int(answer),
    "parity": lambda word, answer: word.count("1") % 2 == int(answer),
    "cycle_navigation": lambda word, answer: (word.count("+") - word.count("-")) % 5 == int(answer),
    "modular_arithmetic": lambda word, answer: (
        re.fullmatch(r"\d([-+*]\d)*", word) and eval(word) % 5 == int(answer)
    ),
    "stack_manipulation": is_stack,
    "reverse_bits": lambda word, answer: word[::-1] == answer,
    "bracket_arithmetic": lambda word, answer: (
        is_expression(word) and eval(word) % 5 == int(answer)
    ),
    "solve_equation": is_solution,
    "duplicate": lambda word, answer: answer == 2 * word,
    "missing_duplicate": is_duplicate,
    "odds_first": lambda word, answer: (
        list(answer) == [word[at] for at in sorted(range(len(word)), key=lambda at: at % 2 == 0)]
    ),
    "binary_addition": is_sum_or_product,
    "binary_multiplication": is_sum_or_product,
    "square_root": is_root,
    "bucket_sort": lambda word, answer: list(answer) == sorted(word),
}
SHORTEST = {"stack_manipulation": 2, "missing_duplicate": 2, "solve_equation": 3}
SHORTEST |= {"binary_addition": 3, "binary_multiplication": 3}


def words_of(task, level, n):
    return text(task.space.symbols, task.sample(level, n, stream()).inputs)


@pytest.mark.parametrize("name", IS_RIGHT)
@settings(max_examples=8)
@given(level=st.sampled_from([1, 2, 50]), seed=st.integers(0, 1000))
def test_the_sampler_and_the_reference_are_right_up_to_length_500(name, level, seed):
    task = task_of(name)
    batch = task.sample(level, 15, stream(seed))
    answers = text(task.space.labels, batch.targets)
    assert all(map(IS_RIGHT[name], text(task.space.symbols, batch.inputs), answers))
    assert text(task.space.labels, task.reference(level)(batch.inputs)) == answers


@pytest.mark.parametrize("name", IS_RIGHT)
def test_a_level_is_ten_lengths_or_as_many_as_the_stride(name):
    def lengths(level, *overrides):
        return sorted(set(map(len, words_of(task_of(name, *overrides), level, 200))))

    step, shortest = 2 if name == "modular_arithmetic" else 1, SHORTEST.get(name, 1)
    assert lengths(1) == list(range(shortest, 11, step))
    assert lengths(50) == list(range(491, 501, step))
    assert [lengths(level, "task.stride=1") for level in (1, 7)] == [[shortest], [7]]


def shares(values):
    return {value: count / len(values) for value, count in Counter(values).items()}


def test_lengths_splits_and_numbers_are_uniform():
    def uniform(values):
        return pytest.approx(dict.fromkeys(values, 1 / len(values)), abs=0.03)

    def words(name, length):
        return words_of(task_of(name, "task.stride=1"), length, 4000)

    assert shares([len(each) for each in words_of(task_of("parity"), 2, 4000)]) == uniform(
        range(11, 21)
    )
    assert shares([each.index("+") for each in words("binary_addition", 6)]) == uniform(
        [1, 2, 3, 4]
    )
    assert shares(words("square_root", 2)) == uniform(["01", "10", "11"])
    stacks = [len(each.rstrip("pab")) for each in words("stack_manipulation", 5)]
    assert shares(stacks) == uniform([1, 2, 3, 4])
    shapes = [
        re.sub(r"(?<=[d)])[-+*]", "o", re.sub(r"\d", "d", each))
        for each in words("bracket_arithmetic", 7)
    ]
    assert shares(shapes) == uniform(["(do(d))", "(-do-d)", "((d)od)"])
    # The two places after the last digit go round to the first.
    places = [each.index("x") for each in words("solve_equation", 7)]
    assert shares(places) == pytest.approx({1: 3 / 5, 3: 2 / 5}, abs=0.03)


def test_the_experiment_has_all_fifteen_under_the_papers_protocol():
    configs = [
        each.config
        for each in plan_of(
            "chomsky", "task.examples=20", "task.test_examples=5", "method=chance", "model=lstm"
        )
    ]
    assert {each.task.name for each in configs} == set(IS_RIGHT)
    levels = [1, 2, 3, 4, 5, 6, 8, 11, 14, 18, 23, 30, 39, 50]
    assert all((each.depth, each.tested_levels) == (4, levels) for each in configs)
    groups = Counter(each.task.group for each in configs)
    assert groups == {"regular": 4, "context_free": 4, "context_sensitive": 7}


def test_an_lstm_carries_parity_to_length_500():
    config = configured("task=parity", "method=erm", "task.examples=1000", "task.test_examples=50")
    assert max(record["token_accuracy"] for record, _ in train_and_score(config, [0, 1, 2])) == 1
