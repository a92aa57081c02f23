"""Compiled training and inference for one recurrent layer with a linear readout.

Python calls the three functions at the end. Nothing here allocates
memory or checks an index: `sequences` does both first.

The network reads a start token at time 0, and symbol t of a word (from 1) at time t. Beside each
token it may read a conditioning vector, an extra input that a method supplies. Matrices are
stored as panels (see `vectors`). A variable named `panels` counts those of the hidden layer.
"""

from typing import NamedTuple

from peanobench.compiling import compiled, entry
from peanobench.data import PAD, Floats
from peanobench.training.backends.kernel import cells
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
    add_loss,
    token_at,
    weigh_positions,
)
from peanobench.training.backends.kernel.vectors import (
    LANES,
    Panels,
    broadcast,
    load,
    store,
)


class Weights(NamedTuple):
    """The parameters, or their gradients. The other fields are views of the flat buffer `all`.

    A matrix has a row for each input and a column for each output, and is padded with zeros.
    `recurrent` is torch's `weight_hh`; `tokens` and `conditioning` are the parts of `weight_ih`.
    """

    all: Panels
    recurrent: Panels
    recurrent_bias: Panels
    tokens: Panels
    conditioning: Panels
    input_bias: Panels
    readout: Panels
    readout_bias: Panels


class BatchBuffers(NamedTuple):
    """Working memory for one batch. Rows are sorted longest first, so no padding is computed.

    The last three arrays have a first axis of time. For inference it has two entries, which are
    used in turn.

    Attributes:
        steps: How many time steps each example takes.
        running: At time t, the first `running[t]` rows have a token to read.
        order: The index of the example in each row.
        table: The pre-activations that each token contributes; see `fill_input_table`.
        gates: The pre-activations at the current time.
        states: The cell's state. `states[0]` is the one before the start token.
        conditioning: The conditioning of each row.
        logits: The outputs, which `add_losses` replaces with their gradients.
    """

    steps: Indices
    running: Indices
    order: Indices
    table: Panels
    gates: Panels
    states: Panels
    conditioning: Panels
    logits: Panels


class Grads(NamedTuple):
    """Working memory for the backward pass.

    Attributes:
        weights, table, state: The gradients of the parameters, the input table and the state.
        recurrent_t, readout_t: The transposes of these two weight matrices.
    """

    weights: Weights
    table: Panels
    state: Panels
    recurrent_t: Panels
    readout_t: Panels


# --- Forward pass ---


@compiled
def fill_input_table(table: Panels, weights: Weights) -> None:
    """Compute, for each token, what it and both biases add to the gates.

    A token is one-hot, so a look-up in this table replaces a matrix product. The recurrent weights
    feed only the last blocks of the gates, since a GRU's first block depends on the input alone.
    """
    clear(table, 0, table.shape[1])
    skipped = len(table) - len(weights.recurrent)
    for token in range(table.shape[1]):
        for panel in range(len(weights.tokens)):
            own = load(weights.tokens, panel, token) + load(weights.input_bias, panel, 0)
            store(table, panel, token, own)
        for panel in range(len(weights.recurrent)):
            total = load(table, skipped + panel, token) + load(weights.recurrent_bias, panel, 0)
            store(table, skipped + panel, token, total)


