"""How a job ended."""

import traceback
from dataclasses import dataclass

from hydra.core.utils import JobReturn


@dataclass(frozen=True)
class Ending:
    """A job that died could not store its own crash. `last_words` are what is known of it."""

    troubles: list[str]
    last_words: str | None = None


def ending_of(returned: JobReturn) -> Ending:
    # The public property would print the error as well as raise it.
    value = returned._return_value
    if isinstance(value, BaseException):
        return death(f"{type(value).__name__}: {value}", value)
    return Ending(value)


def death(cause: str, error: BaseException) -> Ending:
    return Ending([cause], "".join(traceback.format_exception(error)))
