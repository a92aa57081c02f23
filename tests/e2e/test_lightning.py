"""Lightning's own features, for a user's module and for the built-in methods."""

import os
import signal
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
import torch
from lightning.pytorch import Callback, LightningModule, Trainer, callbacks
from torch.optim import lr_scheduler

import peanobench as pb
from cut_off import CutOff, Impatient, essence, run_job
from helpers import configured, environment, export, output, same_weights
from peanobench.config.catalogue import Catalogue
from peanobench.config.describing import describe_class
from peanobench.config.objects import using_classes
from peanobench.config.plugins import plugin_folders
from peanobench.store.store import Store
from warm_start import run_warm

SMALL = "depth=2", "horizon=3", "task.examples=80", "task.test_examples=20", "logger=none"
# An epoch is 160 / 32 steps.
EPOCH, BUDGET = 5, ("train.max_steps=43", "train.early_stop=false")
SEEN = {"start": [], "train": [], "val": [], "rates": []}


@pytest.fixture(autouse=True)
def _nothing_seen(own_folder):
    for each in SEEN.values():
        each.clear()


def run(*overrides, **keys):
    return list(pb.run(*SMALL, "method=erm", *overrides, **keys).values())


def composed(*overrides):
    """With the classes that are in view now."""
    return Catalogue().defaults(**dict(each.split("=") for each in overrides))


def weights(result):
    return {k: v.numpy() for k, v in result.network().module.state_dict().items()}


