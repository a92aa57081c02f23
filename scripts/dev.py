"""Set up .venv from the lock file, then run the demonstration, the tests or the linters.

    python3 scripts/dev.py demo [peano run overrides]
    python3 scripts/dev.py test [pytest arguments]
    python3 scripts/dev.py quick [pytest arguments]  only tests/unit and tests/contract
    python3 scripts/dev.py lint
    python3 scripts/dev.py install  only set up .venv
    python3 scripts/dev.py lock     rewrite the lock file from what .venv holds
    python3 scripts/dev.py oldest   install every dependency at its lower bound, into build/oldest

It needs nothing but Python.
"""

import hashlib
import os
import re
import subprocess
import sys
import venv
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
LOCK = ROOT / "requirements.lock"
STAMP = VENV / "installed-from"
# Which of these torch needs depends on its build, and torch pins them itself.
BUILD_SPECIFIC = ("nvidia-", "cuda-", "triton")


def call(program: str, *arguments: str, cwd: Path = ROOT, **environment: str) -> None:
    command = [str(BIN / program), *arguments]
    status = subprocess.run(command, cwd=cwd, env={**os.environ, **environment}).returncode
    if status:
        sys.exit(status)


def set_up() -> None:
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        sys.exit(f"peanobench needs Python 3.11 to 3.13, and this is {sys.version.split()[0]}")
    sources = LOCK.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    fingerprint = hashlib.sha256(sources).hexdigest()
    if STAMP.exists() and STAMP.read_text() == fingerprint:
        return
    print("Installing into .venv. The first time takes a few minutes.", file=sys.stderr)
    venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    call("python", "-m", "pip", "install", "--quiet", "--no-compile", "--requirement", str(LOCK))
    # pip would use one core. Like pip, ignore the few files that are for another Python.
    # Nothing imports the libraries' own tests.
    compile_all = "-m", "compileall", "-qq", "-j", "0", "-x", r"site-packages.*[/\\]tests[/\\]"
    subprocess.run([BIN / "python", "-W", "ignore", *compile_all, VENV])
    call("python", "-m", "pip", "install", "--quiet", "--no-deps", "--editable", ".")
    STAMP.write_text(fingerprint)


def demo(*overrides: str) -> None:
    call("peano", "run", *overrides, cwd=Path.cwd())


def test(*arguments: str) -> None:
    # One more than the cores of a small machine, since some tests wait for Slurm or a browser.
    workers = "--numprocesses", "3", "--dist", "loadfile", "--no-loadscope-reorder"
    # Hundreds of short processes should neither start thread pools nor compile our source again.
    call("pytest", *workers, *arguments, OMP_NUM_THREADS="1", PYTHONDONTWRITEBYTECODE="")


def quick(*arguments: str) -> None:
    # None of these waits for anything, so a third worker would only add its start.
    test("--numprocesses", "2", "tests/contract", "tests/unit", *arguments)


def lint() -> None:
    call("ruff", "check", ".")
    call("ruff", "format", "--check", ".")
    call("mypy", "--package", "peanobench", "--package", "hydra_plugins.peanobench_sweeper")
    call("mypy", "scripts")
    call("lint-imports", "--no-cache")


def lock() -> None:
    freeze = [str(BIN / "python"), "-m", "pip", "freeze", "--all", "--exclude-editable"]
    pins = subprocess.check_output([*freeze, "--exclude", "pip"], text=True).splitlines()
    lines = [pin.partition("+")[0] for pin in pins if not pin.startswith(BUILD_SPECIFIC)]
    LOCK.write_text("\n".join(["# Written by: python3 scripts/dev.py lock", *lines, ""]))


def lower_bounds() -> list[str]:
    # Not at the top, so that an older Python gets as far as `set_up`, which says what is wrong.
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    return [re.sub(r">=([^,]+).*", r"==\1", each) for each in project["dependencies"]]


def oldest() -> None:
    folder = ROOT / "build" / "oldest"
    venv.create(folder, clear=True, with_pip=True, symlinks=os.name != "nt")
    programs = folder / BIN.name
    call(str(programs / "python"), "-m", "pip", "install", "--editable", ".[dev]", *lower_bounds())
    print(f"Now try {programs / 'peano'} run, and {programs / 'pytest'}", file=sys.stderr)


def main() -> None:
    name, *arguments = sys.argv[1:] or [""]
    commands: dict[str, Callable[..., None]]
    commands = {"demo": demo, "test": test, "quick": quick, "lint": lint}
    if name == "lock":
        lock()
    elif name == "oldest":
        oldest()
    elif name == "install":
        set_up()
    elif name in commands:
        set_up()
        commands[name](*arguments)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main()
