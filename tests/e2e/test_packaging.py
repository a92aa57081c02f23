import json
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from dev import lower_bounds
from helpers import ROOT

FOLDERS = {"benchmark": "", "tasks": "peanobench/tasks", "conf": "peanobench/conf"}
OFFLINE = "--no-deps", "--no-build-isolation", "--no-index"
SCAFFOLDS = {"task": "my-lift", "model": "Gate", "method": "window", "successor": "tail"}
BOTH_SWEEPS = """
import peanobench
small = "tuned=none logger=none depth=3 horizon=6 task.examples=200 task.test_examples=50".split()
small += "train.max_steps=60", "hydra.launcher.cores=1"
peanobench.run(*small, "model=lstm", "method=replay,my_replay,vrex,my_vrex")
peanobench.run(*small, "model=lstm", "method=prospective,my_prospective")
peanobench.run(*small, "method=erm", "model=transformer,my_transformer")
"""


def run(*command, cwd):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def wheel_from(copy, symlinks):
    """Build from a copy of the project. Without `symlinks`, git writes a link as a text file."""
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, copy / folder, symlinks=True)
    for file in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / file, copy)
    for link in [] if symlinks else filter(Path.is_symlink, list(copy.glob("benchmark/*/*"))):
        target = link.readlink()
        link.unlink()
        link.write_text(str(target))
    run(sys.executable, "-m", "pip", "wheel", *OFFLINE, ".", cwd=copy)
    return next(copy.glob("*.whl"))


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return wheel_from(tmp_path_factory.mktemp("source"), symlinks=False)


def test_the_wheel_holds_just_the_source_and_configs_with_or_without_symlinks(wheel, tmp_path):
    expected = {
        Path(place, path.relative_to(ROOT / folder)).as_posix()
        for folder, place in FOLDERS.items()
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".yaml", ".html", ".css", ".js", ".tmpl", ".xz", ".typed")
    }
    assert "peanobench/conf/task/dyck1.yaml" in expected
    for each in wheel, wheel_from(tmp_path, symlinks=True):
        names = zipfile.ZipFile(each).namelist()
        assert sorted(name for name in names if ".dist-info/" not in name) == sorted(expected)


@pytest.fixture(scope="module")
def env(wheel, tmp_path_factory):
    """The bin folder of a new environment, with the wheel."""
    folder = tmp_path_factory.mktemp("env")
    venv.create(folder, symlinks=True)
    # This lends the dependencies, but not the editable install, whose own .pth file is not read.
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    run(
        folder / "bin/python",
        "-m",
        "pip",
        "install",
        "--ignore-installed",
        *OFFLINE,
        wheel,
        cwd=folder,
    )
    return folder / "bin"


@pytest.fixture(scope="module")
def scaffolds(env, tmp_path_factory):
    """One of each kind, unedited: two installed as wheels and two editable."""
    folder = tmp_path_factory.mktemp("scaffolds")
    for kind, name in SCAFFOLDS.items():
        run(env / "peano", "new", kind, name, cwd=folder)
    packages = "./my-lift", "./window", "-e", "./Gate", "-e", "./tail"
    run(env / "python", "-m", "pip", "install", *OFFLINE, *packages, cwd=folder)
    return folder


def test_the_scaffolds_are_listed_without_torch_and_pass_their_own_tests(env, scaffolds):
    command = [env / "python", "-X", "importtime", "-m", "peanobench", "list"]
    result = subprocess.run(command, cwd=scaffolds, capture_output=True, text=True)
    assert all(f"\n  {name} " in result.stdout for name in SCAFFOLDS.values())
    assert "torch" not in result.stderr
    assert "warning:" not in result.stderr
    # Among them is the task's audit.
    assert "5 passed" in run(env / "python", "-m", "pytest", *SCAFFOLDS.values(), cwd=scaffolds)


@pytest.mark.parametrize(
    ("launcher", "methods"),
    [("joblib", "erm,successor_edit_rule,window"), ("submitit_local", "tail")],
)
def test_the_scaffolds_run_in_workers_from_a_folder_with_a_users_own_tasks_file(
    launcher, methods, env, scaffolds, tmp_path
):
    (tmp_path / "tasks.py").write_text("raise RuntimeError('shadowed')")
    cell = "task=my-lift", "model=Gate", f"method={methods}", "depth=3", "horizon=6", "logger=none"
    sizes = "task.examples=200", "task.test_examples=20", "eval.exact_level=50"
    run(
        env / "python",
        "-m",
        "peanobench",
        "run",
        *cell,
        *sizes,
        f"hydra/launcher={launcher}",
        cwd=tmp_path,
    )
    records = json.loads(run(env / "peano", "export", cwd=tmp_path))
    assert {(each["method"], each["status"]) for each in records} == {
        (method, "ok") for method in methods.split(",")
    }
    assert all((each["dgr"] == 0) == (each["paradigm"] == "inductive") for each in records)


def test_installed_copies_score_exactly_as_the_built_ins_do(env, tmp_path):
    copied = {"replay": "method", "vrex": "method", "prospective": "method", "transformer": "model"}
    for built_in, kind in copied.items():
        run(env / "peano", "new", kind, f"my_{built_in}", "--from", built_in, cwd=tmp_path)
    packages = (f"./my_{built_in}" for built_in in copied)
    run(env / "python", "-m", "pip", "install", *OFFLINE, *packages, cwd=tmp_path)
    (tmp_path / "both.py").write_text(BOTH_SWEEPS)
    run(env / "python", "both.py", cwd=tmp_path)
    records = json.loads(run(env / "peano", "export", cwd=tmp_path))
    fields = "risk", "stages", "curves", "steps", "report", "training_path"
    scores = {(each["method"], each["model"]): list(map(each.get, fields)) for each in records}
    assert len(scores) == len(records) == 8
    for built_in, kind in copied.items():
        original, copy = (
            scores[(name, "lstm") if kind == "method" else ("erm", name)]
            for name in (built_in, f"my_{built_in}")
        )
        assert copy == original, built_in


def test_the_lock_file_pins_every_dependency_within_its_range():
    lines = (ROOT / "requirements.lock").read_text().splitlines()[1:]
    pins = {canonicalize_name(name): pin for name, pin in (line.split("==") for line in lines)}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for line in project["dependencies"] + project["optional-dependencies"]["dev"]:
        requirement = Requirement(line)
        assert pins[canonicalize_name(requirement.name)] in requirement.specifier


def test_the_oldest_environment_pins_every_dependency_to_its_lower_bound():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    bounds = [
        f"{requirement.name}=={each.version}"
        for requirement in map(Requirement, project["dependencies"])
        for each in requirement.specifier
        if each.operator == ">="
    ]
    assert lower_bounds() == bounds
