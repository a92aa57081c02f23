"""Compiled code is kept, shared and renewed, and is done without where it cannot be kept."""

import os
import platform
import shutil
import subprocess
import sys

import pytest

from helpers import ROOT
from peanobench.compiling import FEATURES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks")

# The smaller of the two compiled functions, in as many workers at once as it is told.
WORKERS = """
import logging, multiprocessing, sys
import numpy as np
from peanobench.data import Space
from peanobench.training.backends.kernel.recurrent import Layout
from peanobench.training.backends.kernel.sequences import logits
from peanobench.utils import digest

def answer():
    together.wait()
    print(digest(logits(lstm, state, rng.integers(2, size=(21, 9)), None)) + "\\n", end="")

logging.basicConfig(level="INFO")
lstm, rng = Layout(Space("word", "ab", "01"), "lstm", 20, 0), np.random.default_rng(0)
state = {name: rng.standard_normal(places.shape) for name, places in lstm.indices.items()}
forks, count = multiprocessing.get_context("fork"), int(sys.argv[1])
together, workers = forks.Barrier(count), [forks.Process(target=answer) for _ in range(count)]
for step in "start", "join":
    for worker in workers:
        getattr(worker, step)()
"""


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    ignored = shutil.ignore_patterns("*.nb?", "*.lock")
    shutil.copytree(ROOT / "benchmark/peanobench", folder / "peanobench", ignore=ignored)
    # The kernel needs nothing of the packages around it, and they would import torch.
    for package in "training", "training/backends":
        (folder / "peanobench" / package / "__init__.py").write_text("")
    return folder


def start(install, workers=1, **variables):
    """The one answer that they all give, and how many of them compiled."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA")}
    command = [sys.executable, "-B", "-c", WORKERS, str(workers)]
    done = subprocess.run(command, cwd=install, env=env | variables, capture_output=True, text=True)
    answers = done.stdout.split()
    assert answers == answers[:1] * workers != [], done.stderr
    return answers[0], done.stderr.count("compiling the function")


@pytest.fixture(scope="module")
def first(install):
    return start(install, workers=20)


def test_of_twenty_workers_that_start_at_once_one_compiles_and_later_ones_only_load(install, first):
    assert first[1] == 1
    (kept,) = install.glob("peanobench/training/backends/kernel/__pycache__/*.nbc")
    before = kept.stat().st_ino
    assert start(install) == (first[0], 0)
    assert kept.stat().st_ino == before


def test_a_cache_that_was_cut_short_is_made_again(install, first):
    (kept,) = install.glob("peanobench/training/backends/kernel/__pycache__/*.nbc")
    kept.write_bytes(kept.read_bytes()[:1000])
    assert start(install)[0] == first[0]
    assert kept.stat().st_size > 1000


def test_with_nowhere_to_write_it_compiles_and_a_narrower_processor_gives_the_same_bits(
    install, first, tmp_path
):
    # Permissions do not stop root, but a file in the place of a folder does.
    shutil.copytree(install, tmp_path / "copy")
    shutil.rmtree(blocked := tmp_path / "copy/peanobench/training/backends/kernel/__pycache__")
    blocked.touch()
    variables = {"HOME": str(blocked), "XDG_CACHE_HOME": str(blocked)}
    if platform.machine() == "x86_64" and "+avx2" in FEATURES:
        variables |= {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
    assert start(tmp_path / "copy", **variables) == (first[0], 1)
    assert not list(tmp_path.rglob("*.nbc"))


def test_a_change_to_any_file_of_the_kernel_is_compiled(install, first, tmp_path):
    shutil.copytree(install, tmp_path / "copy")
    cells = tmp_path / "copy/peanobench/training/backends/kernel/cells.py"
    cells.write_text(cells.read_text().replace("x * 0.5", "x * 0.25"))
    answer, compiled = start(tmp_path / "copy")
    assert (answer != first[0], compiled) == (True, 1)
