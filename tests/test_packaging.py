import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from helpers import QUICK, ROOT

FOLDERS = {"benchmark": "peanobench", "tasks": "peanobench/tasks", "conf": "peanobench/conf"}


def run(*command, cwd):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    copy = tmp_path_factory.mktemp("source")
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, copy / folder)
    for file in "pyproject.toml", "README.md":
        shutil.copy(ROOT / file, copy)
    offline = "--no-deps", "--no-build-isolation", "--no-index"
    run(sys.executable, "-m", "pip", "wheel", *offline, ".", cwd=copy)
    return next(copy.glob("*.whl"))


def test_the_wheel_holds_every_source_and_config_file(wheel):
    expected = {
        f"{place}/{path.relative_to(ROOT / folder).as_posix()}".replace(
            "peanobench/hydra_", "hydra_"
        )
        for folder, place in FOLDERS.items()
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".yaml", ".html", ".css", ".js")
    }
    assert expected - set(zipfile.ZipFile(wheel).namelist()) == set()


def test_the_wheel_runs_from_a_folder_with_a_users_own_tasks_file(wheel, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    python = tmp_path / "env/bin/python"
    install = "install", "--no-deps", "--no-index", wheel
    run(sys.executable, "-m", "pip", "--python", python, *install, cwd=tmp_path)
    # This lends the dependencies, but not the editable install, whose own .pth file is not read.
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    (tmp_path / "tasks.py").write_text("raise RuntimeError('shadowed')")
    assert "Results are in" in run(python, "-m", "peanobench", "run", *QUICK, cwd=tmp_path)
    assert "successor" in run(tmp_path / "env/bin/peano", "list", cwd=tmp_path)


def test_the_lock_file_pins_every_dependency_within_its_range():
    lines = (ROOT / "requirements.lock").read_text().splitlines()[1:]
    pins = {canonicalize_name(name): pin for name, pin in (line.split("==") for line in lines)}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for line in project["dependencies"] + project["optional-dependencies"]["dev"]:
        requirement = Requirement(line)
        assert pins[canonicalize_name(requirement.name)] in requirement.specifier
