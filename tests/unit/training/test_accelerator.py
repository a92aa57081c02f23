"""Training on a device other than the CPU, which a mock stands in for."""

import sys

import numpy as np
import pytest
import torch
from lightning.pytorch.accelerators import CPUAccelerator
from lightning.pytorch.strategies import SingleDeviceStrategy

from helpers import configured
from mock_gpu import DEVICE, MockGpu
from peanobench.errors import BadInput
from peanobench.sweep.job import train_and_score
from peanobench.training import backends, epochs, learner, loop, module, restarts, trainer
from peanobench.training.network import device_for

SMALL = "depth=2 horizon=3 task.examples=20 task.test_examples=4 tuned=none train.max_steps=2"


@pytest.mark.parametrize(
    ("present", "wanted", "device"),
    [
        ("", "auto", "cpu"),
        ("cuda", "cpu", "cpu"),
        ("cuda", "auto", "cuda"),
        ("cuda", "gpu", "cuda"),
        ("mps", "gpu", "mps"),
        ("", "gpu", None),
        ("mps", "cuda", None),
    ],
)
def test_the_device_that_is_chosen(present, wanted, device, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: present == "cuda")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: present == "mps")
    if device is None:
        with pytest.raises(BadInput, match=f"train.accelerator={wanted}"):
            device_for(wanted)
    else:
        assert device_for(wanted) == device


def test_the_defaults_leave_an_id_as_it_was_and_no_path_undoes_the_tuning():
    assert configured("method=erm").record_id(0) == "095d314d23a48090"
    for change in "train.kernel=false", "train.accelerator=gpu":
        changed = configured("method=erm", change)
        assert changed.record_id(0) != "095d314d23a48090"
        assert changed.is_tuned


@pytest.fixture
def gpu(monkeypatch):
    def on_the_mock(device, *plugins):
        strategy = SingleDeviceStrategy(DEVICE) if device == "cuda" else "auto"
        return usual("cpu", *plugins) | {"strategy": strategy}

    usual = loop.trainer_options
    for owner in backends, learner, module, restarts, trainer:
        monkeypatch.setattr(owner, "device_for", {"gpu": "cuda", "cpu": "cpu"}.get)
    for owner in epochs, loop:
        monkeypatch.setattr(owner, "trainer_options", on_the_mock)
    monkeypatch.setattr(CPUAccelerator, "setup_device", lambda *_: None)
    # This asks torch whether it has fused kernels for the device.
    for name in "adam", "adamw":
        owner, check = sys.modules[f"torch.optim.{name}"], "_device_dtype_check_for_fused"
        monkeypatch.setattr(owner, check, lambda *_: None, raising=False)
    return MockGpu()


@pytest.mark.parametrize(
    "run",
    [
        "method=ewc model=lstm",
        "method=groupdro task=counting model=gru",
        "method=progressive",
        "method=vrex method.warm_up=0 model=transformer model.positions=sinusoidal",
        "method=ewc callbacks=early_stopping",
        "method=progressive callbacks=early_stopping",
        "method=vrex task=reverse encoding.decoding=autoregressive callbacks=early_stopping",
        "method=erm model=transformer model.causal=false encoding.embedding=4",
        "method=ewc task=mazes model.noise=0",
        "method=deep_thinking task=mazes model=conv",
    ],
)
def test_another_device_trains_as_the_cpu_does(run, gpu):
    def record(choice):
        return train_and_score(configured(*SMALL.split(), *run.split(), choice), [0])[0][0]

    with gpu:
        on_gpu = record("train.accelerator=gpu")
    on_cpu = record("train.kernel=false")
    assert gpu.calls > 100
    assert (on_gpu["training_path"], on_gpu["training_device"]) == (on_cpu["training_path"], "cuda")
    for name, losses in on_cpu["curves"].items():
        np.testing.assert_allclose(on_gpu["curves"][name], losses, rtol=2e-3)
