"""How base models are trained."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Training:
    max_steps: int
    early_stop: bool
    batch_size: int
    learning_rate: float
    weight_decay: float
    clip_norm: float
