"""Small tools that every package uses: random streams, hashes, a clock, bars and late imports."""

import atexit
import gc
import hashlib
import json
import sys
import time
from collections.abc import Callable, Collection, Generator, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from threading import Event, RLock
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")

DIGEST_LENGTH = 16

_progress_hidden = Event()
_seconds_not_counted: list[float] = []


def stream(*purpose: str | int) -> np.random.Generator:
    """Make a random generator that depends on its arguments alone.

    It is the same in any process and whatever ran before, which is what makes a run repeatable.

    Args:
        purpose: Words and numbers that say what the generator is for, usually with the seed.

    Example:
        >>> stream("replay", 0).random() == stream("replay", 0).random()
        True
    """
    return np.random.default_rng(
        int.from_bytes(hashlib.sha256(json.dumps(purpose).encode()).digest())
    )


def digest(value: object) -> str:
    """Hash nested JSON values and arrays to the short text that names things in a store."""
    text = json.dumps(value, sort_keys=True, default=_array_content)
    return hashlib.sha256(text.encode()).hexdigest()[:DIGEST_LENGTH]


def _array_content(value: object) -> object:
    array = np.asarray(value)
    if array.dtype.hasobject:
        raise TypeError(f"cannot hash {type(value).__name__}")
    return [array.dtype.str, array.shape, hashlib.sha256(array.tobytes()).hexdigest()]


def cpu_seconds() -> float:
    """Read the clock by which a run's cost is measured."""
    return time.process_time() - sum(_seconds_not_counted)


@contextmanager
def not_counted() -> Iterator[None]:
    """Stop that clock for work that is done once, so that a run costs the same first or second."""
    started = time.process_time()
    yield
    _seconds_not_counted.append(time.process_time() - started)


def progress(items: Collection[T], title: str, unit: str) -> Generator[T, None, None]:
    """Yield `items`, with a progress bar on standard error if that is a terminal.

    Example:
        >>> sum(progress([1, 2, 3], "adding", unit="number"))
        6
    """
    # Imported late, so that `import peanobench` stays quick.
    from tqdm import tqdm

    hidden = _progress_hidden.is_set() or None
    yield from tqdm(items, desc=title, unit=unit, leave=False, disable=hidden)


def on_first_use(
    package: str, modules: Mapping[str, str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Make a package's `__getattr__` and `__dir__`, for names whose `modules` are slow to load."""

    def attribute(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{modules[name]}"), name)

    return attribute, lambda: sorted({*vars(sys.modules[package]), *modules})


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep torch, if it is in use, to one thread. More slow small models down, and reorder sums."""
    if (torch := sys.modules.get("torch")) is None:
        yield
        return
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def collect_less_garbage() -> None:
    """For a process of our own: search torch's many objects for garbage seldom, and not at exit."""
    gc.set_threshold(10_000)

    @atexit.register
    def freeze() -> None:
        # Triton, which comes with torch for CUDA, would print a page about the objects that stay.
        if "triton" not in sys.modules:
            gc.freeze()


def hide_progress() -> None:
    """Turn off all progress bars in this process."""
    from tqdm import tqdm

    _progress_hidden.set()
    # Its own lock is a semaphore, which a worker that is stopped would leave behind.
    tqdm.set_lock(RLock())
