"""Whether a task's examples are what its space says."""

import numpy as np

from peanobench.audit.findings import Finding, named
from peanobench.audit.samples import Samples
from peanobench.data import PAD, Batch, Space, word_lengths

CLAIM = Finding("The examples have the shapes and values of the task's space")


def check_shapes(samples: Samples) -> Finding:
    sets = [(name, batch) for name, _, batch in samples.every_set()]
    if (long := samples.datasets.length_control(samples.depth, samples.horizon)) is not None:
        sets.append(("the length control", long))
    for name, batch in sets:
        if fault := _fault(samples.space, batch):
            return CLAIM.failed(f"{name}: {fault}")
    return CLAIM.stands(f"on {named(samples.tests)}")


def _fault(space: Space, batch: Batch) -> str | None:
    if not isinstance(batch, Batch):
        return f"it is a {type(batch).__name__}, and not a Batch"
    for name, array in ("inputs", batch.inputs), ("targets", batch.targets):
        if not isinstance(array, np.ndarray) or array.dtype.kind != "i":
            kind = getattr(array, "dtype", type(array).__name__)
            return f"its {name} must be an array of signed integers, not {kind}"
    if not len(batch):
        return "it is empty"
    return _shape_fault(space.form, batch) or _value_fault(space, batch)


def _shape_fault(form: str, batch: Batch) -> str | None:
    inputs, targets = batch.inputs.shape, batch.targets.shape
    if len(inputs) != (axes := 3 if form == "grid" else 2):
        return f"its inputs have the shape {inputs}, where the form {form} has {axes} axes"
    n, width = inputs[:2]
    wanted = {"word": (n,), "positions": (n, width + 1), "grid": inputs}
    if targets != wanted.get(form, (n, targets[-1])):
        return f"its targets have the shape {targets}, not {wanted.get(form, '(n, U)')}"
    return None


def _value_fault(space: Space, batch: Batch) -> str | None:
    inputs, targets = batch.inputs, batch.targets
    ranges = [("symbol", inputs, space.symbols), ("label", targets, space.labels)]
    for name, array, known in ranges:
        low, high = array.min(initial=0), array.max(initial=PAD)
        if low < PAD or (known is not None and high >= len(known)):
            return f"it has the {name} {low if low < PAD else high}, which its space does not"
    if space.form != "grid" and ((inputs[:, :-1] == PAD) & (inputs[:, 1:] != PAD)).any():
        return "an input has padding before its end"
    if space.form == "positions":
        past_end = np.arange(targets.shape[1]) > word_lengths(inputs)[:, None]
        if (targets[past_end] != PAD).any():
            return "a position past the end of its word is scored"
    if space.form == "word" and (targets == PAD).any():
        return "a word has no label"
    if space.form != "seq2seq" and (targets == PAD).all():
        return "nothing in it is scored"
    return None
