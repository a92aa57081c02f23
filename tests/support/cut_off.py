"""Jobs that are cut off at their checkpoints."""

import json

from peanobench.store.store import FolderCache
from peanobench.sweep.job import train_and_score
from peanobench.training.cache import BaseModelCache, CheckpointManager
from peanobench.utils import digest


class CutOff(BaseException):
    pass


class Impatient(FolderCache):
    """Ends the job after every few checkpoints."""

    def __init__(self, folder, patience):
        super().__init__(folder)
        self.patience, self.written = patience, 0

    def put(self, key, state):
        super().put(key, state)
        self.written += 1
        if self.written % self.patience == 0:
            raise CutOff


def run_job(config, checkpoints, folder, interval=0):
    manager = CheckpointManager(checkpoints, "job", interval)
    cache = BaseModelCache(FolderCache(folder / "base_models"), "", manager, reuse=True)
    return train_and_score(config, [0, 1], cache)


def essence(results):
    return [
        (json.dumps(record | {"finished_at": None, "cost": None}), digest(state))
        for record, state in results
    ]
