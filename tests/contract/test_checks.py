"""The contract check: that it finds what it should, and that every built-in passes it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import configured
from peanobench import PAD, Batch, Space, pad_words
from peanobench.config.catalogue import Catalogue
from peanobench.config.validation import incompatibility
from peanobench.contract import ContractError, check_independence, checked_answers
from peanobench.sweep.checks import MethodCheck, ModelCheck

INSTALLED = Catalogue().components()
SPACE, TARGETS = Space("positions", "ab", "xyz"), np.array([[0, 2, PAD]])
WORDS = pad_words([[0, 1, 1], [1], [0, 0], [1, 0, 1, 1], [0], [1, 1]])
BATCH = Batch(WORDS, np.zeros(len(WORDS), dtype=int))


def passed(check):
    check.prepare()
    check.build()
    return check.call() is None


@pytest.mark.parametrize("name", INSTALLED["model"])
def test_every_model_passes(name):
    task = "dyck1" if "word" in INSTALLED["model"][name].forms else "mazes"
    assert passed(ModelCheck(configured(f"task={task}", "method=erm", f"model={name}")))


@pytest.mark.parametrize("name", INSTALLED["method"])
def test_every_method_passes(name):
    method, cell = INSTALLED["method"][name], ["task=dyck1", "model=rnn"]
    if incompatibility("dyck1", "word", method, INSTALLED["model"]["rnn"]):
        cell = ["task=mazes", "model=message_passing"]
    cell += [f"method={name}", f"depth={max(2, method.min_depth)}"]
    if "steps" in configured(*cell).method.arguments.get("inducer", {}):
        cell.append("method.inducer.steps=2")
    if "max_work" in method.arguments:
        cell.append("method.max_work=5")
    assert passed(MethodCheck(configured(*cell)))


@pytest.mark.parametrize("given_", [[[0, -1, 7]], [[0.0, -1.0, np.nan]], [[False, -1, None]]])
def test_whole_numbers_of_any_type_will_do_and_padding_may_hold_anything(given_):
    assert checked_answers(SPACE, given_, TARGETS)[0, :2].tolist() == [0, -1]


@pytest.mark.parametrize(
    ("given_", "told"),
    [
        ([[0, 0.5, 0]], "the answer 0.5"),
        ([[0, np.inf, 0]], "the answer inf"),
        ([[0, 3, 0]], "the answer 3, and there are 3 labels"),
        ([[0, -2, 0]], "the answer -2"),
        ([["x", "z", "x"]], "such as 'x'"),
        ([[0, 2]], r"the shape \(1, 2\)"),
        ([[0, 2], [1]], "make no array"),
        (None, "gave None"),
    ],
)
def test_anything_else_is_named(given_, told):
    with pytest.raises(ContractError, match=told):
        checked_answers(SPACE, given_, TARGETS)


@given(st.lists(st.lists(st.integers(0, 2), max_size=6), min_size=1, max_size=50))
def test_a_function_of_each_word_alone_always_passes(words):
    batch = Batch(pad_words(words), np.zeros(len(words), dtype=int))
    assert check_independence(lambda x: (x == 1).sum(axis=1) % 3, batch, "it") is None


@pytest.mark.parametrize(
    "answer",
    [lambda x: np.roll(x[:, 0], 1), lambda x: x[:, 0].cumsum(), lambda x: x[:, 0] - x[:, 0].mean()],
)
def test_a_function_of_its_neighbours_is_refused(answer):
    with pytest.raises(ContractError, match="neighbours"):
        check_independence(answer, BATCH, "it")


def test_padding_and_undeclared_chance_are_only_warnings():
    rng = np.random.default_rng(0)
    assert "padding" in check_independence(lambda x: x[:, -1], BATCH, "it")
    assert "random_answers" in check_independence(lambda x: rng.integers(9, size=6), BATCH, "it")
