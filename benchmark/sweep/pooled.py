"""What a job does first in a worker of joblib's pool."""

import atexit
import gc
import multiprocessing
import os
import time
from functools import cache
from threading import Thread

from peanobench.core.progress import hide_progress

WATCH_SECONDS = 0.1


@cache
def settle_in() -> None:
    process = multiprocessing.current_process()
    if not process.name.startswith("LokyProcess"):
        return
    # Several workers would draw over each other.
    hide_progress()
    atexit.register(gc.freeze)
    # Not asked of the system, since the sweep may be dead already.
    parent = vars(process)["_parent_pid"]
    if os.name == "posix":
        Thread(target=_end_with, args=[parent], daemon=True).start()


def _end_with(parent: int) -> None:
    """A worker whose sweep was killed would go on with the queue, and then idle for minutes."""
    while os.getppid() == parent:
        time.sleep(WATCH_SECONDS)
    os._exit(1)
