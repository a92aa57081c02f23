import gc
import os
from unittest.mock import patch

import pytest
from hypothesis import settings

from helpers import configured
from peanobench.store.store import Store

pytest.register_assert_rewrite("command_effects")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_itemcollected(item):
    if item.path.parent.name == "e2e":
        item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    # Otherwise every full collection of garbage goes through all of torch's modules.
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _keep_wandb_to_itself(tmp_path_factory):
    os.environ["WANDB_ERROR_REPORTING"] = "false"
    for name in "DATA", "CACHE", "CONFIG":
        os.environ[f"WANDB_{name}_DIR"] = str(tmp_path_factory.mktemp("wandb"))


@pytest.fixture(scope="session", autouse=True)
def _no_workers_unless_asked_for():
    """Each would import torch again, which takes longer than the runs of a test."""
    with patch("joblib.cpu_count", return_value=1):
        yield


@pytest.fixture
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def config():
    return configured()


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path)
    store.prepare()
    return store
