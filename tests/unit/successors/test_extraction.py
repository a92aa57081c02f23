from dataclasses import replace

import numpy as np
import pytest

from helpers import all_words, anbn, dyck, encode, modulo, space_of, texts
from peanobench import PAD, Automaton, Batch
from peanobench.automata.algorithms import equivalent
from peanobench.successors import extraction
from peanobench.successors.extraction import LStar, learn_automaton
from peanobench.tasks.anbn import Anbn
from peanobench.tasks.counting import Counting
from peanobench.tasks.dyck1 import Dyck1
from peanobench.utils import stream
from toy_tasks import AtGround

GENEROUS = LStar(max_queries=20_000, max_states=200)
DATA = Dyck1().sample(3, 2000, stream(0))


def labelled_zero(words):
    """L* takes its answers from the network, so any labels will do."""
    return Batch(words, np.zeros(len(words), int))


@pytest.mark.parametrize("truth", [dyck(3), anbn(3), modulo(4)])
def test_a_known_automaton_is_recovered(truth):
    outcome = GENEROUS.extract(space_of(truth), truth, labelled_zero(all_words(2, 8)))
    assert equivalent(outcome.value, truth)
    assert (outcome.report["states"], outcome.report["fidelity"]) == (len(truth), 1.0)


def test_a_per_position_machine_is_recovered():
    task = AtGround()
    outcome = GENEROUS.extract(task.space, task.reference(3), task.sample(3, 200, stream(0)))
    assert equivalent(outcome.value, task.reference(3))


def test_what_the_network_does_beyond_its_data_is_trimmed_away():
    outcome = GENEROUS.extract(Dyck1.space, dyck(9), DATA)
    assert outcome.report["states_before_trimming"] > 4
    assert equivalent(outcome.value, dyck(3))


def test_the_automaton_is_the_networks_and_not_the_tasks():
    assert equivalent(GENEROUS.extract(Dyck1.space, dyck(2), DATA).value, dyck(2))


def test_a_network_that_rejects_everything_gives_one_state():
    outcome = GENEROUS.extract(Dyck1.space, lambda inputs: np.zeros(len(inputs), int), DATA)
    assert outcome.value.transitions.tolist() == [[-1, -1]]


@pytest.mark.parametrize(
    ("budget", "cause"), [(LStar(300, 10_000), "300 queries"), (LStar(20_000, 10), "10 states")]
)
def test_noise_runs_into_a_budget(budget, cause):
    def noise(inputs):
        return np.array([stream(word).integers(2) for word in texts(inputs)])

    outcome = budget.extract(Dyck1.space, noise, DATA)
    assert (outcome.value, outcome.failed_stage) == (None, "extraction")
    assert cause in outcome.reason
    assert 0 < outcome.report["queries"] <= budget.max_queries


@pytest.mark.parametrize("task", [Dyck1(), Anbn(), Counting(), AtGround()])
def test_rpni_finds_a_level_from_its_data_in_any_order(task):
    data = task.sample(3, 3000, stream(0))
    outcome = learn_automaton(task.space, data)
    assert equivalent(outcome.value, task.reference(3))
    backwards = learn_automaton(task.space, Batch(data.inputs[::-1], data.targets[::-1]))
    assert backwards.report == outcome.report


def test_conflicting_labels_are_a_failure_of_rpni_to_fit():
    data = Batch(encode(["()", "()", "("]), np.array([1, 0, 0]))
    outcome = learn_automaton(Dyck1.space, data)
    assert (outcome.failed_stage, outcome.report["errors"]) == ("base_model", 1)


@pytest.mark.parametrize("per_position", [False, True])
def test_an_empty_word_that_was_never_taught_gets_the_output_that_saves_a_state(per_position):
    truth = replace(dyck(2), per_position=per_position)
    # The same, but for a start of its own with the wrong output.
    moves = np.where(truth.transitions < 0, -1, truth.transitions + 1)
    network = Automaton(np.vstack([moves[0], moves]), np.append(0, truth.outputs), per_position)
    taught = labelled_zero(words := all_words(2, 6))
    untaught = labelled_zero(words[1:])
    if per_position:
        targets = np.where(np.pad(words, [(0, 0), (1, 0)]) == PAD, PAD, 0)
        taught, untaught = Batch(words, targets), Batch(words[1:], targets[1:].copy())
        untaught.targets[:, 0] = PAD
    assert len(GENEROUS.extract(space_of(truth), network, taught).value) == 4
    assert equivalent(GENEROUS.extract(space_of(truth), network, untaught).value, truth)


def test_rpni_stops_at_its_budget(monkeypatch):
    monkeypatch.setattr(extraction, "MAX_RPNI_STATES", 20)
    words = all_words(2, 8)
    outcome = learn_automaton(Dyck1.space, Batch(words, stream().integers(2, size=len(words))))
    assert (outcome.failed_stage, len(outcome.value)) == ("base_model", 1)
    assert "budget of 20 states" in outcome.reason


@pytest.mark.parametrize(
    ("extractor", "key"), [(LStar(5, 99), "max_queries"), (LStar(999, 2), "max_states")]
)
def test_a_long_extraction_tells_its_progress_and_the_key_of_its_budget(
    extractor, key, monkeypatch, caplog
):
    monkeypatch.setattr(extraction, "SECONDS_BETWEEN_NOTICES", 0)
    caplog.set_level("INFO", extraction.__name__)
    outcome = extractor.extract(Dyck1.space, dyck(3), labelled_zero(all_words(2, 6)))
    assert outcome.reason.endswith(f"raise it with method.extractor.{key}")
    assert f"4 of at most {extractor.max_queries} queries" in caplog.text