@compiled
def sort_by_length(
    spec: NetworkSpec, batch: BatchBuffers, examples: Examples, first: int, size: int
) -> int:
    """Prepare `batch` for `size` examples from index `first`, and return the most steps of any.

    This fills `steps`, `order` and `running`, and zeroes the initial state.
    """
    steps, running, positions = batch.steps, batch.running, examples.inputs.shape[1] + 1
    for time in range(len(running)):
        running[time] = 0
    for at in range(size):
        count = positions
        if spec.whole_words:
            for position in range(positions - 1):
                count -= examples.inputs[first + at, position] == PAD
        elif examples.targets.shape[1]:
            while count > 1 and examples.targets[first + at, count - 1] == PAD:
                count -= 1
        steps[at] = count
        running[count] += 1
    # A counting sort: turn the count of each length into the first row of that length.
    longer, longest = 0, 0
    for time in range(positions, -1, -1):
        longer, running[time] = longer + running[time], longer
        longest += running[time] > 0
    for at in range(size):
        batch.order[running[steps[at]]] = first + at
        running[steps[at]] += 1
    # running[t] now counts the examples with at least t steps. Shift it to count those with more.
    for time in range(positions + 1):
        running[time] = running[time + 1]
    clear(batch.states[0], 0, size)
    return longest


@compiled
def first_scored(spec: NetworkSpec, batch: BatchBuffers, time: int) -> int:
    """The first row that needs logits at `time`. All later rows that are running need them too."""
    return batch.running[time + 1] if spec.whole_words else 0


@compiled
def read_inputs(weights: Weights, batch: BatchBuffers, examples: Examples, time: int) -> None:
    """Set the gates of each running row to what its token and its conditioning give."""
    gates, table, order, rows = batch.gates, batch.table, batch.order, batch.running[time]
    for row in range(rows):
        token = token_at(examples.inputs, order[row], time, table.shape[1] - 1)
        for panel in range(len(gates)):
            store(gates, panel, row, load(table, panel, token))
    conditioning = batch.conditioning[time % len(batch.states)]
    if len(conditioning):
        per_prefix = examples.conditioning.shape[1] > len(conditioning)
        first = time * len(conditioning) if per_prefix else 0
        for row in range(rows):
            for panel in range(len(conditioning)):
                vector = load(examples.conditioning, order[row], first + panel)
                store(conditioning, panel, row, vector)
        add_product(gates, conditioning, weights.conditioning, 0, rows, 0)


@compiled
def forward_step(spec: NetworkSpec, weights: Weights, batch: BatchBuffers, time: int) -> None:
    """After `read_inputs`: compute the new state, and the logits of the rows that need them."""
    gates, rows = batch.gates, batch.running[time]
    slots, panels = len(batch.states), weights.recurrent.shape[1] // LANES
    old, state = batch.states[time % slots], batch.states[(time + 1) % slots]
    if time:
        recurrent_gates = gates[len(gates) - len(weights.recurrent) :]
        add_product(recurrent_gates, old[:panels], weights.recurrent, 0, rows, 0)
    if spec.cell == cells.RNN:
        cells.rnn(gates, state, panels, rows)
    elif spec.cell == cells.GRU:
        cells.gru(gates, old, state, panels, rows)
    else:
        cells.lstm(gates, old, state, panels, rows)
    logits, start = batch.logits[time % slots], first_scored(spec, batch, time)
    for panel in range(len(logits)):
        for row in range(start, rows):
            store(logits, panel, row, load(weights.readout_bias, panel, 0))
    add_product(logits, state[:panels], weights.readout, start, rows, 0)


