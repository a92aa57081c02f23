"""A signal stops the work, whatever catches its exception."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import peanobench as pb
from peanobench.errors import is_order_to_stop
from peanobench.sweep import plan
from peanobench.sweep.signals import stoppable

SMALL = "task.examples=20", "task.test_examples=4", "horizon=6", "logger=none"


@pytest.fixture(autouse=True)
def _usual_handler(own_folder):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def swallow():
    with suppress(BaseException):
        signal.raise_signal(signal.SIGINT)


def disguise():
    swallow()
    raise ValueError("something else")


@pytest.mark.parametrize("catch", [swallow, disguise])
def test_work_that_has_caught_a_signal_still_ends_with_it(catch):
    with pytest.raises(KeyboardInterrupt):
        stoppable(catch)()
    assert stoppable(lambda: 3)() == 3


def test_work_that_goes_on_is_interrupted_again():
    reached = []

    def work():
        swallow()
        for _ in range(3000):
            time.sleep(0.01)
        reached.append("the end")

    with pytest.raises(KeyboardInterrupt):
        stoppable(work)()
    assert not reached


def test_cleaning_up_is_not_interrupted():
    cleaned = []

    def work():
        try:
            signal.raise_signal(signal.SIGINT)
        finally:
            signal.raise_signal(signal.SIGINT)
            cleaned.append(True)

    with pytest.raises(KeyboardInterrupt):
        stoppable(work)()
    assert cleaned


def test_the_import_of_torch_is_finished_first():
    module = {"__name__": "torch"}
    code = "import signal; signal.raise_signal(signal.SIGINT); finished = True"
    with pytest.raises(KeyboardInterrupt):
        stoppable(exec)(code, module)
    assert module["finished"]


def test_a_handler_that_does_not_raise_stops_nothing():
    seen = []
    signal.signal(signal.SIGINT, lambda number, _: seen.append(number))
    assert stoppable(lambda: signal.raise_signal(signal.SIGINT) or "done")() == "done"
    signal.signal(signal.SIGINT, signal.default_int_handler)
    assert seen == [signal.SIGINT]


def test_another_thread_needs_no_handlers():
    with ThreadPoolExecutor() as pool:
        assert pool.submit(stoppable(abs), -2).result() == 2


def test_an_error_that_ctrl_c_caused_is_no_crash():
    try:
        try:
            raise KeyboardInterrupt
        finally:
            os.close(-1)
    except OSError as error:
        stopped = error
    with pytest.raises(OSError, match="descriptor") as crashed:
        os.close(-1)
    assert (is_order_to_stop(stopped), is_order_to_stop(crashed.value)) == (True, False)


@pytest.mark.parametrize("dry_run", [True, False])
def test_a_signal_that_planning_swallows_starts_nothing(dry_run, monkeypatch, tmp_path):
    remarks = plan.remarks
    monkeypatch.setattr(plan, "remarks", lambda *given: swallow() or remarks(*given))
    with pytest.raises(KeyboardInterrupt):
        pb.run(*SMALL, method="chance", dry_run=dry_run)
    assert not (tmp_path / "results").exists()


class CutShort(pb.Method):
    def __init__(self, crashes=False):
        self.crashes = crashes

    def fit(self, data, learner):
        if learner.seed == 1:
            disguise() if self.crashes else swallow()
        return {}

    def hypothesis(self, state, level, learner):
        return lambda words: (words[:, 0] == 0).astype(int)


@pytest.mark.parametrize("crashes", ["false", "true"])
def test_a_seed_that_a_signal_cut_short_gets_no_record(crashes):
    own = f"method.crashes={crashes}", "hydra.sweeper.seeds_per_job=1"
    with pytest.raises(KeyboardInterrupt):
        pb.run(*SMALL, *own, method=CutShort, seed=[0, 1, 2])
    assert [(r.record["seed"], r.record["status"]) for r in pb.load().values()] == [(0, "ok")]


STUBBORN = """
import signal, time, peanobench.cli.main as cli
def catch_everything(arguments):
    while True:
        try:
            while True:
                signal.raise_signal(signal.SIGTERM)
                time.sleep(0.01)
        except BaseException:
            time.sleep(0.01)
cli._dispatch, cli.GRACE_SECONDS = catch_everything, -0.9
raise SystemExit(cli.main())
"""


def test_the_command_ends_even_if_every_exception_is_caught():
    ended = subprocess.run([sys.executable, "-c", STUBBORN], capture_output=True, timeout=60)
    assert (ended.returncode, ended.stderr.count(b"stopped")) == (143, 1)
