"""The edit rule on many generated progressions."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import anbn, dyck, induce, modulo
from progressions.generator import generate
from progressions.trial import trial


def test_generated_progressions_are_mostly_exact_and_never_wrongly_checked():
    trials = [trial(generate(seed)[1], levels=5, most_states=1000) for seed in range(30)]
    assert sum(each.right and each.verdict != "refuted" for each in trials) >= 27
    assert not [each for each in trials if each.verdict == "checked" and not each.right]


@given(st.lists(st.integers(1, 4), min_size=4, max_size=5), st.sampled_from([dyck, anbn, modulo]))
@settings(max_examples=60)
def test_steps_that_differ_after_the_first_are_never_checked(steps, family):
    outcome = induce([family(size) for size in np.cumsum(steps)])
    if len(set(steps[2:])) > 1:
        assert (outcome.report["verdict"], outcome.failed_stage) == ("refuted", "successor")
