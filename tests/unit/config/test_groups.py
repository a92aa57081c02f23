"""A task's `group` stays out of its id, unless the class of a plugin takes a key of that name."""

import sys

import pytest

import peanobench as pb
from helpers import QUICK, configured
from peanobench.config.build import build_task
from peanobench.config.catalogue import Catalogue, Installed
from peanobench.config.plugins import look_again, plugin_folders
from peanobench.config.validation import checked_config
from peanobench.tasks.counting import Counting

CODE = """
from peanobench.tasks.counting import Counting

class Plain(Counting):
    pass

class Named(Counting):
    def __init__(self, group="its default", **keys):
        super().__init__(**keys)
        self.got = group

class Noisy(Counting):
    def __init__(self, label_noise):
        super().__init__()
        self.got = label_noise

class Open(Counting):
    def __init__(self, **keys):
        self.got = keys.pop("group", None)
        super().__init__(**keys)
"""
ALONE, EXTENDING = "form: positions", "defaults: [counting, _self_]"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("groups")
    (path / "grouped.py").write_text(CODE)
    (path / "parent.yaml").write_text(
        "kind: task\n_target_: grouped.Named\nform: positions\ngroup: A5"
    )
    return path


@pytest.mark.parametrize(
    ("cls", "keys", "overrides", "group", "got"),
    [
        ("Plain", ALONE, [], "mine", None),
        ("Plain", f"{ALONE}\ngroup: ours", [], "ours", None),
        ("Plain", ALONE, ["task.group=ours"], "ours", None),
        ("Plain", EXTENDING, [], "counting", None),
        ("Open", EXTENDING, [], "counting", None),
        ("Named", EXTENDING, [], "counting", "its default"),
        # As they were written for release 0.1.0.
        ("Named", f"{ALONE}\ngroup: 5", [], "mine", 5),
        ("Named", f"{ALONE}\ngroup: S3", ["task.group=S5"], "mine", "S5"),
        ("Open", f"{ALONE}\ngroup: S3", [], "mine", "S3"),
        ("Named", "defaults: [parent, _self_]", [], "mine", "A5"),
    ],
)
def test_the_key_is_ours_unless_the_class_wants_it(
    cls, keys, overrides, group, got, folder, monkeypatch
):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (folder / "mine.yaml").write_text(f"kind: task\n_target_: grouped.{cls}\n{keys}")
    look_again()
    with plugin_folders([folder]):
        config = checked_config(Catalogue().composer(["task=mine", *overrides]))
        task = build_task(config.task)
    assert (config.task.group, getattr(task, "got", None)) == (group, got)
    assert config.identity(0)["task"].get("group") == (got if group == "mine" else None)


def test_a_class_that_is_given_keeps_its_argument(own_folder):
    class Words(Counting):
        def __init__(self, group=3):
            super().__init__(modulus=group)

    test = pb.dataset(Words, "task.group=2", *QUICK[1:], levels=[5], split="test")
    assert test.targets.max() == 1


def test_a_plugin_with_its_own_label_noise_keeps_it_and_gets_none_of_ours(folder, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    keys = f"kind: task\n_target_: grouped.Noisy\n{ALONE}\nlabel_noise: 0.1"
    (folder / "mine.yaml").write_text(keys)
    look_again()
    with plugin_folders([folder]):
        config = checked_config(Catalogue().composer(["task=mine", "task.label_noise=0.3"]))
        assert (build_task(config.task).got, config.task.label_noise) == (0.3, 0)


def test_another_group_is_the_same_id():
    assert configured("task.group=other").record_id(0) == configured().record_id(0)


def test_the_record_of_a_users_task_is_not_read_as_that_of_a_later_built_in_of_its_name():
    stored = configured("task=parity", "method=erm").identity(0)
    assert "task.examples" not in Installed().command(stored, 0, None)
    stored["task"]["group"], stored["sources"] = 3, {"task": "0123456789abcdef"}
    assert {"task.group=3", "task.examples=10000"} <= {
        *Installed().command(stored, 0, None).split()
    }
