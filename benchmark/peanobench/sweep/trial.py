"""A small trial of each plugin before it trains: what it loads, and whether it keeps the contract.

The plugin is imported anew, built, and called on a few examples, in a process of its own. A crash
there proves nothing, since the plugin may need more data than it gets. The real run will tell.
"""

import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from threading import Timer
from typing import NamedTuple, Protocol

from hydra.core.singleton import Singleton

from peanobench.config.build import build_task, locate
from peanobench.config.objects import GivenClass, given_classes, is_given_class, using_classes
from peanobench.config.schema import RunConfig, id_values, targets_of
from peanobench.config.sources import (
    code_of,
    file_of,
    hash_files,
    own_package,
    released_source_of,
    source_of,
    with_files,
)
from peanobench.config.tracing import is_users, tracing
from peanobench.config.validation import is_plugin
from peanobench.contract import ContractError
from peanobench.evaluation.datasets import datasets_of
from peanobench.sweep.sandbox import Send, change_nothing, run_apart
from peanobench.utils import digest

# The calls stop after this long. Importing and building take as long as they need.
SECONDS = 10
FEW = 8

# For a class that was given as an object. It is not imported anew, and may keep what it has read.
_read_before: dict[str, set[Path]] = defaultdict(set)


class Written(NamedTuple):
    path: Path


class Check(Protocol):
    """The steps of a trial. What `prepare` loads is not the plugin's. `call` may give a warning."""

    def prepare(self) -> None: ...
    def build(self) -> None: ...
    def call(self) -> str | None: ...


@dataclass(frozen=True)
class Trial:
    """What the trial of one plugin found.

    Args:
        source: The plugin's entry in `config.sources`.
        released: The entry that release 0.1.0 gave it, if that covered all its files.
        files: Its code, and all else that it loaded.
        further: Those of them that its import statements do not reach.
        files_hash: What they all held.
        fault: How it broke the contract.
        warning: What else its user should know.
    """

    source: str
    released: str | None
    files: frozenset[Path]
    further: frozenset[Path]
    files_hash: str
    fault: str | None
    warning: str | None


class _Trials(metaclass=Singleton):
    """Hydra's launchers send every singleton to their workers, which so need no trials."""

    def __init__(self) -> None:
        self.by_key: dict[str, Trial] = {}


def trials_of(config: RunConfig) -> dict[str, Trial]:
    """Give the trial of each plugin by its group. Runs with equal components share them."""
    known, found = _Trials().by_key, {}
    for group, component in config.components.items():
        if is_plugin(group, component):
            if (key := _key(group, config)) not in known:
                known[key] = _trial(group, config)
            found[group] = known[key]
    return found


def forget_trials() -> None:
    """Have the next call try the plugins again, as they may load other files by then."""
    _Trials().by_key.clear()


def _key(group: str, config: RunConfig) -> str:
    # Each is tried with those before it.
    groups = ["task", "model", "method"]
    used = map(config.components.__getitem__, groups[: groups.index(group) + 1])
    nodes = [[each.node(), id_values(each)] for each in used]
    return digest([group, nodes, config.depth, config.horizon, config.encoding.decoding])


def _trial(group: str, config: RunConfig) -> Trial:
    targets = targets_of(config.components[group].node())
    if group != "task":
        # Here, so that each fork finds torch and Lightning loaded.
        import_module("peanobench.sweep.checks")
    sent = run_apart(partial(_try, group, config, given_classes()))
    # A file that it also writes is a log or a cache, and would give each run another id.
    loaded = {each.resolve() for each in sent if isinstance(each, Path)}
    loaded -= {each.path.resolve() for each in sent if isinstance(each, Written)}
    if is_given_class(targets[0]):
        _read_before[_key(group, config)] |= loaded
        loaded = _read_before[_key(group, config)]
    code = {path for target in targets for path in code_of(target)}
    further = loaded - {path.resolve() for path in code}
    fault = next((str(each) for each in sent if isinstance(each, ContractError)), None)
    return Trial(
        with_files(source_of(targets), further),
        None if further or fault else released_source_of(targets),
        frozenset(code | further),
        frozenset(further),
        hash_files(code | further),
        fault,
        next((each for each in sent if isinstance(each, str)), None),
    )


def packages_of(config: RunConfig, groups: Sequence[str]) -> set[str | None]:
    return {own_package(t) for g in groups for t in targets_of(config.components[g].node())}


def _try(group: str, config: RunConfig, classes: Sequence[GivenClass], send: Send) -> None:
    """This runs in the other process. It sends each file, warning and fault as it finds it."""
    packages, targets = packages_of(config, [group]), targets_of(config.components[group].node())
    with using_classes(classes):
        check = _TaskCalls(config) if group == "task" else _contract_check(group, config)
        change_nothing(lambda path: send(Written(path)))
        # What the task loads for another's trial is not that one's.
        with _time_limit(), suppress(Exception):
            check.prepare()
        with tracing(send, packages):
            _import_anew(targets, packages)
            check.build()
            with _time_limit():
                try:
                    send(check.call())
                except ContractError as error:
                    send(error)


def holds_apart(question: Callable[[], bool]) -> bool:
    """Ask something that runs a plugin's code. If that crashes or hangs, the answer is no."""
    return run_apart(partial(_answer, question, given_classes())) == [True]


def _answer(question: Callable[[], bool], classes: Sequence[GivenClass], send: Send) -> None:
    with using_classes(classes), _time_limit():
        change_nothing(lambda _: None)
        send(question())


def _contract_check(group: str, config: RunConfig) -> Check:
    # This imports torch.
    from peanobench.sweep.checks import MethodCheck, ModelCheck

    return ModelCheck(config) if group == "model" else MethodCheck(config)


@contextmanager
def _time_limit() -> Iterator[None]:
    (timer := Timer(SECONDS, os._exit, [0])).start()
    try:
        yield
    finally:
        timer.cancel()


def _import_anew(targets: Sequence[str], packages: set[str | None]) -> None:
    """A module that is loaded already would not read its files again."""
    before, stale = dict(sys.modules), []
    for name, module in before.items():
        file, folders = file_of(module), getattr(module, "__dict__", {}).get("__path__")
        # A package without a file has its modules as attributes.
        paths = [file] if file else list(map(Path, folders or ()))
        is_python = name != "__main__" and (file is None or file.suffix == ".py")
        if is_python and paths and all(is_users(path, packages) for path in paths):
            stale.append(name)
    for name in stale:
        del sys.modules[name]
    try:
        list(map(locate, targets))
    except Exception:
        # Some code cannot run twice, such as that which registers a resolver with OmegaConf.
        sys.modules.update(before)


class _TaskCalls:
    """Draws a few examples of each level that is tested, as each may have a file of its own."""

    def __init__(self, config: RunConfig) -> None:
        self.config = config

    def prepare(self) -> None:
        pass

    def build(self) -> None:
        self.task = build_task(self.config.task)

    def call(self) -> None:
        task, depth, horizon = self.task, self.config.depth, self.config.horizon
        few = replace(datasets_of(task, self.config.task), examples=FEW, test_examples=FEW)
        calls: list[Callable[[], object]]
        calls = [partial(few.training, 0, depth), partial(task.reference, 1)]
        calls += [partial(few.test, k, k <= depth) for k in self.config.tested_levels]
        calls.append(partial(few.length_control, depth, horizon))
        for call in calls:
            with suppress(Exception):
                call()
