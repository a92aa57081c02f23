"""How base models are trained."""

from dataclasses import dataclass
from typing import Any, cast

from peanobench.learners.devices import CPU, device_for
from peanobench.models.architecture import Compilable, Model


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

    def compiles(self, model: object) -> bool:
        # A record from a GPU must load where there is none, so only `auto` asks the machine.
        on_cpu = self.accelerator in (CPU, "auto") and self.device == CPU
        return self.kernel and on_cpu and isinstance(model, Compilable)

    def as_run(self, model: Model) -> Model:
        return cast(Any, model).compiled() if self.compiles(model) else model


@dataclass(frozen=True, kw_only=True)
class Attempts(Training):
    """`max_steps` is spent in attempts of `attempt_steps`, each from the start again."""

    attempt_steps: int
    head_steps: int
