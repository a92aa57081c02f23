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


@dataclass(frozen=True)
class Attempts(Training):
    """`max_steps` is spent in attempts of `attempt_steps`, each from the start again."""

    attempt_steps: int
    head_steps: int
