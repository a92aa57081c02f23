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
    try:
        return Ending(returned.return_value)
    except Exception as error:
        return death(f"{type(error).__name__}: {error}", error)


def death(cause: str, error: BaseException) -> Ending:
    return Ending([cause], "".join(traceback.format_exception(error)))
