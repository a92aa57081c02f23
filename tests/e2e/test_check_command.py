"""`peano check` from the command line."""

from helpers import peano

SMALL = "task.examples=600", "task.test_examples=200", "horizon=8", "method=erm"


def test_the_command_trains_one_network_and_advises_invariance_for_the_decoy(tmp_path):
    # The noise is not the task's own, and must not count against it.
    result = peano("check", "task=decoy", "task.label_noise=0.2", *SMALL, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    for text in "  refuted  ", "  not refuted  ", "  not tested  ", "Paradigm: invariance":
        assert text in result.stdout
    assert not list(tmp_path.iterdir())


UNSEEDED = """
import numpy as np
from peanobench.tasks.reverse import Reverse

SALT = np.random.default_rng().integers(2**62)

class Salted(Reverse):
    def sample(self, level, n, rng):
        return super().sample(level, n, np.random.default_rng([SALT, rng.integers(2**62)]))
"""


def test_the_command_exits_with_1_for_randomness_that_only_a_new_process_shows(tmp_path):
    (tmp_path / "salted.py").write_text(UNSEEDED)
    (tmp_path / "salted.yaml").write_text("kind: task\n_target_: salted.Salted\nform: seq2seq\n")
    result = peano("check", "task=salted", "horizon=3", "--config-dir", ".", cwd=tmp_path)
    assert result.returncode == 1
    assert "FAILED       The same seed" in result.stdout
    assert result.stderr.startswith("peano: task=salted depth=2 horizon=3 fails: sample at level 1")