class Classifier(LightningModule):
    def __init__(self, network, form="default"):
        super().__init__()
        self.save_hyperparameters(ignore="network")
        self.network, self.form, self.calls = network, form, 0
        self.automatic_optimization = form != "manual"

    def forward(self, inputs):
        return self.network(inputs)

    def training_step(self, batch, batch_idx):
        self.calls += 1
        loss = torch.nn.functional.cross_entropy(self(batch[0]), batch[1]) * (1 + 1 / self.calls)
        self.log("my/loss", loss, on_epoch=True)
        if self.form == "manual":
            self.zero_grad()
            self.manual_backward(loss)
            for each in self.optimizers():
                each.step()
        return loss

    def on_train_epoch_end(self):
        if self.form == "manual":
            self.lr_schedulers().step()

    def validation_step(self, batch, batch_idx):
        self.log("my/val", torch.nn.functional.cross_entropy(self(batch[0]), batch[1]))

    def configure_optimizers(self):
        first = torch.optim.Adam(self.network.layer.parameters(), lr=0.1)
        adam = torch.optim.Adam(self.parameters(), lr=0.1)
        plateau = lr_scheduler.ReduceLROnPlateau(adam, factor=0.5, patience=0, threshold=0.2)
        match self.form:
            case "default":
                return [adam], [lr_scheduler.MultiStepLR(adam, [1, 3, 6], 0.5)]
            case "step":
                steps = self.trainer.estimated_stepping_batches
                scheduler = lr_scheduler.OneCycleLR(adam, 0.1, total_steps=steps)
                return [adam], [{"scheduler": scheduler, "interval": "step"}]
            case "frequency":
                scheduler = lr_scheduler.CosineAnnealingLR(adam, self.trainer.max_steps // 4)
                return {"optimizer": adam, "lr_scheduler": {"scheduler": scheduler, "frequency": 2}}
            case "plateau":
                return {"optimizer": adam, "lr_scheduler": plateau, "monitor": "my/val"}
            case "plateau_on_training":
                return {"optimizer": adam, "lr_scheduler": plateau, "monitor": "my/loss_epoch"}
        second = torch.optim.SGD(self.network.readout.parameters(), lr=0.1)
        return [first, second], [lr_scheduler.StepLR(first, 1, 0.5)]


FORMS = "default", "step", "frequency", "plateau", "plateau_on_training", "manual"


class Spy(Callback):
    def on_fit_start(self, trainer, module):
        SEEN["start"].append(deepcopy(module.network))

    def on_train_batch_start(self, trainer, module, batch, batch_idx):
        SEEN["train"].append(batch)
        SEEN["rates"].append(trainer.optimizers[0].param_groups[0]["lr"])

    def on_validation_batch_start(self, trainer, module, batch, batch_idx):
        SEEN["val"] += [] if trainer.current_epoch else [batch]


class Replay:
    def __init__(self, batches, length):
        self.batches, self.length, self.passes = batches, length, 0

    def __len__(self):
        return self.length

    def __iter__(self):
        first, self.passes = self.passes * self.length % len(self.batches), self.passes + 1
        yield from self.batches[first : first + self.length]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("form", FORMS)
def test_a_module_gets_the_weights_that_a_plain_trainer_gives_it(form):
    (result,) = run(*BUDGET, f"method.form={form}", method=Classifier, callbacks=[Spy()])
    assert (result.record["steps"], len(set(SEEN["rates"])) > 2) == (43, True)

    plain, quiet = Classifier(SEEN["start"][0], form), {"enable_progress_bar": False}
    # Lightning counts a step of each optimiser.
    steps = 43 * (2 if form == "manual" else 1)
    trainer = Trainer(max_steps=steps, logger=False, enable_checkpointing=False, **quiet)
    trainer.fit(plain, Replay(SEEN["train"], EPOCH), Replay(SEEN["val"], len(SEEN["val"])))
    assert same_weights(weights(result), {k: v.numpy() for k, v in plain.state_dict().items()})


def resumed_and_whole(config, folder):
    (folder / "whole").mkdir()
    counter = Impatient(folder / "whole/checkpoints", 10**9)
    whole, cuts = run_job(config, counter, folder / "whole"), 0
    checkpoints = Impatient(folder / "checkpoints", 2)
    while True:
        try:
            resumed = run_job(config, checkpoints, folder)
            break
        except CutOff:
            cuts += 1
    assert essence(resumed) == essence(whole)
    assert checkpoints.written == counter.written, "some steps were made twice"
    return cuts


class Noisy(Classifier):
    def __init__(self, network, form="default"):
        super().__init__(network, form)
        self.rng = np.random.default_rng(0)

    def forward(self, inputs):
        noise = float(self.rng.random()) * torch.randn(len(inputs), 2) if self.training else 0
        return self.network(inputs) + noise


@pytest.mark.parametrize("form", FORMS)
def test_a_module_that_is_cut_off_again_and_again_ends_as_it_does_in_one_go(form, tmp_path):
    with using_classes([describe_class("method", Noisy)]):
        config = composed(*SMALL, *BUDGET, "method=Noisy", f"method.form={form}")
        assert resumed_and_whole(config, tmp_path) > 6


@pytest.mark.parametrize(
    "cell",
    [
        "method=groupdro train.schedule=cosine train.restarts=2",
        "method=ewc model=transformer task.examples=32 train.max_steps=9",
        "method=deep_thinking task=mazes task.examples=30 train.max_steps=12",
    ],
)
def test_so_does_a_built_in_method_with_callbacks(cell, tmp_path):
    stopping = "callbacks=early_stopping", "callbacks.early_stopping.patience=4"
    config = configured(*SMALL, *BUDGET, *cell.split(), *stopping)
    assert resumed_and_whole(config, tmp_path) > 2


@pytest.mark.skipif(
    "state_dict" not in vars(torch.optim.swa_utils.SWALR),
    reason="an older torch keeps a function in the schedule's state, so the training starts again",
)
def test_so_does_one_with_weight_averaging_and_files_of_its_own(tmp_path):
    own = "_target_: lightning.pytorch.callbacks.StochasticWeightAveraging, swa_epoch_start: 3"
    Path("mine/callbacks").mkdir(parents=True)
    Path("mine/callbacks/swa.yaml").write_text(f"swa: {{{own}, swa_lrs: 0.05}}")
    with plugin_folders(["mine"]):
        config = composed(*SMALL, *BUDGET, "method=erm", "callbacks=[swa,model_checkpoint]")
        assert resumed_and_whole(config, tmp_path) > 6


class Opaque(Classifier):
    def on_train_batch_start(self, batch, batch_idx):
        self.cursor = iter(range(self.calls))


def test_a_module_whose_state_cannot_be_stored_is_not_checkpointed(tmp_path, caplog):
    with using_classes([describe_class("method", Opaque)]):
        assert resumed_and_whole(composed(*SMALL, *BUDGET, "method=Opaque"), tmp_path) == 0
    assert "its state has a range_iterator" in caplog.text


KILLED = """
import os, signal, sys
sys.path.insert(0, {tests!r})
import peanobench as pb
from test_lightning import BUDGET, SMALL, Noisy

class Mortal(Noisy):
    def on_train_batch_start(self, batch, batch_idx):
        print(self.calls, flush=True)
        if self.calls == int(os.environ["DIES_AT"]):
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

keys = {{"method": Mortal, "checkpoint_seconds": 0, "store": sys.argv[1]}}
pb.run(*SMALL, *BUDGET, "method.form=plateau", **keys)
"""


def test_a_script_that_is_killed_goes_on_from_its_last_epoch():
    Path("script.py").write_text(KILLED.format(tests=str(Path(__file__).parent)))

    def steps(store, dies_at):
        ran = run_warm(["script.py", store], Path.cwd(), environment(DIES_AT=str(dies_at)), None)
        return list(map(int, ran.stdout.split()))

    assert steps("killed", 23) == list(range(24))
    assert steps("killed", -1) == list(range(20, 43))
    steps("whole", -1)
    killed, whole = (Store(name).state(Store(name).summaries()[0]) for name in ("killed", "whole"))
    assert same_weights(killed["weights"], whole["weights"])


def test_early_stopping_stops_each_seed_by_itself_and_has_the_id_of_the_command_line(tmp_path):
    budget = "train.max_steps=2000", "train.early_stop=false"
    stopping = callbacks.EarlyStopping("val/risk", patience=2, min_delta=0.01)
    first, second = run(*budget, seed=[0, 1], callbacks=[stopping])
    assert 3 * EPOCH <= second.record["steps"] == EPOCH * (stopping.stopped_epoch + 1) < 500
    assert [each.record["id"] for each in run(*budget, callbacks=stopping)] == [first.record["id"]]
    assert second.record["id"] not in {each.record["id"] for each in run(*budget, seed=1)}

    (tmp_path / "again").mkdir()
    output(*second.command().replace("'", "").split()[1:], "logger=none", cwd=tmp_path / "again")
    (again,) = export(tmp_path / "again")
    assert (again["id"], again["curves"]) == (second.record["id"], second.record["curves"])


def test_model_checkpoint_writes_the_best_weights_and_its_folder_is_not_in_the_id(tmp_path):
    checkpoint = callbacks.ModelCheckpoint(tmp_path / "mine", monitor="val/risk", save_last=True)
    (result,) = run(*BUDGET, callbacks=[checkpoint])
    assert torch.load(checkpoint.best_model_path)["global_step"] in (*range(5, 43, 5), 43)
    (named,) = run(*BUDGET, callbacks="model_checkpoint", rerun=True)
    assert named.record["id"] == result.record["id"]
    (best,) = Path("results/logs", named.record["id"], "network_1/checkpoints").glob("epoch*")
    assert same_weights(*(torch.load(f)["state_dict"] for f in (best, checkpoint.best_model_path)))


class Scale(Callback):
    def __init__(self, factor):
        self.factor, self.fits = factor, []

    def on_train_end(self, trainer, module):
        assert not self.fits
        self.fits.append(trainer.global_step)
        with torch.no_grad():
            module.network.readout.weight *= self.factor


def test_a_callback_of_ones_own_changes_the_weights_and_the_id():
    once, twice = Scale(1), Scale(2)
    (plain, _), (scaled,) = (
        run(*BUDGET, callbacks=[once], seed=[0, 1]),
        run(*BUDGET, callbacks=[twice]),
    )
    assert np.array_equal(2 * weights(plain)["readout.weight"], weights(scaled)["readout.weight"])
    assert (once.fits, twice.fits) == ([43, 43], [43])
    twice.factor = 1
    assert run(*BUDGET, callbacks=[twice])[0].record["id"] == plain.record["id"]


@pytest.mark.parametrize(
    "callback",
    [
        callbacks.StochasticWeightAveraging(0.05, swa_epoch_start=0.5),
        callbacks.GradientAccumulationScheduler({2: 5}),
    ],
)
def test_lightnings_callbacks_that_change_the_optimisation_do(callback):
    (plain,), (changed,) = (run(*BUDGET, callbacks=[each]) for each in (Callback(), callback))
    assert not same_weights(weights(plain), weights(changed))


class Count(Callback):
    def __init__(self):
        self.risks = []

    def on_train_end(self, trainer, module):
        self.risks.append(float(trainer.callback_metrics["val/risk"]))


@pytest.mark.parametrize(
    ("cell", "networks"),
    [
        ("method=successor", 2),
        ("method=successor_adapter method.inducer.steps=2", 2),
        ("method=replay", 2),
        ("method=progressive task=counting", 2),
        ("method=prospective task=reverse encoding.decoding=autoregressive", 1),
        ("method=erm task=mazes task.examples=10", 1),
    ],
)
def test_callbacks_run_for_every_base_model_of_every_paradigm(cell, networks):
    (result,) = pb.run(
        *SMALL, "train.max_steps=7", *cell.split(), callbacks=[count := Count()]
    ).values()
    assert (len(count.risks), result.record["steps"]) == (networks, 7 * networks)


def test_validation_is_on_fresh_examples_of_the_training_levels():
    (result,) = run(*BUDGET, callbacks=[count := Count(), Spy()])
    held_out = pb.dataset("dyck1", *SMALL[:4], split="val")
    assert torch.cat([batch.levels for batch in SEEN["val"]]).tolist() == held_out.levels.tolist()
    risk = (result.hypothesis()(held_out.inputs) != held_out.targets).mean()
    assert count.risks == [pytest.approx(risk)]
    assert not np.array_equal(
        held_out.inputs, pb.dataset("dyck1", *SMALL[:4], split="test", levels=[1, 2]).inputs
    )


class Bare(LightningModule):
    def __init__(self, network):
        super().__init__()
        self.network = network

    def forward(self, inputs):
        return self.network(inputs)

    def training_step(self, batch):
        return torch.nn.functional.cross_entropy(self(batch.inputs), batch.targets)


def test_a_module_without_an_optimiser_gets_the_configs_and_restarts():
    keys = "train.max_steps=4", "train.warmup_steps=2", "train.schedule=linear", "train.restarts=2"
    (result,) = run(*keys, method=Bare, callbacks=[Spy()])
    assert SEEN["rates"] == pytest.approx([0.005, 0.01, 0.01, 0.005] * 2)
    assert (result.record["steps"], result.record["no_effect"]) == (8, [])


def test_only_a_module_that_can_tell_epochs_from_one_long_one_has_a_new_id():
    (bare,), (scheduled,) = (run("train.max_steps=1", method=each) for each in (Bare, Classifier))
    assert (
        "trainer" in scheduled.record["config"]["sources"].keys() - bare.record["config"]["sources"]
    )


@pytest.mark.parametrize(
    ("overrides", "keys", "cause"),
    [
        ([], {"callbacks": [callbacks.EarlyStopping("val_risk")]}, "nearest is 'val/risk'"),
        ([], {"callbacks": [callbacks.EarlyStopping("test/risk_3"), Spy()]}, "must not guide"),
        ([], {"callbacks": [callbacks.EarlyStopping("f1")], "method": Classifier}, "'f1'"),
        ([], {"callbacks": [callbacks.EarlyStopping("loss")], "method": Bare}, "'loss'"),
        ([], {"callbacks": [callbacks.Timer("00:00:00:01")]}, "depend on the clock"),
        ([], {"callbacks": [callbacks.LearningRateFinder()]}, "peano tune"),
        ([], {"callbacks": [callbacks.EarlyStopping("val/risk") for _ in "ab"]}, "only one"),
        ([], {"callbacks": [callbacks.EarlyStopping]}, "takes objects"),
        ([], {"callbacks": [Spy()], "method": "successor_rpni"}, "trains no network"),
        (["hydra.launcher.cores=2"], {"callbacks": [Spy()]}, "other processes"),
        (["callbacks=early_stopping", "+callbacks.early_stopping.x=1"], {}, "argument 'x'"),
        (["callbacks=early_stop"], {}, "nearest is 'early_stopping'"),
        (["+callbacks=early_stopping"], {}, "callbacks has a value already: leave out the"),
        (["train.warmup_steps=5"], {"method": Classifier}, "own configure_optimizers"),
        (["train.warmup_steps=20000"], {}, "more than train.max_steps"),
        (["unseen_curves=[3]"], {}, "needs a logger"),
        (["unseen_curves=[2]"], {}, "from 3 to 3"),
        ([], {"model": Classifier}, "give it as method="),
    ],
)
def test_what_cannot_be_honoured_is_refused_before_training(overrides, keys, cause):
    with pytest.raises(pb.BadInput, match=cause):
        run(*overrides, **keys)
    assert not Path("results").exists()


def test_a_callback_can_watch_what_a_module_logs():
    stopping = callbacks.EarlyStopping("my/loss_epoch", min_delta=9, patience=1)
    (result,) = run(*BUDGET, method=Classifier, callbacks=[stopping])
    assert result.record["steps"] == 2 * EPOCH


class OwnLoop(pb.Method):
    def fit(self, data, learner):
        return pb.training.weights_of(learner.untrained())

    def hypothesis(self, state, level, learner):
        return learner.network(state)


def test_callbacks_that_a_method_never_ran_are_an_error():
    with pytest.raises(pb.RunFailed):
        run(method=OwnLoop, callbacks=[Spy()])
    assert "the callbacks never ran" in Store("results").summaries()[0]["error"]


class Interrupt(Callback):
    def on_train_batch_end(self, *_):
        os.kill(os.getpid(), signal.SIGINT)


def test_ctrl_c_is_a_keyboard_interrupt_and_stores_no_crash():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        run(callbacks=[Interrupt()])
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert not pb.load()
