"""How base models are trained."""

from dataclasses import dataclass

from peanobench.learners.devices import CPU, device_for


@dataclass(frozen=True, kw_only=True)
class Training:
    max_steps: int
    early_stop: bool
    batch_size: int
    learning_rate: float
    weight_decay: float
    clip_norm: float
    accelerator: str = CPU
    kernel: bool = True

    @property
    def device(self) -> str:
        return device_for(self.accelerator)


@dataclass(frozen=True, kw_only=True)
class Attempts(Training):
    """`max_steps` is spent in attempts of `attempt_steps`, each from the start again."""

    attempt_steps: int
    head_steps: int
