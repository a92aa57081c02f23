"""What holds for all the tasks, whichever are installed."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest

from helpers import ROOT, configured
from peanobench.audit import contract
from peanobench.audit.audit import audit
from peanobench.config.build import build_task
from peanobench.config.catalogue import Catalogue
from peanobench.config.schema import id_values
from peanobench.sweep.job import train_and_score
from peanobench.utils import stream

SMALL = "task.examples=600", "task.test_examples=200", "horizon=8", "method=erm"
# A task with no form of its own takes it from a user's files.
TASKS = {name: task for name, task in Catalogue().components()["task"].items() if task.form}
# The rows of the manual's table: a task, a level, an input and its answer.
EXAMPLE = re.compile(r"^\| `(\w+)` \| (\d+) \| `(\S+)` \| `([^`]+)` \|", re.M)


def small(name):
    return configured(f"task={name}", *SMALL)


@pytest.mark.parametrize("name", TASKS)
def test_every_task_passes_the_audit(name, monkeypatch):
    # To save time. The tests of `peano check` start the new process.
    monkeypatch.setattr(contract, "_in_new_process", lambda about, levels: {})
    found = audit(small(name), seeds=None)
    assert found.failures == []
    verdicts = {each.claim: each.verdict for each in (*found.contract, *found.progression)}
    assert verdicts["The reference solves the task's own examples"] == "not refuted"
    # Levels that come round again have no order.
    if verdicts["The answers do not come round again"] != "refuted":
        assert verdicts["The levels are in order"] == "not refuted"


@pytest.mark.parametrize("name", TASKS)
def test_every_task_has_a_group_outside_its_id(name):
    assert re.search(r"^group: \w+$", (ROOT / f"conf/task/{name}.yaml").read_text(), re.M)
    assert small(name).task.group == TASKS[name].group
    assert "group" not in id_values(small(name).task)


@pytest.mark.parametrize("name", TASKS)
def test_every_task_draws_as_many_examples_as_it_is_asked_for(name):
    task = build_task(small(name).task)
    for sample in task.sample, task.sample_test:
        assert [len(sample(level, n, stream())) for level, n in [(1, 2), (3, 1), (2, 7)]] == [
            2,
            1,
            7,
        ]


def functions_run_by(call):
    """Those of the tasks' own files, with what `call` returns."""
    found, folder = set(), (ROOT / "tasks").resolve()
    sys.setprofile(lambda frame, event, _: event == "call" and found.add(frame.f_code))
    try:
        result = call()
    finally:
        sys.setprofile(None)
    return {each for each in found if Path(each.co_filename).resolve().parent == folder}, result


@pytest.mark.parametrize("name", TASKS)
def test_a_reference_shares_no_code_with_its_sampler(name):
    task = build_task(small(name).task)
    sampling, batches = functions_run_by(
        lambda: [task.sample(3, 30, stream()), task.sample_test(3, 30, stream())]
    )
    solving, _ = functions_run_by(lambda: [task.reference(3)(each.inputs) for each in batches])
    assert sampling
    assert solving
    assert sampling.isdisjoint(solving)


@pytest.mark.parametrize("name", [name for name in TASKS if TASKS[name].form != "grid"])
def test_the_manual_has_an_example_of_every_task_and_it_is_right(name):
    rows = EXAMPLE.findall((ROOT / "docs/tasks.md").read_text("utf-8"))
    ((level, word, answer),) = [row[1:] for row in rows if row[0] == name]
    task = build_task(small(name).task)
    inputs = np.array([list(map(task.space.symbols.index, word))])
    outputs = np.ravel(task.reference(int(level))(inputs))
    labels = [task.space.labels[each] if task.space.labels else str(each) for each in outputs]
    assert (" " * (task.space.form == "positions")).join(labels) == answer


@pytest.mark.parametrize("name", TASKS)
def test_every_task_can_be_trained_on_and_scored(name):
    tiny = "task.examples=8", "task.test_examples=4", "train.max_steps=2", "depth=2", "horizon=3"
    ((record, _),) = train_and_score(configured(f"task={name}", "method=erm", *tiny), [0])
    assert record["counts"]["examples"] == {"1": 4, "2": 4, "3": 4}
    assert record["token_accuracy"] == pytest.approx(record["position_accuracy"]["3"])
