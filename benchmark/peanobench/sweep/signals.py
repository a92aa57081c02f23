"""Making sure that Ctrl-C and SIGTERM stop the work, whatever code they land in.

A signal's handler stops a program by raising an exception. Libraries and plugins can catch that
exception, or turn it into another. So it is also kept, as the standing order to stop. While an
order stands nothing is written, and it is raised again and again until the work has ended.
"""

import _thread
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from functools import wraps
from types import FrameType
from typing import Any, ClassVar, ParamSpec, TypeVar

from peanobench.errors import STANDING_ORDER, causes_of, stop_if_ordered

P = ParamSpec("P")
T = TypeVar("T")

SIGNALS = signal.SIGINT, signal.SIGTERM
REPEAT_SECONDS = 0.05
# How long code may go on cleaning up after a signal before that is interrupted too.
GRACE_SECONDS = 3


def stoppable(work: Callable[P, T]) -> Callable[P, T]:
    """Make `work` end with the exception of any signal that comes while it runs.

    The handlers that are in place decide what a signal means, and are put back afterwards.
    """

    @wraps(work)
    def guarded(*arguments: P.args, **keywords: P.kwargs) -> T:
        if threading.current_thread() is not threading.main_thread():
            return work(*arguments, **keywords)
        if _Guard.is_up:
            stop_if_ordered()
            return work(*arguments, **keywords)
        guard = _Guard()
        try:
            guard.install()
            return work(*arguments, **keywords)
        finally:
            # Python runs no handler before this line, as it calls nothing.
            guard.ended = True
            guard.remove()

    return guarded


class _Guard:
    is_up: ClassVar[bool] = False

    def __init__(self) -> None:
        handlers: dict[int, Any] = {number: signal.getsignal(number) for number in SIGNALS}
        # Without a handler, the system itself ends the process.
        self._handlers = {number: each for number, each in handlers.items() if callable(each)}
        self.ended, self._deadline, self._repeating = False, 0.0, threading.Lock()

    def install(self) -> None:
        _Guard.is_up = True
        for number in self._handlers:
            signal.signal(number, self._on_signal)

    def remove(self) -> None:
        """Put the handlers back, and raise the order if there is one."""
        try:
            with self._repeating:
                for number, handler in self._handlers.items():
                    signal.signal(number, handler)
            stop_if_ordered()
        finally:
            _Guard.is_up = False
            STANDING_ORDER.clear()

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        if not _Guard.is_up:
            # A library has kept this handler, and put it back too late.
            self._handlers[number](number, frame)
            return
        if not STANDING_ORDER:
            try:
                self._handlers[number](number, frame)
                return
            except BaseException as order:
                STANDING_ORDER.append(order)
            self._deadline = time.monotonic() + GRACE_SECONDS
            # `threading` takes locks, which the interrupted code may hold.
            _thread.start_new_thread(self._repeat, (number,))
        is_unwinding = STANDING_ORDER[0] in causes_of(sys.exception())
        is_in_grace = is_unwinding and time.monotonic() < self._deadline
        if not (self.ended or is_in_grace or _is_importing_torch(frame)):
            raise STANDING_ORDER[0]

    def _repeat(self, number: int) -> None:
        while not self.ended:
            time.sleep(REPEAT_SECONDS)
            with self._repeating:
                if not self.ended:
                    _thread.interrupt_main(signal.Signals(number))


def _is_importing_torch(frame: FrameType | None) -> bool:
    """An exception there can abort the process from C++, or leave a notebook with half of torch."""
    return any(
        (each.f_code.co_name, each.f_globals.get("__name__")) == ("<module>", "torch")
        for each, _ in traceback.walk_stack(frame)
    )
