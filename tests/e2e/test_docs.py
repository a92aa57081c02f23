"""The commands and links in the README and the docs. The tutorial has a test of its own."""

import doctest
import re
import runpy
import shlex
import subprocess
from argparse import ArgumentParser
from importlib import import_module
from itertools import takewhile
from string import Template
from unittest.mock import patch

import numpy as np
import pytest
import torch

import api_reference
from command_effects import CHECKS, Call, records_in
from export_task import export
from helpers import ROOT, dyck, output, space_of, tokens_of
from peanobench.io.dot_writer import Notation, dot_text

PAGES = [*ROOT.glob("*.md"), *sorted((ROOT / "docs").glob("*.md"))]
SIZES = "task.examples=60", "task.test_examples=10"
# To save time. What a command sets itself comes later, and wins.
SMALLER = {
    "run": (*SIZES, "train.max_steps=50", "horizon=7", "logger=none"),
    "tune": (*SIZES, "train.max_steps=2", "tune.trials=2"),
    "check": ("task.examples=500", "task.test_examples=200", "horizon=7", "--no-training"),
}
# The runs behind the published figures take hours, so they are only planned.
MEASUREMENTS = "results.md"
# These need a cluster, a network, or minutes. Other tests cover what they can of them.
TESTED_ELSEWHERE = "submitit_slurm", "--mode online", "reproduce model-successors", "pip install"
MAZE = "#####\n#S E#\n#####\n"
IN_PROSE = r"peano run [^[]*=[^[]*|python3? scripts/.*"


def commands_of(page):
    """The lines of its blocks of code, and the scripts and whole `peano run`s in its prose."""
    found, variables = [], {}
    for token in tokens_of(page):
        if token.type in ("fence", "code_block"):
            variables |= dict(re.findall(r'^(\w+)="?([^"\n]+)"?$', token.content, re.M))
            lines = token.content.replace("\\\n", " ").splitlines()
            found += [part.removeprefix("$ ") for line in lines for part in line.split(" && ")]
        quoted = (each.content for each in token.children or [] if each.type == "code_inline")
        found += [each for each in quoted if re.fullmatch(IN_PROSE, each)]
    ours = (each for each in found if re.match(r"(.* \| )?peano |python3? scripts/|pip ", each))
    return [Template(each).safe_substitute(variables) for each in ours]


def files_of(page):
    """The blocks of code that begin with a comment that names a file."""
    blocks = (each.content for each in tokens_of(page) if each.type == "fence")
    return {name[1]: text for text in blocks if (name := re.match(r"# (\w+\.\w+)\n", text))}


def newest_id(folder):
    """A page's ID is that of the last run, and of a successor if it had one."""
    records = records_in(folder)
    task = max(records, key=lambda each: each["finished_at"])["task"]
    own = [each for each in records if each["task"] == task]
    return max(own, key=lambda each: each["paradigm"] == "inductive")["id"]


@pytest.fixture(scope="module")
def levels(tmp_path_factory):
    export("dyck1", folder := tmp_path_factory.mktemp("levels"), depth=3, horizon=7)
    return folder


@pytest.fixture
def desk(tmp_path, levels):
    """A folder with the files that the docs take a reader to have."""
    for name in "my_levels", "exported", "brackets":
        (tmp_path / name).symlink_to(levels)
    for name in "mine", "theirs":
        (tmp_path / name).symlink_to("results")
    for level in range(1, 5):
        text = dot_text(dyck(level), Notation(space_of(dyck(level))))
        for name in f"{level}.dot", f"level-{level}.dot":
            (tmp_path / name).write_text(text)
    (tmp_path / "mazes.txt").write_text(MAZE)
    return tmp_path


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page.name != "tutorial.md" and commands_of(page)],
    ids=lambda page: page.name,
)
def test_the_commands_of_a_page_work_in_their_order(page, desk, monkeypatch):
    for name, text in files_of(page).items():
        (desk / name).write_text(text)
    for line in commands_of(page):
        before, _, command = line.rpartition(" | ")
        program, name, *arguments = shlex.split(command, comments=True)
        if program.startswith("python"):
            check_script(name, arguments)
        elif line.startswith("pip install -e ./"):
            (package,) = (desk / arguments[-1]).glob("src/*")
            monkeypatch.setenv("PEANO_CONFIG_DIR", str(package))
            (package / package.name).symlink_to(".")
        elif not any(each in line for each in TESTED_ELSEWHERE):
            more = SMALLER.get(name, ())
            if name == "run" and (page.name == MEASUREMENTS or "experiment=" in line):
                more = ("dry_run=true",)
            elif name == "run" and "successor" in line and "mazes" not in line:
                # So few steps fit no network, and a program is found sooner from more examples.
                more += ("task.examples=1000",)
            flags = [each for each in arguments if each == "-m"]
            rest = [newest_id(desk) if each == "ID" else each for each in arguments if each != "-m"]
            stdin = subprocess.check_output(before, shell=True, text=True) if before else None
            stored = records_in(desk)
            printed = output(name, *flags, *more, *rest, cwd=desk, stdin=stdin)
            CHECKS[name](Call([*more, *rest], stdin, printed, desk, stored))


