"""What the learners need of a model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeVar, runtime_checkable

from torch import Tensor, nn

from peanobench.core.data import Space
from peanobench.core.protocols import AS_CONFIGURED, Shape

if TYPE_CHECKING:
    # Numba is slow to import, so only a model that uses it pays.
    from peanobench.kernel.recurrent.layout import Layout


class Sized(Protocol):
    """A frozen dataclass with the fields `hidden` and `context`, which mean what a `Shape`'s do.

    Along any axis of its weights, the hidden units come last, in whole groups of `hidden`.
    """

    @property
    def hidden(self) -> int: ...

    @property
    def features(self) -> int:
        """The width of what its network's method `features` gives: all that the readout sees."""


class Architecture(Sized, Protocol):
    def build(self, space: Space) -> nn.Module:
        """A fresh network from inputs (n, ...) to scores (n, ..., width of the readout).

        If it reads a context, that is its second argument.
        """


@runtime_checkable
class Stackable(Protocol):
    def stacked(
        self, space: Space, weights: Mapping[str, Tensor], inputs: Tensor, context: Tensor | None
    ) -> Tensor:
        """Many networks at once: inputs (replicas, ..., n) to scores (replicas, width, ..., n).

        `weights` has the parameters of `build`, each with a first axis of replicas.
        """


@runtime_checkable
class Compilable(Protocol):
    def compiled(self) -> Self:
        """The same model, whose networks compute through the kernel where they can."""


@runtime_checkable
class Fusable(Protocol):
    def layout(self, space: Space) -> "Layout":
        """The network of `build` as the kernel knows it, which makes whole updates of it."""


Model = TypeVar("Model", bound=Sized)


def shaped(model: Model, shape: Shape) -> Model:
    # A user's model needs the fields of `Sized` only for a method that reshapes it.
    if shape == AS_CONFIGURED:
        return model
    fields: Any = model
    changed: Model = replace(fields, hidden=shape.hidden or model.hidden, context=shape.context)
    return changed


def at_every_position(context: Tensor, positions: tuple[int, ...]) -> Tensor:
    """A context as (n, *positions, width), whether or not it differs between positions."""
    if context.ndim == 2:
        context = context.view(len(context), *(1 for _ in positions), -1)
    return context.expand(-1, *positions, -1)
