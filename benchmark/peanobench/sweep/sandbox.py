"""Running a plugin's code in a throwaway process, to see what it does without keeping any of it.

That process prints nothing, changes no file and reaches no network. This guards against accidents,
such as a trial that overwrites a model which the plugin once saved. It would not stop malice.
"""

import builtins
import io
import logging
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NoReturn

from peanobench.config.tracing import WRITES

Send = Callable[[object], None]

# Audit events that change something outside the process. The first argument of these is a file.
ON_FILES = ("open", "os.remove", "os.rename", "os.truncate", "os.utime", "shutil.rmtree")
OUTWARDS = ("socket.connect", "subprocess.Popen", "os.system", "os.kill", "os.killpg", "os.fork")


def run_apart(function: Callable[[Send], None]) -> list[Any]:
    """Call `function` in a new process, and give all that it sent before it ended, in any way."""
    if not _may_fork():
        return _in_new_interpreter(function)
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        _serve(function, writing)
    os.close(writing)
    try:
        with os.fdopen(reading, "rb") as pipe:
            return _received(pipe)
    finally:
        with suppress(ProcessLookupError, ChildProcessError):
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


def _may_fork() -> bool:
    """A fork saves seconds of imports, but breaks macOS's libraries, and torch on a GPU."""
    torch = sys.modules.get("torch")
    return sys.platform == "linux" and not (torch and torch.cuda.device_count())


def _in_new_interpreter(function: Callable[[Send], None]) -> list[Any]:
    # This pickles the classes of a script or a notebook by their code.
    from joblib import wrap_non_picklable_objects

    # Without -P, a user's random.py in the working folder would shadow Python's.
    command = [sys.executable, "-P", "-c", f"from {__name__} import main; main()"]
    given = pickle.dumps(sys.path) + pickle.dumps(wrap_non_picklable_objects(function))
    return _received(io.BytesIO(subprocess.run(command, input=given, capture_output=True).stdout))


def _received(pipe: IO[bytes]) -> list[Any]:
    messages = []
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            messages.append(pickle.load(pipe))
    return messages


def _serve(function: Callable[[Send], None], pipe: int) -> NoReturn:
    try:
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, signal.SIG_DFL)
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in 0, 1, 2:
            os.dup2(nowhere, descriptor)
        # A notebook's streams have no descriptor, and handlers of the log hold on to them.
        sys.stdout = sys.stderr = os.fdopen(nowhere, "w")
        logging.disable()
        with os.fdopen(pipe, "wb", buffering=0) as messages:
            function(lambda message: pickle.dump(message, messages))
    finally:
        os._exit(0)


def change_nothing(written: Callable[[Path], None]) -> None:
    """From now on, drop what this process writes to files, and refuse it any other change.

    `written` is called with each file that it would have changed.
    """
    real_open, own = builtins.open, {os.devnull}

    def open_harmlessly(file: Any, mode: str = "r", *arguments: Any, **keys: Any) -> Any:
        if not (isinstance(file, int) or keys.get("opener") or set(mode).isdisjoint("wa")):
            written(Path(os.fsdecode(file)).absolute())
            file = os.devnull
        return real_open(file, mode, *arguments, **keys)

    def guard(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ON_FILES and event not in OUTWARDS:
            return
        if event in ON_FILES and (isinstance(arguments[0], int) or str(arguments[0]) in own):
            return
        if event == "open" and arguments[2] & os.O_EXCL:
            # A new temporary file destroys nothing.
            own.add(str(arguments[0]))
        elif event != "open" or arguments[2] & WRITES:
            for file in arguments[: 2 if event == "os.rename" else event in ON_FILES]:
                written(Path(os.fsdecode(file)).absolute())
            raise PermissionError(f"{event} is not allowed in a trial")

    builtins.open = io.open = open_harmlessly
    if torch := sys.modules.get("torch"):
        # It opens its file in C++.
        vars(torch)["save"] = lambda *arguments, **keys: None
    sys.addaudithook(guard)


def main() -> None:
    """Serve in a new interpreter. Only the messages go to standard output."""
    results = os.dup(1)
    os.dup2(2, 1)
    sys.path[:] = pickle.load(sys.stdin.buffer)
    _serve(pickle.load(sys.stdin.buffer), results)
