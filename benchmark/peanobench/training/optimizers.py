"""The optimiser and the learning rate of each step, as the `train` keys give them."""

from typing import Any, Protocol

import numpy as np
import torch
from lightning.pytorch.utilities.types import OptimizerLRScheduler

from peanobench.data import Floats

OPTIMIZERS = {"adamw": torch.optim.AdamW, "adam": torch.optim.Adam, "sgd": torch.optim.SGD}


class OptimizerConfig(Protocol):
    @property
    def optimizer(self) -> str: ...
    @property
    def learning_rate(self) -> float: ...
    @property
    def weight_decay(self) -> float: ...
    @property
    def schedule(self) -> str: ...
    @property
    def warmup_steps(self) -> int: ...


def make_optimizer(parameters: Any, config: OptimizerConfig) -> torch.optim.Optimizer:
    rates: dict[str, Any] = {"lr": config.learning_rate, "weight_decay": config.weight_decay}
    optimizer: torch.optim.Optimizer = OPTIMIZERS[config.optimizer](parameters, fused=True, **rates)
    return optimizer


def schedule_factors(config: OptimizerConfig, steps: int, done: int, updates: int) -> Floats:
    """Give the share of the full rate for `updates` updates after those `done`, of `steps` in all.

    It rises in a line to 1 at the last step of the warm-up. A schedule then falls towards 0, which
    it would reach one step after the last.
    """
    before, warmup = np.arange(done, done + updates), config.warmup_steps
    passed = (before - warmup) / max(1, steps - warmup)
    match config.schedule:
        case "linear":
            after = 1 - passed
        case "cosine":
            after = (1 + np.cos(np.pi * passed)) / 2
        case _:
            after = np.ones(updates)
    return np.where(before < warmup, (before + 1) / max(1, warmup), after)


def learning_rates(config: OptimizerConfig, steps: int, done: int, updates: int) -> list[float]:
    """Give the rates themselves, for the same updates as `schedule_factors`."""
    factors = schedule_factors(config, steps, done, updates)
    return [config.learning_rate * float(each) for each in factors]


def for_lightning(parameters: Any, config: OptimizerConfig, steps: int) -> OptimizerLRScheduler:
    """Give what `configure_optimizers` returns, for a training of `steps` steps."""
    optimizer = make_optimizer(parameters, config)
    # Without a scheduler, a rate that a callback sets stays as it was set.
    if config.schedule == "constant" and not config.warmup_steps:
        return optimizer
    scheduler = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda done: float(schedule_factors(config, steps, done, 1)[0])
    )
    return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}
