"""Runs of task=files."""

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
