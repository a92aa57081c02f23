"""Compiled training and inference for a tanh RNN that works a stack or a tape.

`recurrent_ops` computes the RNN. Both memories are a row of cells. In each step one cell is read,
cell 0 is overwritten, and the row becomes a mixture of shifted copies of itself:

- A tape is circular, and is read at cell 0.
- A stack has its top in cell 1. A shift brings what was written into it, which is a push, or drops
  the top into cell 0, which is a pop. Only the cells that can still reach the top are computed.

Each example's cells lie end to end in a flat array, so a shift is an offset into it. As in
`recurrent_ops`, nothing here allocates memory or checks an index: `memory` does both first.
"""

import math
from typing import NamedTuple

from peanobench.compiling import compiled, entry
from peanobench.data import Floats
from peanobench.training.backends.kernel import recurrent_ops as rnn
from peanobench.training.backends.kernel.cells import sigmoid, sigmoid_backward
from peanobench.training.backends.kernel.matrices import (
    Float32s,
    Indices,
    add_product,
    add_transposed_product,
    clear,
    transpose,
)
from peanobench.training.backends.kernel.optimiser import (
    Optimiser,
    update,
)
from peanobench.training.backends.kernel.sequence_ops import (
    Examples,
    Losses,
    NetworkSpec,
    weigh_positions,
)
from peanobench.training.backends.kernel.vectors import (
    LANES,
    Panels,
    broadcast,
    fma,
    lane_sum,
    load,
    load_at,
    relu,
    relu_backward,
    splice,
    store,
    store_at,
)

# The actions, in the order of the models' outputs. A stack has only the first two or three.
LEFT, RIGHT, STAY, JUMP_LEFT, JUMP_RIGHT = range(5)


class MemorySpec(NamedTuple):
    """What kind of memory to compute.

    Attributes:
        cells_per_symbol: A tape has this many cells for each symbol of the word. A stack has 0.
        width: The floats in a cell, at most 16.
        actions: The number of actions.
        sigmoid: Whether what is written goes through a sigmoid.
        argmax: Whether only the likeliest action is taken.
        symbols: The tokens below this are a word's symbols, and the others are not counted.
    """

    cells_per_symbol: int
    width: int
    actions: int
    sigmoid: bool
    argmax: bool
    symbols: int


class MemoryWeights(NamedTuple):
    """Further views of `Weights.all`. `inner` is the hidden layer of a tape's MLP, or empty."""

    read: Panels
    actions: Panels
    actions_bias: Panels
    inner: Panels
    inner_bias: Panels
    write: Panels
    write_bias: Panels


class MemoryBuffers(NamedTuple):
    """Working memory for one batch. The arrays from `cells` on have a first axis of time.

    Attributes:
        lengths: The length of the word in each row.
        scratch: A flat copy of one row's cells, with what lies beyond both their ends.
        cells: (time, rows, floats), the cells from which each step shifts.
        reads, actions, inner, writes: What each step read, its probabilities, the MLP's hidden
            units, and what it wrote. Backward overwrites them with gradients.
    """

    lengths: Indices
    scratch: Float32s
    cells: Float32s
    reads: Panels
    actions: Panels
    inner: Panels
    writes: Panels


class MemoryGrads(NamedTuple):
    """Working memory for the backward pass: gradients, and the transposes of four weights."""

    weights: MemoryWeights
    cells: Float32s
    inner: Panels
    read_t: Panels
    actions_t: Panels
    inner_t: Panels
    write_t: Panels


# --- One example's cells ---


@compiled
def _size(kind: MemorySpec, length: int, steps: int, time: int) -> int:
    """Count the cells at `time`, for a word of `length` that takes `steps` steps."""
    if kind.cells_per_symbol:
        return max(1, kind.cells_per_symbol * length)
    return 1 + min(time, steps - time)


@compiled
def _read_at(kind: MemorySpec) -> int:
    return 0 if kind.cells_per_symbol else kind.width


