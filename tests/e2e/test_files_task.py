"""Runs of task=files."""

import shlex

import pytest

from export_task import export as export_task
from helpers import assert_refused, export, output, peano


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """dyck1 in files that never label the empty word, and the successor's record on them."""
    folder = tmp_path_factory.mktemp("exported")
    export_task("dyck1", folder / "data", depth=3, horizon=6)
    for file in folder.glob("data/*"):
        file.write_text(file.read_text().replace("\n,1\n", "\n"))
    output("run", "task=files", "task.path=data", "depth=3", "logger=none", cwd=folder)
    return folder, *export(folder)


def test_dyck1_from_files_reaches_dgr_0(exported):
    folder, record = exported
    assert (record["dgr"], record["horizon"], record["failed_stage"]) == (0, 6, None)
    assert record["counts"]["examples"]["6"] == 1000
    assert 20_000 < record["training_examples"] < 30_000
    deep = "(" * 30 + ")" * 30
    assert output("predict", record["id"], "-", cwd=folder, stdin=f"{deep}\n\n(()\n") == "1\n1\n0\n"
    assert "task=files" in (board := output("leaderboard", "--format", "html", cwd=folder))
    assert "task.path" in board


def test_a_file_without_levels_runs_and_its_command_repeats_it(tmp_path):
    (tmp_path / "words.txt").write_text("".join(f"{n:b}:{n % 3 == 0}\n" for n in range(1, 200)))
    (tmp_path / "own.py").write_text("def ones(word):\n    return word.count('1')\n")
    keys = "task.levels=own.py:ones", "task.bands=[2,4]", "task.held_out=0", "task.labels=[0,1]"
    run = "run", "task=files", "task.path=words.txt", "method=chance", "logger=none"
    result = peano(*run, *keys, "depth=2", cwd=tmp_path)
    assert "3 levels, by the function own.py:ones" in result.stderr
    (record,) = export(tmp_path)
    command = output("show", record["id"], cwd=tmp_path).partition("Repeat it with:\n")[2]
    again = shlex.split(command.partition("\n")[0])[1:]
    assert "in the store [0]" in output(*again, "dry_run=true", cwd=tmp_path)


def test_a_record_follows_the_data_and_not_its_path(exported):
    folder, record = exported
    (folder / "moved").symlink_to("data")
    again = "run", "task=files", "task.path=moved", "depth=3", "dry_run=true"
    assert "seeds to run [], in the store [0]" in output(*again, cwd=folder)
    version = record["config"]["task"]["version"]
    command = output("show", record["id"], cwd=folder).partition("Repeat it with:\n")[2]
    assert "task.path=data" in command
    assert version in command.partition("\n")[0]
    assert_refused(peano(*again, "task.version=abc", cwd=folder), f"has version {version}")
    assert_refused(peano(*again, "depth=6", cwd=folder), "no level 7")
    assert_refused(peano(*again, "horizon=7", cwd=folder), "horizon=7 is past")
    assert_refused(peano(*again, "task.path=nowhere", cwd=folder), "cannot read nowhere")
    assert_refused(peano("run", "task=files", cwd=folder), "needs task.path")