@compiled
def copy_outputs(
    spec: NetworkSpec,
    weights: Weights,
    batch: BatchBuffers,
    time: int,
    want_logits: bool,
    out: Float32s,
) -> None:
    """Put the logits or the hidden units at `time` in `out`, whose shapes `run` gives."""
    slots, column = len(batch.states), 0 if spec.whole_words else time
    found, state = batch.logits[time % slots], batch.states[(time + 1) % slots]
    panels = weights.recurrent.shape[1] // LANES
    for row in range(first_scored(spec, batch, time), batch.running[time]):
        if want_logits:
            for at in range(spec.outputs):
                out[batch.order[row], column, at] = found[at // LANES, row, at % LANES]
        else:
            for panel in range(panels):
                store(out, batch.order[row], time * panels + panel, load(state, panel, row))


@compiled
def add_losses(
    spec: NetworkSpec, batch: BatchBuffers, examples: Examples, losses: Losses, time: int
) -> None:
    """Add the losses at `time` to `losses`, and overwrite the logits with their gradients."""
    logits, column = batch.logits[time], 0 if spec.whole_words else time
    for row in range(first_scored(spec, batch, time), batch.running[time]):
        example = batch.order[row]
        add_loss(spec, logits, row, examples.targets[example, column], losses, example)


# --- Backward pass ---


@compiled
def begin_backward(weights: Weights, grads: Grads) -> None:
    """Prepare to backpropagate through time, from what `add_losses` left to `grads.weights`.

    For each time from the last, call `readout_backward` and `cell_backward`; then `end_backward`.
    The objective is the batch mean of each example's weight times its mean loss.
    """
    clear(grads.weights.all, 0, grads.weights.all.shape[1])
    clear(grads.table, 0, grads.table.shape[1])
    transpose(grads.recurrent_t, weights.recurrent)
    transpose(grads.readout_t, weights.readout)


@compiled
def readout_backward(
    spec: NetworkSpec, batch: BatchBuffers, grads: Grads, losses: Losses, time: int
) -> None:
    """From the gradient of the logits at `time` to those of the readout and of the state."""
    order, gradient, panels = batch.order, grads.weights, len(grads.recurrent_t)
    rows, start = batch.running[time], first_scored(spec, batch, time)
    state, logits = batch.states[time + 1], batch.logits[time]
    clear(grads.state, batch.running[time + 1], rows)
    for row in range(start, rows):
        example = order[row]
        weight = losses.position_weights[example] * losses.example_weights[example] / len(order)
        for panel in range(len(logits)):
            grad = load(logits, panel, row) * weight
            store(logits, panel, row, grad)
            store(gradient.readout_bias, panel, 0, load(gradient.readout_bias, panel, 0) + grad)
    if start < rows:
        add_transposed_product(gradient.readout, state[:panels], logits, start, rows, 0)
        add_product(grads.state, logits, grads.readout_t, start, rows, 0)


@compiled
def cell_backward(
    spec: NetworkSpec, batch: BatchBuffers, grads: Grads, examples: Examples, time: int
) -> None:
    """From the gradient of the state after `time` to those of the gates and of the state before."""
    gates, table, gradient = batch.gates, grads.table, grads.weights
    panels, rows = len(grads.recurrent_t), batch.running[time]
    old, state = batch.states[time], batch.states[time + 1]
    if spec.cell == cells.RNN:
        cells.rnn_backward(gates, state, grads.state, panels, rows)
    elif spec.cell == cells.GRU:
        cells.gru_backward(gates, old, state, grads.state, panels, rows)
    else:
        cells.lstm_backward(gates, old, state, grads.state, panels, rows)
    for row in range(rows):
        token = token_at(examples.inputs, batch.order[row], time, table.shape[1] - 1)
        for panel in range(len(gates)):
            store(table, panel, token, load(table, panel, token) + load(gates, panel, row))
    add_transposed_product(gradient.conditioning, batch.conditioning[time], gates, 0, rows, 0)
    if time:
        recurrent_gates = gates[len(gates) - len(gradient.recurrent) :]
        add_transposed_product(gradient.recurrent, old[:panels], recurrent_gates, 0, rows, 0)
        add_product(grads.state, recurrent_gates, grads.recurrent_t, 0, rows, 0)


@compiled
def end_backward(grads: Grads) -> None:
    """From the gradient of the input table to those of the token weights and both biases."""
    table, gradient = grads.table, grads.weights
    skipped = len(table) - len(gradient.recurrent)
    for panel in range(len(table)):
        total = broadcast(0.0)
        for token in range(table.shape[1]):
            total = total + load(table, panel, token)
            if panel < len(gradient.tokens):
                store(gradient.tokens, panel, token, load(table, panel, token))
        if panel < len(gradient.tokens):
            store(gradient.input_bias, panel, 0, total)
        if panel >= skipped:
            store(gradient.recurrent_bias, panel - skipped, 0, total)


# --- Entry points ---


@entry
def train(
    spec: NetworkSpec,
    weights: Weights,
    batch: BatchBuffers,
    grads: Grads,
    optimiser: Optimiser,
    examples: Examples,
    losses: Losses,
    done: int,
    schedule: Floats,
    start: int,
    stop: int,
) -> None:
    """Train on consecutive batches of `examples`, after `done` earlier updates.

    An update has two halves: half 2k computes the losses of batch k, and half 2k + 1 its gradient
    and the step. This runs the halves `start` to `stop - 1`, so the caller can stop after the
    losses to set `losses.example_weights`. Batch k has `schedule[k]` times the learning rate.
    """
    size = len(batch.order)
    for half in range(start, stop):
        if half % 2:
            begin_backward(weights, grads)
            for time in range(examples.inputs.shape[1], -1, -1):
                readout_backward(spec, batch, grads, losses, time)
                cell_backward(spec, batch, grads, examples, time)
            end_backward(grads)
            rate = optimiser.learning_rate * schedule[half // 2]
            update(weights.all, grads.weights.all, optimiser, done + half // 2 + 1, rate)
            continue
        first = half // 2 * size
        weigh_positions(examples, losses, first, size)
        fill_input_table(batch.table, weights)
        for time in range(sort_by_length(spec, batch, examples, first, size)):
            read_inputs(weights, batch, examples, time)
            forward_step(spec, weights, batch, time)
            add_losses(spec, batch, examples, losses, time)


@entry
def run(
    spec: NetworkSpec,
    weights: Weights,
    batch: BatchBuffers,
    examples: Examples,
    want_logits: bool,
    out: Float32s,
) -> None:
    """Run the network on all of `examples`, a batch at a time, and fill `out`.

    With `want_logits`, `out` is (n, 1 or T + 1, outputs). Otherwise it is (n, (T + 1) * panels, 16)
    and gets the hidden units after each prefix.
    """
    fill_input_table(batch.table, weights)
    for first in range(0, len(out), len(batch.order)):
        size = min(len(batch.order), len(out) - first)
        for time in range(sort_by_length(spec, batch, examples, first, size)):
            read_inputs(weights, batch, examples, time)
            forward_step(spec, weights, batch, time)
            copy_outputs(spec, weights, batch, time, want_logits, out)


@entry
def backpropagate(
    spec: NetworkSpec,
    weights: Weights,
    batch: BatchBuffers,
    grads: Grads,
    examples: Examples,
    d_hidden: Float32s,
    conditioning_t: Panels,
    room: Panels,
    d_conditioning: Float32s,
) -> None:
    """After `run` on one batch of equally long words that kept its states: fill `grads.weights`.

    `d_hidden` is the gradient of its hidden units, and `grads.state` has that of the last state.
    `d_conditioning` gets that of `examples.conditioning`, unless it is empty. `conditioning_t` and
    `room` are working memory.
    """
    panels, rows = len(grads.recurrent_t), len(d_hidden)
    begin_backward(weights, grads)
    transpose(conditioning_t, weights.conditioning)
    for time in range(examples.inputs.shape[1], -1, -1):
        for panel in range(panels):
            for row in range(rows):
                grad = load(grads.state, panel, row) + load(d_hidden, row, time * panels + panel)
                store(grads.state, panel, row, grad)
        cell_backward(spec, batch, grads, examples, time)
        if len(d_conditioning):
            d_gates = batch.gates[: len(weights.conditioning)]
            clear(room, 0, rows)
            add_product(room, d_gates, conditioning_t, 0, rows, 0)
            for row in range(rows):
                for panel in range(len(room)):
                    store(d_conditioning, row, time * len(room) + panel, load(room, panel, row))
    end_backward(grads)