def check_script(path, arguments):
    """It can be imported, and takes these flags. A peano command that it wraps has its own."""
    script = import_module(path.removeprefix("scripts/").removesuffix(".py"))
    usages = [line.partition(path)[2] for line in script.__doc__.splitlines() if path in line]
    assert usages
    own = own_words(arguments)
    if hasattr(script, "argparse"):
        parser = parser_of(path)
        parser.allow_abbrev = False
        assert parser.parse_known_args(own)[1] == []
    else:
        known = {word for usage in usages for word in own_words(usage.split())}
        assert {word for word in own if word.startswith("-")} <= known


def own_words(words):
    """Without the brackets that mark some as optional."""
    return list(takewhile(lambda word: word != "peano", (each.strip("[]") for each in words)))


def parser_of(path):
    """The script is stopped where it would read its command line."""
    with (
        patch.object(ArgumentParser, "parse_args", autospec=True, side_effect=SystemExit) as parse,
        pytest.raises(SystemExit),
    ):
        runpy.run_path(str(ROOT / path), run_name="__main__")
    return parse.call_args.args[0]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    inline = (each for token in tokens_of(page) for each in token.children or [])
    for link in filter(None, (each.attrGet("href") or each.attrGet("src") for each in inline)):
        if link.startswith("https://"):
            continue
        file, _, anchor = link.partition("#")
        target = page.parent / (file or page.name)
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            slugs = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in slugs, link


def test_the_readme_lists_every_page():
    readme, pages = (ROOT / "README.md").read_text("utf-8"), (ROOT / "docs").glob("*.md")
    assert [page for page in pages if f"docs/{page.name}" not in readme] == []


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if ">>> " in page.read_text("utf-8")],
    ids=lambda page: page.name,
)
def test_the_python_of_a_page_runs_as_shown(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "page"}
    if page == api_reference.PAGE:
        names |= {"np": np, "torch": torch, "nn": torch.nn}
        for module, public in api_reference.public_modules().items():
            names |= {name: getattr(import_module(module), name) for name in public}
    text = page.read_text("utf-8").replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, names, page.name, str(page), 0)
    failed, tried = doctest.DocTestRunner().run(examples)
    assert (failed, tried > 3) == (0, True)


def test_the_files_that_the_architecture_page_names_are_there():
    text = (ROOT / "docs/architecture.md").read_text("utf-8")
    paths = set(re.findall(r"`([\w/]+/[\w.]*)`", text)) - set(re.findall(r"`(\S*NAME\S*)`", text))
    folders = ROOT, ROOT / "benchmark", ROOT / "benchmark/peanobench"
    assert "sweep/job.py" in paths
    assert [path for path in paths if not any((each / path).exists() for each in folders)] == []


def test_the_comparison_that_the_docs_quote_is_what_the_command_prints(tmp_path):
    page = tokens_of(ROOT / "docs/leaderboard.md")
    (example,) = [each.content for each in page if each.content.startswith("$ peano")]
    command, _, quoted = example.partition("\n")
    assert quoted in output(*shlex.split(command)[2:], cwd=tmp_path)