@compiled
def _extend(kind: MemorySpec, scratch: Float32s, cells: Float32s, size: int) -> None:
    """Copy `size` cells to `scratch`: twice for a tape, and for a stack with zeros round them."""
    floats = size * kind.width
    start = floats if kind.cells_per_symbol else LANES
    for at in range(0, start, LANES):
        store_at(scratch, at, load_at(cells, at) if kind.cells_per_symbol else broadcast(0.0))
    for at in range(0, floats, LANES):
        store_at(scratch, start + at, load_at(cells, at))
    for at in range(0, 2 * kind.width, LANES):
        store_at(scratch, start + floats + at, 0.0)


@compiled
def _offsets(kind: MemorySpec, length: int, size: int, sign: int) -> tuple[int, ...]:
    """Say where each action's shifted copy starts in `scratch`. With `sign` -1 it is undone."""
    if not kind.cells_per_symbol:
        return LANES - sign * kind.width, LANES + sign * kind.width, LANES, 0, 0
    step, jump = sign % size * kind.width, sign * length % size * kind.width
    return size * kind.width - step, step, 0, size * kind.width - jump, jump


@compiled
def _shift(
    kind: MemorySpec,
    out: Float32s,
    floats: int,
    scratch: Float32s,
    offsets: tuple[int, ...],
    chances: Float32s,
) -> None:
    """Fill `out` with the mixture of the shifted copies."""
    left, right, stay = chances[LEFT], chances[RIGHT], chances[STAY]
    jump_left, jump_right = chances[JUMP_LEFT], chances[JUMP_RIGHT]
    for at in range(0, floats, LANES):
        total = load_at(scratch, at + offsets[LEFT]) * left
        total = fma(load_at(scratch, at + offsets[RIGHT]), right, total)
        total = fma(load_at(scratch, at + offsets[STAY]), stay, total)
        if kind.cells_per_symbol:
            total = fma(load_at(scratch, at + offsets[JUMP_LEFT]), jump_left, total)
            total = fma(load_at(scratch, at + offsets[JUMP_RIGHT]), jump_right, total)
        store_at(out, at, total)


@compiled
def _softmax(kind: MemorySpec, logits: Float32s) -> None:
    """Overwrite the logits with the probability of each action."""
    best, total = 0, 0.0
    for action in range(1, kind.actions):
        best = action if logits[action] > logits[best] else best
    highest = logits[best]
    for action in range(kind.actions):
        others = 0.0 if kind.argmax or action == best else math.exp(logits[action] - highest)
        logits[action] = others + (action == best)
        total += logits[action]
    for action in range(kind.actions):
        logits[action] /= total


@compiled
def _softmax_backward(
    kind: MemorySpec,
    chances: Float32s,
    cells: Float32s,
    floats: int,
    scratch: Float32s,
    offsets: tuple[int, ...],
    sums: Panels,
) -> None:
    """Overwrite the probabilities with the gradient of their logits.

    `scratch` has the gradient of the cells that `cells` became, and `sums` is spare room.
    """
    mean = 0.0
    for action in range(kind.actions):
        total = broadcast(0.0)
        for at in range(0, floats, LANES):
            product = load_at(cells, at) * load_at(scratch, at + offsets[action])
            total = total + splice(product, 0.0, floats - at)
        store(sums, 0, action, lane_sum(total))
        mean += chances[action] * sums[0, action, 0]
    for action in range(kind.actions):
        chances[action] *= sums[0, action, 0] - mean


# --- Linear layers ---


@compiled
def _linear(out: Panels, inputs: Panels, weights: Panels, bias: Panels, rows: int) -> None:
    for panel in range(len(out)):
        for row in range(rows):
            store(out, panel, row, load(bias, panel, 0))
    add_product(out, inputs, weights, 0, rows, 0)


@compiled
def _linear_backward(
    grads: Panels, inputs: Panels, weights_t: Panels, into: tuple[Panels, ...], rows: int
) -> None:
    """From the outputs' `grads`, add to those of the inputs, the weights and the bias."""
    inputs_grad, weights_grad, bias_grad = into
    for panel in range(len(grads)):
        for row in range(rows):
            store(bias_grad, panel, 0, load(bias_grad, panel, 0) + load(grads, panel, row))
    add_transposed_product(weights_grad, inputs, grads, 0, rows, 0)
    add_product(inputs_grad, grads, weights_t, 0, rows, 0)


