"""What a cluster's variables and signals must not do to a training, in either loop."""

import signal

import pytest
import torch
from lightning.pytorch import LightningModule
from lightning.pytorch.utilities import rank_zero_only

from helpers import levels_of, request_for, trainer_for
from peanobench.tasks.dyck1 import Dyck1
from peanobench.training import run_steps
from peanobench.training.epochs import run_epochs
from peanobench.training.monitor import Monitor

# Each step of gradient descent halves the distance from 0 to 8.
AFTER_THREE_STEPS = 7


class Halving(LightningModule):
    def __init__(self, meanwhile=lambda: None):
        super().__init__()
        self.weight, self.meanwhile = torch.nn.Parameter(torch.zeros(())), meanwhile

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.25)

    def training_step(self, step):
        if step == 2:
            self.meanwhile()
        return (self.weight - 8) ** 2


@pytest.fixture(params=["steps", "epochs"])
def train(request, own_folder, tmp_path):
    def train(module):
        if request.param == "steps":
            run_steps(module, 3, "halving")
        else:
            asked = request_for(trainer_for(Dyck1.space), 0, levels_of(Dyck1(), 1, n=2))
            log = Monitor(folder=tmp_path).begin(asked)
            run_epochs(module, int, log, None, steps=3, epoch_steps=2, device="cpu")
        return module.weight.item()

    return train


@pytest.fixture
def handlers():
    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield
    for number, handler in before.items():
        signal.signal(number, handler)


def test_a_checkpoint_that_another_slurm_job_left_is_not_loaded(train, tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_NTASKS", "4")
    (tmp_path / "hpc_ckpt_1.ckpt").write_text("to load this is an error")
    assert train(Halving()) == AFTER_THREE_STEPS


@pytest.mark.parametrize("setting", ["MAX_STEPS=1", "ACCUMULATE_GRAD_BATCHES=3"])
def test_lightnings_variables_set_nothing(setting, train, monkeypatch):
    monkeypatch.setenv(*f"PL_TRAINER_{setting}".split("="))
    assert train(Halving()) == AFTER_THREE_STEPS


def test_every_task_of_a_slurm_job_is_the_first_process_of_its_own_training(train, monkeypatch):
    # As Lightning sets it on import, from SLURM_PROCID.
    monkeypatch.setattr(rank_zero_only, "rank", 3)
    calls = []
    train(Halving(rank_zero_only(lambda: calls.append("called"))))
    assert calls == ["called"]


def test_a_sigterm_that_the_process_waits_out_does_not_end_the_training(train, handlers):
    received = []
    signal.signal(signal.SIGTERM, lambda number, _: received.append(number))
    assert train(Halving(lambda: signal.raise_signal(signal.SIGTERM))) == AFTER_THREE_STEPS
    assert received == [signal.SIGTERM]


def test_a_sigterm_without_a_handler_is_left_to_the_system(train, handlers):
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    seen = []
    train(Halving(lambda: seen.append(signal.getsignal(signal.SIGTERM))))
    assert seen == [signal.SIG_DFL]


@pytest.mark.parametrize("hook", ["setup", "on_train_start", "on_train_end"])
def test_ctrl_c_ends_a_training_and_works_again_afterwards(hook, train, handlers):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    module = Halving()
    setattr(module, hook, lambda **_: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        train(module)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
