"""Running a trained network, as Python asks for it."""

import numpy as np

from peanobench.data import Floats, Ints, State
from peanobench.kernel.recurrent import entries
from peanobench.kernel.recurrent.arrays import Batch, Examples, Weights
from peanobench.kernel.recurrent.layout import Layout
from peanobench.kernel.vectors import LANES

# Enough rows to keep the processor busy, and few enough to stay in its nearest cache.
BATCH = 64


def scores(layout: Layout, state: State, inputs: Ints, context: Floats | None) -> Floats:
    """(n, outputs) for whole words, and otherwise (n, prefixes, outputs)."""
    (count, length), design = inputs.shape, layout.design
    out = np.empty((count, 1 if design.whole_words else length + 1, design.outputs), np.float32)
    entries.run(design, *_arguments(layout, state, inputs, context), True, out)
    return out[:, 0] if design.whole_words else out


def hidden_units(layout: Layout, state: State, inputs: Ints, context: Floats | None) -> Floats:
    """(n, prefixes, hidden)"""
    (count, length), design = inputs.shape, layout.design._replace(whole_words=False)
    out = np.empty((count, (length + 1) * layout.units, LANES), np.float32)
    entries.run(design, *_arguments(layout, state, inputs, context), False, out)
    return out.reshape(count, length + 1, layout.units * LANES)[..., : layout.hidden]


def _arguments(
    layout: Layout, state: State, inputs: Ints, context: Floats | None
) -> tuple[Weights, Batch, Examples]:
    batch = layout.batch(max(1, min(BATCH, len(inputs))), inputs.shape[1], remembered=False)
    return layout.pack(state), batch, layout.examples(inputs, None, context)