# --- One step of a batch ---


@compiled
def _begin(
    kind: MemorySpec, batch: rnn.BatchBuffers, memory: MemoryBuffers, examples: Examples
) -> None:
    """Measure the words of a sorted batch, and empty their memories."""
    for row in range(batch.running[0]):
        length = 0
        for token in examples.inputs[batch.order[row]]:
            length += 0 <= token < kind.symbols
        memory.lengths[row] = length
        for at in range(0, (_size(kind, length, 0, 0) + 1) * kind.width, LANES):
            store_at(memory.cells[0, row], at, 0.0)


@compiled
def _step(
    spec: NetworkSpec,
    kind: MemorySpec,
    weights: rnn.Weights,
    own: MemoryWeights,
    batch: rnn.BatchBuffers,
    memory: MemoryBuffers,
    examples: Examples,
    time: int,
) -> None:
    """Read the memory and a token in each running row, and work the memory of those that go on."""
    now, then = time % len(batch.states), (time + 1) % len(batch.states)
    reads, actions, writes = memory.reads[now], memory.actions[now], memory.writes[now]
    for row in range(batch.running[time]):
        cell = load_at(memory.cells[now, row], _read_at(kind))
        store(reads, 0, row, splice(cell, 0.0, kind.width))
    rnn.read_inputs(weights, batch, examples, time)
    add_product(batch.gates, reads, own.read, 0, batch.running[time], 0)
    rnn.forward_step(spec, weights, batch, time)

    rows, state, inner = batch.running[time + 1], batch.states[then], memory.inner[now]
    _linear(actions, state, own.actions, own.actions_bias, rows)
    _linear(inner, state, own.inner, own.inner_bias, rows)
    for panel in range(len(inner)):
        for row in range(rows):
            store(inner, panel, row, relu(load(inner, panel, row)))
    _linear(writes, inner if len(inner) else state, own.write, own.write_bias, rows)
    for row in range(rows):
        if kind.sigmoid:
            store(writes, 0, row, sigmoid(load(writes, 0, row)))
        cells = memory.cells[now, row]
        store_at(cells, 0, splice(load(writes, 0, row), load_at(cells, 0), kind.width))
        _softmax(kind, actions[0, row])
    for row in range(rows):
        length, steps = memory.lengths[row], batch.steps[batch.order[row] % len(batch.order)]
        size = _size(kind, length, steps, time)
        _extend(kind, memory.scratch, memory.cells[now, row], size)
        out, floats = memory.cells[then, row], _size(kind, length, steps, time + 1) * kind.width
        _shift(kind, out, floats, memory.scratch, _offsets(kind, length, size, 1), actions[0, row])


@compiled
def _write_backward(
    kind: MemorySpec,
    batch: rnn.BatchBuffers,
    memory: MemoryBuffers,
    grads: rnn.Grads,
    own: MemoryGrads,
    time: int,
) -> None:
    """From the gradient of the cells after `time` to that of the cells before and of the state."""
    rows, state, gradient = batch.running[time + 1], batch.states[time + 1], own.weights
    actions, inner, writes = memory.actions[time], memory.inner[time], memory.writes[time]
    for row in range(batch.running[time]):
        length, steps = memory.lengths[row], batch.steps[batch.order[row] % len(batch.order)]
        size, cells = _size(kind, length, steps, time), own.cells[row]
        floats = size * kind.width
        if row >= rows:
            # Its last step has no effect on the memory.
            for at in range(0, floats + kind.width, LANES):
                store_at(cells, at, 0.0)
            continue
        _extend(kind, memory.scratch, cells, _size(kind, length, steps, time + 1))
        offsets, chances = _offsets(kind, length, size, -1), actions[0, row]
        _shift(kind, cells, floats, memory.scratch, offsets, chances)
        before = memory.cells[time, row]
        _softmax_backward(kind, chances, before, floats, memory.scratch, offsets, own.inner)
        written = splice(load_at(cells, 0), 0.0, kind.width)
        if kind.sigmoid:
            written = sigmoid_backward(written, load(writes, 0, row))
        store(writes, 0, row, written)
        store_at(cells, 0, splice(0.0, load_at(cells, 0), kind.width))
    into = grads.state, gradient.actions, gradient.actions_bias
    _linear_backward(actions, state, own.actions_t, into, rows)
    clear(own.inner, 0, rows)
    source, source_grad = (inner, own.inner) if len(inner) else (state, grads.state)
    into = source_grad, gradient.write, gradient.write_bias
    _linear_backward(writes, source, own.write_t, into, rows)
    for panel in range(len(inner)):
        for row in range(rows):
            grad = relu_backward(load(own.inner, panel, row), load(inner, panel, row))
            store(inner, panel, row, grad)
    into = grads.state, gradient.inner, gradient.inner_bias
    _linear_backward(inner, state, own.inner_t, into, rows)


