"""The public names: built-ins need no others, and each is explained with examples that run."""

import ast
import doctest
import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest

import api_reference
import peanobench
from helpers import ROOT
from peanobench.cli.scaffold import write_package
from peanobench.config.catalogue import Catalogue

PACKAGE = ROOT / "benchmark/peanobench"
SOURCES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): text
    for path in sorted(PACKAGE.rglob("*.py"))
    for text in [path.read_text("utf-8")]
}
PUBLIC = {name: import_module(name).__all__ for name in SOURCES if "\n__all__ = " in SOURCES[name]}
# `files` is no example to follow: it is the way in for the readers of data files.
BUILT_INS = [
    (group, name)
    for group, components in Catalogue().components().items()
    for name in components
    if (group, name) != ("task", "files")
]


def internal_imports(code):
    """What it imports from peanobench that is in no `__all__`."""
    found = []
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            found += [each.name for each in node.names if each.name.startswith("peanobench.")]
        elif isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "peanobench":
            names = {each.name for each in node.names} - set(PUBLIC.get(node.module, ()))
            paths = {f"{node.module}.{name}" for name in names}
            found += sorted(paths - PUBLIC.keys())
    return found


def test_an_internal_import_would_be_noticed():
    code = "from peanobench import Method, limits, slots\nfrom peanobench.method import Run"
    assert internal_imports(code) == ["peanobench.slots", "peanobench.method.Run"]


@pytest.mark.parametrize(("kind", "name"), BUILT_INS)
def test_a_built_in_is_written_with_public_names_alone(kind, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_package(kind, "mine", name)
    files = [file for file in Path("mine/src").rglob("*.py") if file.name != "__init__.py"]
    assert files
    assert [each for file in files for each in internal_imports(file.read_text("utf-8"))] == []


@pytest.mark.parametrize("module", PUBLIC)
def test_every_public_class_and_function_has_a_docstring_of_its_own(module):
    members = {name: getattr(import_module(module), name) for name in PUBLIC[module]}
    ours = {
        name: ast.parse(inspect.getsource(each)).body[0]
        for name, each in members.items()
        if (inspect.isclass(each) or inspect.isfunction(each)) and each.__module__ in SOURCES
    }
    assert [name for name, node in ours.items() if not ast.get_docstring(node)] == []


def test_the_reference_is_what_the_docstrings_give_and_has_every_public_name():
    text = (ROOT / "docs/api.md").read_text("utf-8")
    assert text == api_reference.page(), "run python scripts/api_reference.py"
    assert re.findall(r"^### `(\w+)`", text, re.M) == [n for m in sorted(PUBLIC) for n in PUBLIC[m]]


@pytest.mark.parametrize("module", [name for name, text in SOURCES.items() if ">>> " in text])
def test_the_examples_in_docstrings_run_as_shown(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, tried = doctest.testmod(import_module(module))
    assert (failed, tried > 0) == (0, True)


def test_the_released_names_are_all_still_there():
    released = "PAD Automaton BadInput Batch Method Space Successor Task Transducer Tutor"
    assert {*released.split(), "explore", "pad_words"} <= set(peanobench.__all__)
