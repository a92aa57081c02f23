"""Running a trained network, as Python asks for it."""

import numpy as np

from peanobench.core.data import Floats, Ints
from peanobench.core.protocols import State
from peanobench.kernel import entries
from peanobench.kernel.layout import Layout

# Enough rows to keep the processor busy, and few enough to stay in its nearest cache.
BATCH = 64


def scores(layout: Layout, state: State, inputs: Ints, context: Floats | None) -> Floats:
    """(n, outputs) for whole words, and otherwise (n, prefixes, outputs)."""
    whole_words = layout.design.whole_words
    out = _run(layout, state, inputs, context, whole_words, scores=True)
    return out[:, 0] if whole_words else out


def hidden_units(layout: Layout, state: State, inputs: Ints, context: Floats | None) -> Floats:
    """(n, prefixes, hidden)"""
    return _run(layout, state, inputs, context, whole_words=False, scores=False)


def _run(
    layout: Layout,
    state: State,
    inputs: Ints,
    context: Floats | None,
    whole_words: bool,
    scores: bool,
) -> Floats:
    (count, length), design = inputs.shape, layout.design._replace(whole_words=whole_words)
    width = design.outputs if scores else layout.hidden
    out = np.empty((count, 1 if whole_words else length + 1, width), np.float32)
    batch = layout.batch(max(1, min(BATCH, count)), length, remembered=False)
    examples = layout.examples(inputs, None, context)
    entries.run(design, layout.pack(state), batch, examples, scores, out)
    return out
