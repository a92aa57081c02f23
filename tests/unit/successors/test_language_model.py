import string
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from helpers import anbn, dyck, machine, modulo, space_of
from peanobench.automata.algorithms import equivalent
from peanobench.io.archive import pack, unpack
from peanobench.method import OutOfReach
from peanobench.successors.language_model import (
    NAMES,
    WRITERS,
    Dropout,
    Generation,
    LanguageModelSuccessor,
    Notation,
    align,
    shuffled,
)

TOKENS = [*string.ascii_letters, "#", "=", "<sep>", "<eos>", "(", ")", "0", "1", "<ns>"]
NOTATION = Notation(symbols=2, labels=2, new_states=1)


def spell(tokens):
    return " ".join(TOKENS[token] for token in tokens)


def successor(steps):
    return LanguageModelSuccessor("gru", 64, 0.1, steps, 32, 0.01, 0.01)


class Scripted:
    """Stands in for the network, and notes what it was shown."""

    def __init__(self, write):
        self.write, self.shown = write, []

    def eval(self):
        return self

    def continue_text(self, text, most):
        self.shown.append(spell(text))
        addition = self.write(spell(text).split())
        return None if addition is None else [TOKENS.index(token) for token in addition.split()]

    def generation(self):
        return Generation(self, NOTATION, list(range(52)), longest=16)


def test_the_text_is_in_the_papers_notation():
    assert spell(NOTATION.write(dyck(2))) == "a # a ( b # b ) a # b ( c # c ) b"
    assert spell(NOTATION.write_step(dyck(2), dyck(3))) == "# c ( <ns> # <ns> ) c"


def at_most(level):
    return machine(0, lambda n, symbol: n + 1 if n < level and symbol else None, lambda n: n > 0)


@pytest.mark.parametrize("family", [dyck, anbn, modulo, at_most])
def test_other_languages_can_be_written_and_read_back(family):
    notation = Notation(symbols=2, labels=2, new_states=2)
    old = family(3)
    step = notation.write_step(old, align(old, family(4)))
    names = dict(zip(notation.new_tokens, (50, 51), strict=True))
    assert equivalent(notation.read(notation.write(old)), old)
    text = notation.write(old) + [names.get(token, token) for token in step]
    assert equivalent(notation.read(text), family(4))


def test_the_model_is_fed_its_own_output_mistakes_included():
    writer = Scripted(lambda text: "# a ) <ns>")
    writer.generation()(dyck(1), 2)
    assert writer.shown == ["a # a ( b # b ) a", "a # a ( b # b ) a # a ) c"]


def test_a_perfect_writer_gets_to_level_52_and_no_further():
    generation = Scripted(lambda text: f"# {text[-3]} ( <ns> # <ns> ) {text[-3]}").generation()
    with pytest.raises(OutOfReach, match="52 state names") as limit:
        generation(dyck(4), 49)
    assert limit.value.times == 48
    assert equivalent(limit.value.best, dyck(52))


@pytest.mark.parametrize("addition", [None, "# b (", "# b ( Z", "( b # a", "# b = a", "# # # #"])
def test_malformed_text_ends_the_run_at_the_last_good_level(addition):
    with pytest.raises(OutOfReach, match="malformed") as limit:
        Scripted(lambda text: addition).generation()(dyck(1), 3)
    assert limit.value.times == 0


def test_a_pointer_runs_on_shuffled_rules_to_the_limit_of_its_names_whichever_symbol_opens():
    def family(level):
        automaton = dyck(level)
        automaton.transitions[:] = np.roll(automaton.transitions, 1, axis=1)
        return automaton

    space = space_of(dyck(1))
    models = [family(level) for level in range(1, 5)]
    pointing = replace(successor(300), cell="rnn", pointer="names", shuffle_rules=True)
    outcome = pointing.fit(space, models, {}, seed=0)
    assert (outcome.failed_stage, outcome.report["last_level"]) == (None, 52)
    stored = unpack(pack(outcome.value))
    assert equivalent(pointing.advance(stored, family(4), 48), family(52))