@compiled
def _read_backward(
    kind: MemorySpec, batch: rnn.BatchBuffers, reads: Panels, own: MemoryGrads, rows: int
) -> None:
    """From the gradient of the gates to those of the weights that read, and of the cell read."""
    add_transposed_product(own.weights.read, reads, batch.gates, 0, rows, 0)
    clear(reads, 0, rows)
    add_product(reads, batch.gates, own.read_t, 0, rows, 0)
    for row in range(rows):
        cells, at = own.cells[row], _read_at(kind)
        store_at(cells, at, load_at(cells, at) + load(reads, 0, row))


# --- Entry points, which are those of `recurrent_ops` with a memory's arguments in front ---


@entry
def train(
    kind: MemorySpec,
    own: MemoryWeights,
    memory: MemoryBuffers,
    own_grads: MemoryGrads,
    spec: NetworkSpec,
    weights: rnn.Weights,
    batch: rnn.BatchBuffers,
    grads: rnn.Grads,
    optimiser: Optimiser,
    examples: Examples,
    losses: Losses,
    done: int,
    schedule: Floats,
    start: int,
    stop: int,
) -> None:
    size = len(batch.order)
    for half in range(start, stop):
        if half % 2:
            rnn.begin_backward(weights, grads)
            transpose(own_grads.read_t, own.read)
            transpose(own_grads.actions_t, own.actions)
            transpose(own_grads.inner_t, own.inner)
            transpose(own_grads.write_t, own.write)
            for time in range(examples.inputs.shape[1], -1, -1):
                # This spoils the rows that end at `time`, which the next call then clears.
                _write_backward(kind, batch, memory, grads, own_grads, time)
                rnn.readout_backward(spec, batch, grads, losses, time)
                rnn.cell_backward(spec, batch, grads, examples, time)
                _read_backward(kind, batch, memory.reads[time], own_grads, batch.running[time])
            rnn.end_backward(grads)
            rate = optimiser.learning_rate * schedule[half // 2]
            update(weights.all, grads.weights.all, optimiser, done + half // 2 + 1, rate)
            continue
        first = half // 2 * size
        weigh_positions(examples, losses, first, size)
        rnn.fill_input_table(batch.table, weights)
        steps = rnn.sort_by_length(spec, batch, examples, first, size)
        _begin(kind, batch, memory, examples)
        for time in range(steps):
            _step(spec, kind, weights, own, batch, memory, examples, time)
            rnn.add_losses(spec, batch, examples, losses, time)


@entry
def run(
    kind: MemorySpec,
    own: MemoryWeights,
    memory: MemoryBuffers,
    spec: NetworkSpec,
    weights: rnn.Weights,
    batch: rnn.BatchBuffers,
    examples: Examples,
    want_logits: bool,
    out: Float32s,
) -> None:
    rnn.fill_input_table(batch.table, weights)
    for first in range(0, len(out), len(batch.order)):
        size = min(len(batch.order), len(out) - first)
        steps = rnn.sort_by_length(spec, batch, examples, first, size)
        _begin(kind, batch, memory, examples)
        for time in range(steps):
            _step(spec, kind, weights, own, batch, memory, examples, time)
            rnn.copy_outputs(spec, weights, batch, time, want_logits, out)
