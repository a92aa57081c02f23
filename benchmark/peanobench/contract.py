"""What every hypothesis must do, so that a slip in one is an error and not a score.

Its answers are indices of labels, and an example's answer does not depend on the rest of its batch.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peanobench.data import NO_ANSWER, PAD, Batch, Flags, Ints, Space, is_real, subset
from peanobench.errors import BadInput

MUST_RETURN = (
    "a hypothesis must return whole numbers in the shape of the targets, and not logits or "
    f"probabilities: for each, the index of a label in space.labels, or {NO_ANSWER} for no answer"
)
DECLARE = "give its class the attribute random_answers = True"
PROBED_EXAMPLES = 32
EXTRA_PADDING = 2
# Enough to notice a model that guesses for only one example.
REPEATS = 20


class ContractError(BadInput):
    """A component has broken the contract. The message says how, so no traceback is shown."""


def as_array(given: Any, who: str) -> NDArray[Any]:
    """Take answers as a list, a tensor or an array."""
    try:
        return np.asarray(given.detach().cpu() if hasattr(given, "detach") else given)
    except (TypeError, ValueError) as error:
        raise ContractError(f"{who} gave answers that make no array; {MUST_RETURN}") from error


def checked_answers(space: Space, given: Any, targets: Ints, who: str = "the method") -> Ints:
    """Give the answers as integers. What stands where `targets` has `PAD` does not matter."""
    if (outputs := as_array(given, who)).shape != targets.shape:
        got = f"the shape {outputs.shape}" if outputs.ndim else repr(given)
        raise ContractError(f"{who} gave {got} for targets of shape {targets.shape}; {MUST_RETURN}")
    highest = np.inf if space.labels is None else len(space.labels) - 1
    if (
        outputs.dtype.kind == "i"
        and NO_ANSWER <= outputs.min(initial=0) <= outputs.max(initial=0) <= highest
    ):
        return outputs
    scored = targets != PAD
    if outputs.dtype.hasobject:
        outputs = np.array(np.where(scored, outputs, NO_ANSWER).tolist())
    if outputs.dtype.kind not in "biuf":
        first = outputs.ravel().tolist()[0]
        raise ContractError(f"{who} gave answers such as {first!r}; {MUST_RETURN}")
    invalid = np.zeros_like(scored)
    if outputs.dtype.kind == "f":
        invalid |= ~np.isfinite(outputs) | (outputs != outputs.round())
        outputs = np.where(scored, outputs, NO_ANSWER)
    if space.labels is not None:
        invalid |= (outputs < NO_ANSWER) | (outputs >= len(space.labels))
    if (invalid := invalid & scored).any():
        known = "" if space.labels is None else f", and there are {len(space.labels)} labels"
        raise ContractError(f"{who} gave the answer {outputs[invalid][0]:g}{known}; {MUST_RETURN}")
    return outputs.clip(-(2**62), 2**62).astype(int) if outputs.dtype.kind == "f" else outputs


def check_independence(
    answer: Callable[[Ints], NDArray[Any]], batch: Batch, who: str, hint: str = ""
) -> str | None:
    """Refuse an `answer`, of labels or logits, that depends on an example's neighbours.

    Returns:
        A warning, if it depends on how much padding there is, or is random.
    """
    batch = subset(batch, np.unique(np.linspace(0, len(batch) - 1, PROBED_EXAMPLES).astype(int)))
    inputs, scored, everyone = batch.inputs, batch.targets != PAD, np.full(len(batch), True)
    usual = np.array(answer(inputs.copy()))

    def changes(other: Ints, rows: Flags) -> int:
        outputs = answer(other.copy())[tuple(map(slice, usual.shape))]
        # Labels are compared exactly, and logits to within rounding.
        close = np.isclose(outputs, usual, 1e-4 * (usual.dtype.kind == "f"), 1e-5, equal_nan=True)
        differs = ~close.reshape(*scored.shape, -1).all(axis=-1) & scored
        return int(differs.reshape(len(rows), -1).any(axis=1)[rows].sum())

    # The examples that are kept stay in place in a batch as large and as long, and so round alike.
    sizes = _present(inputs).reshape(len(inputs), -1).sum(axis=1)
    for kept in np.arange(len(batch)) % 2 == 0, np.arange(len(batch)) % 2 == 1:
        kept[sizes.argmax()] = True
        for neighbour in {0, len(batch) - 1, int(sizes.argmin())}:
            if not changes(inputs[np.where(kept, np.arange(len(batch)), neighbour)], kept):
                continue
            if any(changes(inputs, everyone) for _ in range(REPEATS)):
                return (
                    f"{who} answers the same inputs in different ways; if it is meant to, {DECLARE}"
                )
            raise ContractError(
                f"{who} gives an example another answer when its neighbours in the batch "
                f"change{hint}. If its answers are meant to be random, {DECLARE}"
            )
    # A model of inputs that are all of one size need not take padding at all.
    with suppress(Exception):
        if sizes.min() < sizes.max() and changes(_padded(inputs), everyone):
            return (
                f"the answers of {who} depend on how much padding follows an input, so they can "
                "change with the longest input of the batch"
            )
    return None


def has_random_answers(*components: object) -> bool:
    """Tell whether any of these classes or objects declares that its answers are random."""
    return any(getattr(each, "random_answers", False) is True for each in components)


def answered(space: Space, inputs: Ints) -> Flags:
    """Mark the places, in the shape of the targets, that are not padding."""
    if space.form == "word":
        return np.full(len(inputs), True)
    present = _present(inputs)
    return present if space.form == "grid" else np.c_[np.full(len(inputs), True), present]


def _present(inputs: Ints) -> Flags:
    return np.asarray(~np.isnan(inputs[..., 0]) if is_real(inputs) else inputs != PAD)


def _padded(inputs: Ints) -> Ints:
    margins = [(0, 0), (0, EXTRA_PADDING), *[(0, 0)] * (inputs.ndim - 2)]
    return np.pad(inputs, margins, constant_values=np.nan if is_real(inputs) else PAD)


@dataclass
class Numbers:
    """Whether all that networks gave was finite. A method may turn NaN into a valid answer."""

    finite: bool = True


_numbers: ContextVar[Numbers | None] = ContextVar("numbers", default=None)


@contextmanager
def watching_numbers() -> Iterator[Numbers]:
    token = _numbers.set(numbers := Numbers())
    try:
        yield numbers
    finally:
        _numbers.reset(token)


def note_not_finite() -> None:
    if (numbers := _numbers.get()) is not None:
        numbers.finite = False