def test_an_untrained_model_fails_and_is_repeatable():
    models = [dyck(level) for level in range(1, 5)]
    first, second = (successor(2).fit(space_of(models[0]), models, {}, seed=0) for _ in range(2))
    assert (first.failed_stage, first.report["training_steps_right"]) == ("successor", 0)
    assert pack(first.value) == pack(second.value)


def test_the_last_name_goes_to_whichever_new_state_is_written():
    notation = Notation(symbols=2, labels=2, new_states=2)
    writer = Scripted(None)
    writer.continue_text = lambda text, most: [52, text[-3], 56, notation.new_tokens[1]]
    generation = Generation(writer, notation, list(range(52)), longest=16)
    assert generation._extended(notation.write(dyck(50)))[-1] == 51


@given(st.sampled_from([dyck, anbn, modulo, at_most]), st.integers(0, 1000))
def test_shuffled_rules_are_of_the_same_automaton_though_one_has_replaced_another(family, seed):
    notation, old = Notation(symbols=2, labels=2, new_states=2), family(3)
    names = dict(zip(notation.new_tokens, (50, 51), strict=True))
    step = notation.write_step(old, align(old, family(4)))
    text = notation.write(old) + [names.get(token, token) for token in step]
    assert equivalent(notation.read(shuffled(text, np.random.default_rng(seed))), family(4))


def test_a_successor_that_learned_from_shuffled_rules_is_tested_on_them():
    def deepest(text):
        (name,) = set(text[2::4]) - {text[at - 1] for at, each in enumerate(text) if each == "("}
        return f"# {name} ( <ns> # <ns> ) {name}"

    writer = Scripted(deepest)
    generation = Generation(writer, NOTATION, list(range(52)), 16, shuffle_rules=True)
    assert equivalent(generation(dyck(4), 20), dyck(24))
    assert len({text.split()[-4:].count(deepest(text.split())[2]) for text in writer.shown}) == 2


@pytest.mark.parametrize("pointer", ["places", "names"])
def test_a_pointer_writes_only_names_that_it_was_shown_and_cannot_see_its_answer(pointer):
    torch.manual_seed(0)
    writer = WRITERS[pointer](NOTATION.size, "lstm", 8, dropout=0)
    text = "a # a ( c # c ) a <sep> # z ( <ns> # <ns> ) c"
    tokens = torch.tensor([[TOKENS.index(each) for each in text.split()]])
    at_once = writer(tokens)[0][0, 9:]
    assert all(spell((row[:NAMES] > -100).nonzero()) == "a c" for row in at_once)
    carry = None
    for expected, unread in zip(at_once, tokens.split([10] + [1] * 8, dim=1), strict=True):
        logits, carry = writer(unread, carry)
        torch.testing.assert_close(logits[0, -1], expected)


@pytest.mark.parametrize("rate", [0, 0.1, 0.99])
def test_dropout_drops_at_its_rate_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    dropout, ones = Dropout(rate), torch.ones(999, 501)
    first, second = dropout(ones), dropout(ones)
    assert (first == 0).float().mean() == pytest.approx(rate, abs=0.002)
    assert first.mean() == pytest.approx(1, abs=0.05)
    assert torch.equal(first, second) == (rate == 0)
    assert torch.equal(dropout.eval()(ones), ones)


@pytest.mark.parametrize("pointer", WRITERS)
def test_training_scores_the_logits_that_decoding_uses(pointer):
    writer = WRITERS[pointer](NOTATION.size, "gru", 8, dropout=0)
    tokens, places = torch.randint(NOTATION.size, (3, 9)), torch.tensor([4, 8, 20])
    expected = writer(tokens)[0][[0, 0, 2], [4, 8, 2]]
    torch.testing.assert_close(writer.logits_at(tokens, places), expected)
