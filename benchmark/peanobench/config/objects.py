"""The classes, callbacks and loggers that a caller has handed over as Python objects.

A config holds only text. So a class gets a `_target_` in this module, made of its name and its
fingerprint, and from there on it is a plugin like any other.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from copy import copy, deepcopy
from dataclasses import dataclass, field
from typing import Any

from hydra.core.singleton import Singleton

from peanobench.config.fingerprint import fingerprint
from peanobench.config.schema import Values

# The attribute in which a callback keeps what a run changed in it.
CHANGES = "_changed_by_peanobench"


@dataclass(frozen=True)
class GivenClass:
    """A component without a file. `written` is what its YAML file would hold."""

    cls: type
    group: str
    name: str
    written: Values

    @property
    def target(self) -> str:
        return str(self.written["_target_"])


class _Classes(metaclass=Singleton):
    """Hydra's launchers send every singleton to their workers."""

    def __init__(self) -> None:
        self.given: Sequence[GivenClass] = ()


def given_classes() -> Sequence[GivenClass]:
    return _Classes().given


@contextmanager
def using_classes(classes: Sequence[GivenClass]) -> Iterator[None]:
    before, _Classes().given = given_classes(), classes
    try:
        yield
    finally:
        _Classes().given = before


def target_for(name: str, hashed: str) -> str:
    return f"{__name__}.{name}_{hashed}"


def is_given_class(target: str) -> bool:
    return target.startswith(f"{__name__}.")


def __getattr__(name: str) -> type:
    for each in given_classes():
        if each.target == f"{__name__}.{name}":
            return each.cls
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


class GivenCallback:
    """The user's own object, set back before each training so that none can affect the next.

    Afterwards it is as the last training left it, but its lists have the items of all of them.
    """

    def __init__(self, callback: Any) -> None:
        self.callback, self._start = callback, Values()
        self._appended: dict[str, list[object]] = {}
        self._used, changes = False, vars(callback).get(CHANGES, {})
        for name, value in vars(callback).items():
            if name in changes and changes[name][0] is value:
                self._start |= changes[name][1]
            elif name != CHANGES:
                self._start[name] = _copied(value)

    def unused(self) -> Any:
        """Make a twin of it as it was before any run."""
        vars(twin := copy(self.callback)).clear()
        vars(twin).update(self._start)
        return twin

    def for_training(self) -> Any:
        (own := vars(self.callback)).pop(CHANGES, None)
        for name in self._changed():
            if name not in self._start:
                del own[name]
            elif self._has_grown(name):
                items = own[name][len(self._start[name]) :]
                self._appended.setdefault(name, []).extend(items if self._used else ())
                # In place, as the caller may hold the list.
                del own[name][len(self._start[name]) :]
            else:
                own[name] = _copied(self._start[name])
        self._used = True
        return self.callback

    def finish(self) -> None:
        if not self._used:
            return
        own = vars(self.callback)
        for name in filter(self._has_grown, self._appended):
            own[name][len(self._start[name]) : len(self._start[name])] = self._appended[name]
        own[CHANGES] = {
            name: (own[name], {name: self._start[name]} if name in self._start else {})
            for name in self._changed()
        }

    def _changed(self) -> list[str]:
        return [
            name
            for name, value in vars(self.callback).items()
            if name not in self._start or fingerprint(value) != fingerprint(self._start[name])
        ]

    def _has_grown(self, name: str) -> bool:
        start, now = self._start[name], vars(self.callback).get(name)
        both = isinstance(start, list) and isinstance(now, list)
        return both and fingerprint(list(now or ())[: len(start)]) == fingerprint(list(start))


def _copied(value: object) -> object:
    # What cannot be copied, such as an open file, is shared.
    with suppress(TypeError, RuntimeError):
        return deepcopy(value)
    return value


@dataclass(frozen=True)
class Objects:
    """Lightning's objects, which stay in this process. `nodes` has each callback's config."""

    callbacks: Mapping[str, GivenCallback] = field(default_factory=dict)
    nodes: Mapping[str, Values] = field(default_factory=dict)
    loggers: Sequence[Any] = ()

    def __bool__(self) -> bool:
        return bool(self.callbacks or self.loggers)


_objects: ContextVar[Objects | None] = ContextVar("objects", default=None)


def given_objects() -> Objects:
    return _objects.get() or Objects()


@contextmanager
def using_objects(objects: Objects) -> Iterator[None]:
    token = _objects.set(objects)
    try:
        yield
    finally:
        _objects.reset(token)
        for each in objects.callbacks.values():
            each.finish()
