"""Compiling with Numba, and caching the result for each revision of the code and processor."""

import inspect
import logging
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import wraps
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, ParamSpec, TypeVar, cast

import llvmlite.binding
import numba
from filelock import FileLock
from numba.core.codegen import get_host_cpu_features

from peanobench.utils import digest, not_counted

log = logging.getLogger(__name__)

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

PROCESSOR = numba.config.CPU_NAME or llvmlite.binding.get_host_cpu_name()
FEATURES = numba.config.CPU_FEATURES
if FEATURES is None:
    FEATURES = get_host_cpu_features()

# Compiled code allocates nothing and raises nothing, so it needs no reference counts or checks.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
# A process that has waited this long for another to compile does the work itself.
LOCK_TIMEOUT_SECONDS = 120


def compiled(function: Function) -> Function:
    """Decorate a function that only other compiled code calls. It is inlined into its callers."""
    return cast(
        Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **OPTIONS)(function)
    )


def not_inlined(function: Function) -> Function:
    """The same for a large function with many callers, whose copies would be slow to compile."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **OPTIONS)(function))


def entry(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Decorate a function that Python calls, with positional arguments of fixed types.

    The first call compiles it, with everything that it calls, or loads it from the cache on disk.
    """
    # Numba names its cache files after the function, and watches only the file that defines it.
    # With a hash of all its package's sources in the name, a change to any of them is compiled.
    paths = [Path(__file__), *sorted(Path(inspect.getfile(function)).parent.rglob("*.py"))]
    sources = [path.read_text("utf-8") for path in paths]
    function.__qualname__ += f"_{digest([sources, PROCESSOR, FEATURES, numba.__version__])}"
    dispatcher: Any = numba.njit(**OPTIONS)(function)

    @wraps(function)
    def call(*arguments: Parameters.args, **_: Parameters.kwargs) -> Result:
        if not dispatcher.overloads:
            with not_counted():
                _load_or_compile(dispatcher, tuple(map(numba.typeof, arguments)))
        result: Result = dispatcher(*arguments)
        return result

    return call


def _load_or_compile(dispatcher: Any, signature: tuple[Any, ...]) -> None:
    """Load the function from the cache, or compile it. An unwritable cache is not an error."""
    cached = False
    with ExitStack() as held, suppress(OSError):
        with suppress(RuntimeError, OSError):
            dispatcher.enable_caching()
            # Of workers that start together, one compiles and the others wait to load it.
            folder, name = Path(dispatcher.stats.cache_path), dispatcher.__qualname__
            held.enter_context(FileLock(folder / f"{name}.lock", timeout=LOCK_TIMEOUT_SECONDS))
            cached = any(folder.glob(f"*{name}*.nbc"))
        if not cached:
            log.info("compiling the function %r", dispatcher.__name__)
        try:
            dispatcher.compile(signature)
        except (EOFError, UnpicklingError):
            # The cache file is truncated, and `recompile` clears it.
            dispatcher.recompile()
            dispatcher.compile(signature)
    dispatcher.disable_compile()
