"""Checks of callbacks and models that are made before anything trains."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
from lightning.pytorch import Callback, callbacks

from peanobench.config.fingerprint import words_in
from peanobench.data import PAD
from peanobench.errors import BadInput
from peanobench.training.monitor import LOSS, RATE, VALIDATION_RISK
from peanobench.training.network import Network, seeded_torch
from peanobench.training.trainer import ModelTrainer
from peanobench.utils import stream

METRICS = VALIDATION_RISK, "val/loss", LOSS, RATE
NOT_REPEATABLE = "a result must not depend on the clock; set train.max_steps"
REFUSED = {
    callbacks.BatchSizeFinder: "it would change train.batch_size behind the record; use peano tune",
    callbacks.LearningRateFinder: "its trial steps would go uncounted; use peano tune",
    callbacks.BasePredictionWriter: "Trainer.predict is never called; use a result's predict",
    callbacks.OnExceptionCheckpoint: "a job resumes from the store's own checkpoints",
}


def check_callbacks(given: Sequence[object], module_words: Collection[str]) -> None:
    """`module_words` are those in the code and config of the user's LightningModule, if any."""
    words = set(module_words)
    for each in given:
        # A callback that watches a metric names it, and that is no sign that anything logs it.
        words |= words_in(each) - {getattr(each, "monitor", None)} if _may_log(each) else set()
    keys = Counter[str]()
    for each in given:
        name, monitor = type(each).__name__, getattr(each, "monitor", None)
        if not isinstance(each, Callback):
            raise BadInput(f"{name} is not one of lightning.pytorch's callbacks")
        for cls, reason in REFUSED.items():
            if isinstance(each, cls):
                raise BadInput(f"the callback {name} cannot be honoured: {reason}")
        if isinstance(each, callbacks.Timer) and each.time_remaining() is not None:
            raise BadInput(f"the callback {name} cannot be honoured: {NOT_REPEATABLE}")
        if isinstance(monitor, str) and monitor.startswith("test/risk"):
            raise BadInput(
                f"{name} cannot monitor {monitor}: unseen levels must not guide training"
            )
        if isinstance(monitor, str) and monitor not in METRICS and not _may_be_made(monitor, words):
            raise BadInput.unknown(f"metric for {name} to monitor", monitor, METRICS)
        keys[each.state_key] += type(each).state_dict is not Callback.state_dict
    if twice := [key for key, count in keys.items() if count > 1]:
        raise BadInput(f"Lightning takes only one callback {twice[0]}")


def _may_log(callback: object) -> bool:
    is_lightnings = type(callback).__module__.startswith("lightning.")
    return not is_lightnings or isinstance(callback, callbacks.LambdaCallback)


def _may_be_made(metric: str, words: Collection[str]) -> bool:
    """A name may be put together as the code runs, so a part of it is enough."""
    logs = not {"log", "log_dict", "callback_metrics"}.isdisjoint(words)
    return logs and any(word == metric or (len(word) > 2 and word in metric) for word in words)


def looks_ahead(trainer: ModelTrainer) -> bool:
    """Tell whether an untrained network's output depends on a label that is fed back later."""
    space = trainer.space
    word = [0, 0, space.blank, space.blank + 1]
    inputs = np.array([[*word, space.blank + 1], [*word, PAD]])
    with seeded_torch(stream("looks ahead")):
        network = Network(trainer.build(compiled=False), space)
    logits = []
    for row in inputs:
        with seeded_torch(stream("looks ahead")):
            logits.append(network.logits(row[None])[0, :-1])
    return not np.allclose(logits[0], logits[1], atol=1e-5)
