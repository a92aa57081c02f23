"""The entry point. A command's module is imported only when called, to keep start-up short."""

import _thread
import argparse
import errno
import logging
import os
import signal
import sys
import time
from contextlib import suppress
from importlib import import_module
from importlib.metadata import version
from typing import NoReturn

from peanobench.cli.output import standard_output
from peanobench.errors import BadInput, RunFailed
from peanobench.sweep.signals import GRACE_SECONDS, SIGNALS, stoppable
from peanobench.utils import collect_less_garbage

COMMANDS = {
    "run": "train and score; takes Hydra overrides such as task=dyck1 method=erm",
    "tune": "search a method's settings on training levels, and print the overrides to use",
    "list": "tasks, methods, models and experiments, and which go together",
    "new": "write a plugin package for a task, model, method or successor of your own",
    "check": "audit a task: its contract, leaks, shortcuts and the order of its levels",
    "status": "done, failed and missing cells of the sweeps in a store",
    "leaderboard": "the ranking, as text, a page, Markdown, LaTeX or CSV, with figures",
    "compare": "the paired difference between two rows of the leaderboard",
    "plot": "a figure for a paper: the rows that you choose, on one task",
    "table": "a LaTeX table for a paper: methods by tasks, with the best in bold",
    "verify": "score stored models again, and name each record whose scores differ",
    "pack": "write a submission: records, models, plugins' code and commands, in one file",
    "export": "every record of a store, as JSON or CSV",
    "wandb": "a Weights & Biases run for every record of a store",
    "show": "one record in full, with the command that repeats it",
    "predict": "apply a stored result to your own inputs",
    "remove": "take crashed, outdated or unwanted records out of a store",
    "induce": "learn a successor from your own automata, and write any level as DOT",
    "reproduce": "published and measured figures, side by side",
}
# A command is the function NAME_command of its module.
MODULES = {
    "sweeps": ("run", "tune", "reproduce"),
    "components": ("list", "new", "check"),
    "records": ("status", "export", "wandb", "show", "predict", "remove"),
    "ranking": ("leaderboard", "compare", "plot", "table"),
    "submitting": ("verify", "pack"),
    "induce": ("induce",),
}
NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


def main() -> int:
    logging.basicConfig(format="%(message)s")
    for number in SIGNALS:
        signal.signal(number, _stop)
    sys.unraisablehook = _stop_regardless
    collect_less_garbage()
    try:
        with standard_output():
            stoppable(_dispatch)(sys.argv[1:])
    except (BadInput, RunFailed) as error:
        print(f"peano: {error}", file=sys.stderr)
        return 2 if isinstance(error, BadInput) else 1
    except BrokenPipeError:
        # The reader has gone, as `head` does.
        return 1
    except OSError as error:
        if error.errno in NO_ROOM:
            print(
                f"peano: cannot write {error.filename or 'a file'}: {error.strerror}",
                file=sys.stderr,
            )
            return 1
        if error.filename is None:
            raise
        print(f"peano: cannot use {error.filename}: {error.strerror}", file=sys.stderr)
        return 2
    return 0


def _dispatch(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="peano",
        usage="peano COMMAND [ARGUMENTS]",
        description="A benchmark suite for easy-to-hard generalisation.\n\ncommands:\n"
        + "\n".join(f"  {name:13}{summary}" for name, summary in COMMANDS.items()),
        epilog='"peano run" alone is the demonstration. Every command has its own --help.',
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", help=argparse.SUPPRESS)
    parser.add_argument(
        "--version", action="version", version=f"peanobench {version('peanobench')}"
    )
    command = parser.parse_args(arguments[:1]).command
    if command not in COMMANDS:
        raise BadInput.unknown("command", command, COMMANDS)
    (module,) = (name for name, commands in MODULES.items() if command in commands)
    getattr(import_module(f"peanobench.cli.{module}"), f"{command}_command")(arguments[1:])


def _stop(number: int, _frame: object) -> NoReturn:
    """Unwind, so that partial files are removed, and exit as a shell expects after a signal."""
    _thread.start_new_thread(_leave_at_last, (128 + number,))
    with suppress(OSError):
        os.write(2, b"\npeano: stopped; what was finished is in the store\n")
    raise SystemExit(128 + number)


def _leave_at_last(status: int) -> None:
    """Some code catches every exception, or never returns. The store is safe from any exit."""
    time.sleep(GRACE_SECONDS + 1)
    os._exit(status)


def _stop_regardless(unraisable: "sys.UnraisableHookArgs") -> None:
    """Exit if a signal's exception was raised inside a finaliser, where Python would drop it."""
    error = unraisable.exc_value
    if isinstance(error, SystemExit) and isinstance(error.code, int):
        os._exit(error.code)
    sys.__unraisablehook__(unraisable)
