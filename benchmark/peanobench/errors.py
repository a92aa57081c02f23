"""The errors that reach a user as a line or two, without a traceback."""

import difflib
import traceback
from collections.abc import Iterable
from typing import Self

# The exception of a signal that has come, until the work has ended. See `sweep/signals.py`.
STANDING_ORDER: list[BaseException] = []


class BadInput(Exception):
    """Something that the user gave cannot be used. The command line exits with 2.

    Raise it from a task, model or method to refuse an option, with a message that names the cause.
    """

    @classmethod
    def unknown(cls, what: str, given: str, valid: Iterable[str]) -> Self:
        """Make the error for a name that is not one of `valid`, pointing to the nearest that is.

        Example:
            >>> print(BadInput.unknown("cell", "lsmt", ["gru", "lstm"]))
            unknown cell 'lsmt'; the nearest is 'lstm'
            valid: gru, lstm
        """
        choices = sorted(valid)
        nearest = difflib.get_close_matches(given.lower(), choices, n=1, cutoff=0)
        hint = f"; the nearest is {nearest[0]!r}" if nearest else ""
        return cls(f"unknown {what} {given!r}{hint}\nvalid: {', '.join(choices) or 'none'}")


class RunFailed(Exception):
    """A job crashed, or a check failed. The command line exits with 1."""


def raised_in(error: BaseException) -> str:
    """The top-level package of the code that raised `error`."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def check_range(given: str, value: float, low: float, high: float) -> None:
    """Refuse `value` outside `low` to `high`. `given` is how the user wrote it."""
    if not low <= value <= high:
        raise BadInput(f"{given} is out of range: it must be from {low:,} to {high:,}")


def causes_of(error: BaseException | None) -> list[BaseException]:
    """List `error`, and the exceptions that were being handled when it was raised."""
    found: list[BaseException] = []
    while error is not None and error not in found:
        found.append(error)
        error = error.__context__
    return found


def stop_if_ordered() -> None:
    """Raise the exception of a signal again, if there was one and something has caught it."""
    if STANDING_ORDER:
        raise STANDING_ORDER[0] from None


def is_order_to_stop(error: BaseException) -> bool:
    """Tell a signal, or submitit's time limit, from a crash. An exit from a plugin is a crash."""
    if STANDING_ORDER or any(isinstance(each, KeyboardInterrupt) for each in causes_of(error)):
        return True
    origin = raised_in(error)
    from_signal = isinstance(error, SystemExit) and origin in ("peanobench", "lightning")
    return from_signal or origin == "submitit"
