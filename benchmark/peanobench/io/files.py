"""Reading a user's text, and writing a file whole or not at all."""

import os
import sys
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from peanobench.errors import BadInput, stop_if_ordered
from peanobench.limits import MAX_INPUT_CHARACTERS, MAX_INPUT_LINES

PARTIAL = ".partial"


def read_text(file: str, most_characters: int) -> str:
    """The text of `file`, or of standard input for "-"."""
    with opened(file) as stream:
        text = stream.read(most_characters + 1)
    if len(text) > most_characters:
        raise BadInput(f"{file} is past the limit of {most_characters:,} characters")
    return text


@contextmanager
def opened(file: str | Path) -> Iterator[TextIO]:
    source = sys.stdin.fileno() if file == "-" else Path(file)
    try:
        with open(source, encoding="utf-8-sig", closefd=file != "-") as stream:
            yield stream
    except OSError as error:
        raise BadInput(f"cannot read {file}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise BadInput(f"{file} is not UTF-8 text; save it as UTF-8") from error


def read_lines(file: str) -> list[str]:
    text = read_text(file, MAX_INPUT_CHARACTERS)
    lines = text.removesuffix("\n").split("\n", MAX_INPUT_LINES) if text else []
    if len(lines) > MAX_INPUT_LINES:
        raise BadInput(f"{file} is past the limit of {MAX_INPUT_LINES:,} lines")
    return lines


def write_output(out: Path, content: bytes) -> None:
    """Write to the path that a user named."""
    try:
        # A device or a pipe must be written to, not replaced.
        if out.exists() and not out.is_file():
            out.write_bytes(content)
        else:
            out.parent.mkdir(parents=True, exist_ok=True)
            write_whole({out.resolve(): content})
    except OSError as error:
        raise BadInput(f"cannot write {out}: {error.strerror}") from error


def write_whole(files: Mapping[Path, bytes]) -> None:
    """Write files under temporary names and then rename them, so a full disk changes none."""
    # Work that a signal has cut short may look finished.
    stop_if_ordered()
    partials = {path: path.with_name(f".{uuid.uuid4().hex}{PARTIAL}") for path in files}
    try:
        for path, partial in partials.items():
            with partial.open("wb") as file:
                file.write(files[path])
                file.flush()
                os.fsync(file.fileno())
        for path, partial in partials.items():
            partial.replace(path)
    finally:
        for partial in partials.values():
            partial.unlink(missing_ok=True)
