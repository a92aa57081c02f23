"""What a repeated command runs again, what it takes from the store, and what status says."""

import json
import shlex

import pytest

from helpers import QUICK, export, output, peano, results
from peanobench.store.store import FolderCache

BRIEF = [*QUICK, "train.max_steps=60", "logger=none", "tuned=none", "seed=0,1"]
TASK = """
defaults:
  - /schema/task@_here_
  - _self_
_target_: mine.{target}
version: 1
form: positions
horizon: 6
examples: 50
test_examples: 10
"""
METHOD = """
defaults:
  - erm
  - _self_
_target_: mine.Picky
"""
SOURCE = """
from toy_tasks import AtGround
from peanobench.methods import Erm

class Walk(AtGround):
    def sample(self, level, n, rng):
        from my_limits import HIGHEST
        return super().sample(min(level, HIGHEST), n, rng)

class Stroll(Walk):
    pass

class Unbuildable(Walk):
    def __init__(self):
        raise RuntimeError("no such task")

class Picky(Erm):
    @classmethod
    def fit_seeds(cls, runs):
        assert all(run.learner.seed != 1 for run in runs), "not that seed"
        return super().fit_seeds(runs)
"""


def trained(log):
    prefix = "training base models: "
    return sum(int(line.removeprefix(prefix)) for line in log.splitlines() if prefix in line)


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    """Runs a command with a user's own files, which lie in the working folder."""
    for group in "task", "method":
        (tmp_path / "conf" / group).mkdir(parents=True)
    (tmp_path / "conf/task/walk.yaml").write_text(TASK.format(target="Walk"))
    (tmp_path / "conf/method/picky.yaml").write_text(METHOD)
    (tmp_path / "mine.py").write_text(SOURCE)
    (tmp_path / "my_limits.py").write_text("HIGHEST = 100")
    monkeypatch.syspath_prepend(tmp_path)
    return lambda *arguments: peano("run", "--config-dir", "conf", *BRIEF, *arguments, cwd=tmp_path)


def test_methods_and_depths_share_base_models_and_get_the_same_records(tmp_path):
    rule = "method=successor_edit_rule"
    sweep = "run", *BRIEF, f"{rule},successor_lm,finetune", "depth=2,3"
    shared = peano(*sweep, cwd=tmp_path)
    first = results(tmp_path)
    # For each seed: levels 1 to 3 on their own, and finetuning's levels 2 and 3.
    assert trained(shared.stderr) == 2 * (3 + 2)
    assert trained(peano(*sweep, "rerun=true", cwd=tmp_path).stderr) == 2 * 3 * (2 + 3)
    assert results(tmp_path) == first
    for change in "train.learning_rate=0.02", "model.hidden=8", "task.version=2":
        assert trained(peano("run", *BRIEF, rule, "depth=2", change, cwd=tmp_path).stderr) == 4


def test_a_shared_model_counts_towards_the_cost_of_each_method(tmp_path):
    output("run", *BRIEF, "method=erm", "seed=0", cwd=tmp_path)
    cache = FolderCache(folder := tmp_path / "results/base_models")
    (key,) = (path.stem for path in folder.iterdir())
    cache.put(key, cache.get(key) | {"cpu_seconds": 5000})
    output("run", *BRIEF, "method=erm", "seed=0", "horizon=7", cwd=tmp_path)
    costs = {record["horizon"]: record["cost"]["cpu_seconds"] for record in export(tmp_path)}
    assert costs[6] < 5000 < costs[7]


def test_a_change_of_config_version_or_source_is_never_skipped(plugin, tmp_path):
    def pending(*changes):
        return "to run [0, 1]" in plugin("task=walk", "method=erm", "dry_run=true", *changes).stdout

    assert plugin("task=walk", "method=erm").returncode == 0
    assert not pending()
    assert all(map(pending, ["rerun=true", "task.version=2", "train.clip_norm=2"]))
    edits = {
        "mine.py": SOURCE + "MENDED = True\n",
        "my_limits.py": "HIGHEST = 3",
        "conf/task/walk.yaml": TASK.format(target="Stroll"),
    }
    for name, text in edits.items():
        before = (tmp_path / name).read_text()
        (tmp_path / name).write_text(text)
        assert pending(), name
        (tmp_path / name).write_text(before, newline="\r\n")
    assert not pending()


def test_one_seeds_crash_spares_the_seeds_beside_it_and_status_shows_it(plugin, tmp_path):
    (tmp_path / "conf/task/lost.yaml").write_text(TASK.format(target="Unbuildable"))
    result = plugin("task=lost,walk", "method=picky", "seed=range(4)", "sweep='../<x>'")
    assert result.returncode == 1
    assert result.stderr.index("not that seed") < result.stderr.rindex("seed=2\n")
    records = export(tmp_path)
    assert [each["status"] for each in records] == ["failed"] * 4 + ["ok", "failed", "ok", "ok"]
    assert 'for run in runs), "not that seed"' in records[5]["traceback"]

    for record in records[6:]:
        (tmp_path / f"results/records/{record['id']}.json").unlink()
    lines = output("status", cwd=tmp_path).splitlines()
    assert lines[0] == "Sweep ../<x>: 1 done, 5 failed, 2 missing"
    assert " ".join(lines[3].split()) == "walk picky rnn 4 1 1 2 lacks seeds 2-3"
    assert any(records[5]["id"] in line and "not that seed" in line for line in lines)
    (command,) = (line.partition(": peano ")[2] for line in lines if "Finish it" in line)
    assert peano(*shlex.split(command), cwd=tmp_path).returncode == 1
    assert output("status", cwd=tmp_path).endswith("In all: 3 done, 5 failed, 0 missing\n")


def test_damaged_and_foreign_files_are_named_and_survive_a_sweep(tmp_path):
    sweep, store = ("run", *BRIEF, "method=erm"), tmp_path / "results"
    output(*sweep, cwd=tmp_path)
    clean = results(tmp_path)
    damaged = [store / f"records/{clean[0]['id']}.json", store / f"models/{clean[0]['id']}.npz"]
    damaged += [*store.glob("sweeps/*"), *store.glob("base_models/*")]
    for path in damaged:
        path.write_bytes(path.read_bytes()[:150] + path.name.encode())
    (foreign := store / "records/notes.txt").write_text("mine")
    (store / "records/folder.json").mkdir()
    contents = {path.read_bytes() for path in [*damaged, foreign]}

    for command in "status", "export", "leaderboard":
        result = peano(command, cwd=tmp_path)
        assert result.returncode == 0
        for name in damaged[0].name, damaged[2].name, "notes.txt", "folder.json":
            assert result.stderr.count(name) == 1
    output(*sweep, cwd=tmp_path)
    assert results(tmp_path) == clean
    assert contents <= {path.read_bytes() for path in store.rglob("*") if path.is_file()}


def test_a_record_from_other_source_of_ours_is_kept_with_a_note(tmp_path):
    sweep = "run", *BRIEF, "method=chance"
    output(*sweep, cwd=tmp_path)
    assert "another revision" not in peano(*sweep, cwd=tmp_path).stderr
    path, _ = tmp_path.glob("results/records/*")
    record = json.loads(path.read_text())
    del record["versions"]["source"]
    path.write_text(text := json.dumps(record))
    assert "from another revision of peanobench: 1" in peano(*sweep, cwd=tmp_path).stderr
    assert path.read_text() == text
