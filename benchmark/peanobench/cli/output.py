"""Standard output, which takes any text, and says so when it cannot be written to."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

from peanobench.errors import RunFailed

DESCRIPTOR = 1


@contextmanager
def standard_output() -> Iterator[None]:
    """Write UTF-8 to a file or a pipe, whatever the system's own encoding is."""
    if (given := sys.__stdout__) is None:
        raise RunFailed("cannot write to standard output: it is closed")
    if sys.stdout is not given:
        # A program that calls `main` has put its own there.
        yield
        return
    if given.isatty():
        # A terminal has an encoding of its own.
        given.reconfigure(errors="backslashreplace")
        yield
        return
    file = io.BufferedWriter(_Output(DESCRIPTOR, "w", closefd=False))
    text = io.TextIOWrapper(file, "utf-8", "backslashreplace", line_buffering=given.write_through)
    with redirect_stdout(text):
        try:
            yield
        finally:
            text.flush()


class _Output(io.FileIO):
    def write(self, content: Any, /) -> int:
        try:
            return super().write(content)
        except OSError as error:
            # Otherwise Python would try again as it exits, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), DESCRIPTOR)
            if isinstance(error, BrokenPipeError):
                raise
            raise RunFailed(f"cannot write to standard output: {error.strerror}") from error
