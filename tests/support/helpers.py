"""Independent answers and shortcuts that the tests share."""

import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from functools import cache
from itertools import accumulate, product
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt

from peanobench import Automaton, Run, Space, TrainOptions
from peanobench.config.build import build_task
from peanobench.config.catalogue import Catalogue
from peanobench.config.schema import TrainConfig
from peanobench.data import pad_words, wrong_examples
from peanobench.io.archive import as_stored
from peanobench.methods.loading import FittedMethod
from peanobench.models.recurrent import Gru, Lstm, Rnn
from peanobench.successors.edit_rule.successor import EditRuleSuccessor
from peanobench.training import TrainRequest, train_batched
from peanobench.training.learner import SeedLearner
from peanobench.training.trainer import ModelTrainer
from peanobench.utils import stream
from warm_start import run_warm

TESTS = Path(__file__).parents[1]
ROOT = TESTS.parent
SHARED = ROOT.parent / "shared"
PEANO = [sys.executable, "-m", "peanobench"]
# Configs of toy tasks and methods, given as a user gives their own.
EXTRA = ["--config-dir", str(TESTS / "conf")]
CELLS = {"rnn": Rnn, "gru": Gru, "lstm": Lstm}
QUICK = ["train.max_steps=1", "task.examples=50", "task.test_examples=10", "horizon=6"]


def environment(**variables):
    return {**os.environ, "PYTHONPATH": str(TESTS / "support"), **variables}


def peano(*arguments, cwd, stdin=None, cold=False, **variables):
    """`cold` starts a new interpreter, as a user does. Variables need one too."""
    arguments, env = list(map(str, arguments)), environment(**variables)
    if not (cold or variables) and sys.platform == "linux":
        return run_warm(arguments, cwd, env, stdin)
    command = [*PEANO, *arguments]
    return subprocess.run(command, cwd=cwd, env=env, input=stdin, capture_output=True, text=True)


def output(*arguments, cwd, **options):
    result = peano(*arguments, cwd=cwd, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def export(cwd):
    return json.loads(output("export", "--format", "json", cwd=cwd))


def results(cwd):
    """The records, without what differs between two runs of one command."""
    return [record | {"finished_at": None, "cost": None} for record in export(cwd)]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def skip_for(obstacle):
    """.ci/run installs the outside programs, so there a test must not do without them."""
    if obstacle:
        (pytest.fail if os.environ.get("PEANOBENCH_NEED_PROGRAMS") else pytest.skip)(obstacle)


def program(name):
    path = shutil.which(name)
    skip_for(None if path else f"{name} is not installed")
    return path


def assert_refused(result, *causes):
    assert result.returncode == 2, result.stderr
    assert result.stdout == ""
    assert 1 <= len(result.stderr.splitlines()) <= 2, result.stderr
    for cause in causes:
        assert cause in result.stderr


def trainer_for(space, model="rnn", hidden=16, keys=None, **changes):
    """`model` is a class, or the name of a recurrent cell. `changes` are to the `train` keys."""
    config = {
        "max_steps": 5000,
        "early_stop": True,
        "batch_size": 32,
        "learning_rate": 0.01,
        "weight_decay": 0.01,
        "clip_norm": 1.0,
    }
    keys = {"hidden": hidden, **(keys or {})}
    return ModelTrainer(space, CELLS.get(model, model), keys, TrainConfig(**config | changes))


def request_for(trainer, seed, data, start=None, **options):
    return TrainRequest(SeedLearner(trainer, seed), data, start, TrainOptions(**options))


def trained(trainer, seed, data, start=None, **options):
    """The outcome of one training."""
    return train_batched([request_for(trainer, seed, data, start, **options)])[0]


def fitted(make, trainer, data):
    """Fit `make()` to the data of each seed. What it reported is in `.learner.summary()`."""
    runs = [Run(make(), own, SeedLearner(trainer, seed)) for seed, own in data.items()]
    states = runs[0].method.fit_seeds(runs)
    return {
        run.learner.seed: FittedMethod(make(), as_stored(state), run.learner)
        for run, state in zip(runs, states, strict=True)
    }


def levels_of(task, depth, n=300, seed=0):
    return {level: task.sample(level, n, stream(seed, level)) for level in range(1, depth + 1)}


def risk_on(hypothesis, batch):
    return wrong_examples(hypothesis(batch.inputs), batch.targets).mean()


def same_weights(first, second):
    return first.keys() == second.keys() and all(np.array_equal(first[n], second[n]) for n in first)


def configured(*overrides):
    """The config of a run with these overrides."""
    return _catalogue().defaults(**dict(each.split("=", 1) for each in overrides))


_catalogue = cache(Catalogue)


def task_of(name, *overrides):
    return build_task(configured(f"task={name}", *overrides).task)


def tokens_of(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def heights(text):
    return list(accumulate((1 if bracket == "(" else -1 for bracket in text), initial=0))


def is_balanced(text):
    """By cancelling pairs, which is not how anything in the package does it."""
    while "()" in text:
        text = text.replace("()", "")
    return text == ""


def text(names, rows):
    """Spell each padded row, or each single label, with `names`."""
    return ["".join(names[each] for each in np.ravel(row) if each >= 0) for row in rows]


def texts(inputs):
    return text("()", inputs)


def encode(words):
    return pad_words([["()".index(bracket) for bracket in word] for word in words])


def all_words(symbols, longest):
    lengths = range(longest + 1)
    return pad_words([word for n in lengths for word in product(range(symbols), repeat=n)])


def machine(start, step, output_of, symbols=2, per_position=False):
    """The automaton of `step(state, symbol)`, which returns None where there is no transition."""
    states, rows = [start], []
    for state in states:
        targets = [step(state, symbol) for symbol in range(symbols)]
        states += [t for t in dict.fromkeys(targets) if t is not None and t not in states]
        rows.append([-1 if target is None else states.index(target) for target in targets])
    return Automaton(np.array(rows), np.array([int(output_of(s)) for s in states]), per_position)


def dyck(level, pairs=1):
    def step(stack, symbol):
        kind, closing = divmod(symbol, 2)
        if closing:
            return stack[:-1] if stack[-1:] == (kind,) else None
        return (*stack, kind) if len(stack) < level else None

    return machine((), step, lambda stack: not stack, symbols=2 * pairs)


def anbn(level):
    def step(state, symbol):
        rising, count = state
        if symbol == 0:
            return (True, count + 1) if rising and count < level else None
        return (False, count - 1) if count else None

    return machine((True, 0), step, lambda state: state == (False, 0))


def modulo(level):
    return machine(0, lambda count, symbol: (count + (symbol == 0)) % (level + 1), lambda n: n == 0)


def space_of(automaton):
    form = "positions" if automaton.per_position else "word"
    return Space(form, tuple("abcd"[: automaton.transitions.shape[1]]), ("0", "1"))


def induce(models):
    """The outcome of learning an edit rule, with the rule itself as its value."""
    outcome = (successor := EditRuleSuccessor()).fit(space_of(models[0]), models, {}, seed=0)
    return replace(outcome, value=outcome.value and successor.rule(outcome.value))
