"""What holds for all the tasks, whichever are installed."""

import pytest

from helpers import configured
from peanobench.audit import contract
from peanobench.audit.audit import audit
from peanobench.config.catalogue import Catalogue

SMALL = "task.examples=600", "task.test_examples=200", "horizon=8", "method=erm"
# A task with no form of its own takes it from a user's files.
TASKS = [name for name, task in Catalogue().components()["task"].items() if task.form]


@pytest.mark.parametrize("name", TASKS)
def test_every_task_passes_the_audit(name, monkeypatch):
    # To save time. The tests of `peano check` start the new process.
    monkeypatch.setattr(contract, "_in_new_process", lambda about, levels: {})
    found = audit(configured(f"task={name}", *SMALL), seeds=None)
    assert found.failures == []
    verdicts = {each.claim: each.verdict for each in found.progression}
    assert verdicts["The levels are in order"] == "not refuted"
