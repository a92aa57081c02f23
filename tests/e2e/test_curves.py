"""Curves that loggers get while a network trains."""

import csv
import gc
from pathlib import Path
from types import FunctionType, ModuleType

import pytest
from lightning.pytorch import Callback
from lightning.pytorch.loggers import CSVLogger
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from test_lightning import Classifier

import peanobench as pb
from peanobench.reporting import loggers
from peanobench.store.store import Store
from peanobench.utils import digest
from wandb_files import offline_runs

SMALL = "depth=2", "horizon=4", "task.examples=800", "task.test_examples=40", "tuned=none"
BUDGET = "train.max_steps=120", "train.early_stop=false", "train.warmup_steps=100"
CURVES = {"train/loss", "train/lr", "val/risk"}

pytestmark = pytest.mark.usefixtures("own_folder")


def run(*overrides, **keys):
    results = pb.run(*SMALL, *BUDGET, "method=erm", *overrides, **keys)
    return [each.record for each in results.values()]


def rows_of(file):
    with Path(file).open() as text:
        return [{k: float(v) for k, v in row.items() if v} for row in csv.DictReader(text)]


def curves_of(record, store="results"):
    return rows_of(f"{store}/logs/{record['id']}/metrics.csv")


def test_a_csv_for_each_record_has_the_loss_the_rate_and_the_risks():
    for record in run(logger="csv", seed=[0, 1], unseen_curves=[4]):
        rows = curves_of(record)
        assert [(row["step"], row["train/lr"]) for row in rows] == [
            (50, 0.005),
            (100, 0.01),
            (120, 0.01),
        ]
        assert [
            [row["step"], pytest.approx(row["train/loss"], rel=1e-3)] for row in rows
        ] == record["curves"]["loss"]
        assert all("val/risk" in row for row in rows)
        assert rows[-1]["test/risk_4"] == record["risk"]["4"]
    assert not any("test/risk_4" in row for row in curves_of(run(logger="csv", seed=2)[0]))


@pytest.mark.parametrize(
    "cell",
    [
        "method=successor method.max_work=5",
        "method=ewc train.kernel=false",
        "method=progressive model=transformer task.examples=100",
        "method=successor task=mazes task.examples=10 method.inducer.max_steps=1",
    ],
)
def test_watching_changes_no_id_and_no_weight_and_every_network_has_curves(cell):
    (quiet,) = run(*cell.split(), logger="none")
    unwatched = digest(Store("results").state(quiet))
    Path(f"results/records/{quiet['id']}.json").unlink()
    (watched,) = run(*cell.split(), logger="csv", unseen_curves=[3])
    assert (watched["id"], digest(Store("results").state(watched))) == (quiet["id"], unwatched)
    complete = [row for row in curves_of(watched) if row.keys() >= {*CURVES, "test/risk_3"}]
    assert {row["network"] for row in complete} == {1, 2}


def test_tensorboard_gets_the_same_numbers():
    (record,) = run(method="finetune", logger="tensorboard")
    events = EventAccumulator(f"results/logs/{record['id']}").Reload()
    assert set(events.Tags()["scalars"]) >= CURVES | {f"network_2/{name}" for name in CURVES}
    losses = [
        [each.step, pytest.approx(each.value, rel=1e-3)]
        for each in events.Scalars("network_2/train/loss")
    ]
    assert losses == record["curves"]["level_2/loss"]


def test_wandb_gets_curves_before_the_record_is_stored_and_in_the_same_run(tmp_path, monkeypatch):
    write, stored = loggers._WandbRun.write, []
    monkeypatch.setattr(
        loggers._WandbRun, "write", lambda *all_: (stored.append(len(pb.load())), write(*all_))
    )
    records = run("logger.live=true", seed=[0, 1])
    assert stored == [0] * 6
    runs = {each.summary["id"]: each for each in offline_runs(tmp_path)}
    for record in records:
        own = runs.pop(record["id"])
        assert [row["train_step"] for row in own.rows if row.keys() >= CURVES] == [50, 100, 120]
        assert (own.summary["dgr"], own.exit_codes) == (record["dgr"], [0])
    assert not runs


def test_what_a_module_logs_reaches_the_default_logger(tmp_path):
    run("train.warmup_steps=0", method=Classifier)
    (own,) = offline_runs(tmp_path)
    assert {name for row in own.rows for name in row} >= CURVES | {"my/val", "my/loss_epoch"}


@pytest.mark.parametrize("callbacks", [[], [Callback()]], ids=["kernel", "lightning"])
def test_a_logger_object_gets_every_seed_whatever_the_key_says(callbacks, caplog):
    logger = CSVLogger("mine", name="", version="")
    keys = {"logger": "none", "seed": [0, 1], "unseen_curves": [4], "callbacks": callbacks}
    run(loggers=[logger], **keys)
    rows = rows_of("mine/metrics.csv")
    for name in *CURVES, "test/risk_4":
        steps = {(row["seed"], row["step"]) for row in rows if name in row}
        assert steps == {(seed, step) for seed in (0, 1) for step in (49, 99, 119)}
    assert "do not see them" not in caplog.text
    run(loggers=[logger], **keys)
    assert "do not see them" in caplog.text


def test_a_config_can_name_any_of_lightnings_loggers():
    Path("conf/logger").mkdir(parents=True)
    Path("conf/logger/mine.yaml").write_text(
        "_target_: lightning.pytorch.loggers.CSVLogger\nsave_dir: out"
    )
    records = run(logger="mine", seed=[0, 1], config_dir="conf")
    found = [rows_of(file) for file in sorted(Path("out").rglob("metrics.csv"))]
    assert [rows[-1]["dgr"] for rows in found] == [record["dgr"] for record in records]
    assert all(rows[0].keys() >= CURVES for rows in found)


def strings_within(root):
    """Every string that can be reached from an object, without going through code's globals."""
    seen, waiting, found = {}, [root], set()
    while waiting:
        each = waiting.pop()
        if isinstance(each, str):
            found.add(each)
        elif (
            id(each) not in seen
            and not isinstance(each, type | ModuleType)
            and gc.is_tracked(each) | isinstance(each, dict)
        ):
            seen[id(each)] = each
            if isinstance(each, FunctionType):
                waiting += each.__closure__ or ()
            elif type(each).__name__ not in ("frame", "generator", "Logger"):
                waiting += [*gc.get_referents(each), *(each if isinstance(each, dict) else ())]
    return found


class Snoop(Callback):
    def __init__(self):
        self.found = []

    def on_train_end(self, trainer, module):
        files = "".join(each.read_text() for each in Path().rglob("*.csv"))
        for text in " ".join(strings_within(trainer)), files:
            self.found.append(("val/risk" in text, "test/risk_" in text))


def test_no_callback_can_read_the_risk_at_unseen_levels(monkeypatch):
    monkeypatch.setattr(loggers, "FLUSH_SECONDS", 0)
    logger, snoop = CSVLogger("mine", flush_logs_every_n_steps=1), Snoop()
    keys = {"logger": "csv", "loggers": [logger], "callbacks": [snoop]}
    (record,) = run(method="finetune", unseen_curves=[4], **keys)
    assert snoop.found == [(True, False)] * 4
    assert "test/risk_4" in curves_of(record)[-1]


def test_a_logger_that_fails_costs_no_training(monkeypatch, caplog):
    def full(*_):
        raise OSError("no space left")

    monkeypatch.setattr(loggers, "write_whole", full)
    (record,) = run(logger="csv")
    assert (record["status"], "goes on without curves" in caplog.text) == ("ok", True)
