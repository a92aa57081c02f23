"""The way forward through one batch."""

from peanobench.data import PAD
from peanobench.kernel.compiling import compiled
from peanobench.kernel.matrices import add_product, clear
from peanobench.kernel.recurrent import cells
from peanobench.kernel.recurrent.arrays import Batch, Design, Examples, Weights
from peanobench.kernel.room import Indices
from peanobench.kernel.vectors import LANES, Panels, load, store


@compiled
def tabulate(table: Panels, weights: Weights) -> None:
    """What each token adds to the gates, with both biases. The loop's gates are the last."""
    clear(table, 0, table.shape[1])
    skipped = len(table) - len(weights.loop)
    for token in range(table.shape[1]):
        for panel in range(len(weights.tokens)):
            own = load(weights.tokens, panel, token) + load(weights.input_bias, panel, 0)
            store(table, panel, token, own)
        for panel in range(len(weights.loop)):
            total = load(table, skipped + panel, token) + load(weights.loop_bias, panel, 0)
            store(table, skipped + panel, token, total)


@compiled
def begin(design: Design, batch: Batch, examples: Examples, first: int, size: int) -> int:
    """Sort `size` examples from `first` into rows. Returns the steps that the longest takes."""
    steps, running, positions = batch.steps, batch.running, examples.inputs.shape[1] + 1
    for time in range(len(running)):
        running[time] = 0
    for at in range(size):
        count = positions
        if design.whole_words:
            for position in range(positions - 1):
                count -= examples.inputs[first + at, position] == PAD
        elif examples.targets.shape[1]:
            while count > 1 and examples.targets[first + at, count - 1] == PAD:
                count -= 1
        steps[at] = count
        running[count] += 1
    longer, longest = 0, 0
    for time in range(positions, -1, -1):
        longer, running[time] = longer + running[time], longer
        longest += running[time] > 0
    for at in range(size):
        batch.order[running[steps[at]]] = first + at
        running[steps[at]] += 1
    # Each count has grown into the one before it.
    for time in range(positions + 1):
        running[time] = running[time + 1]
    clear(batch.states[0], 0, size)
    return longest


@compiled
def token_at(inputs: Indices, example: int, time: int, start: int) -> int:
    return max(inputs[example, time - 1], 0) if time else start


@compiled
def first_scored(design: Design, batch: Batch, time: int) -> int:
    """The rows from this one to the last that is running have scores at `time`."""
    return batch.running[time + 1] if design.whole_words else 0


@compiled
def advance(design: Design, weights: Weights, batch: Batch, examples: Examples, time: int) -> None:
    """Read one token in each row, and give the scores that are due."""
    gates, table, order, rows = batch.gates, batch.table, batch.order, batch.running[time]
    slots, units = len(batch.states), weights.loop.shape[1] // LANES
    old, state = batch.states[time % slots], batch.states[(time + 1) % slots]
    for row in range(rows):
        token = token_at(examples.inputs, order[row], time, table.shape[1] - 1)
        for panel in range(len(gates)):
            store(gates, panel, row, load(table, panel, token))
    context = batch.contexts[time % slots]
    if len(context):
        first = time * len(context) if examples.context.shape[1] > len(context) else 0
        for row in range(rows):
            for panel in range(len(context)):
                store(context, panel, row, load(examples.context, order[row], first + panel))
        add_product(gates, context, weights.context, 0, rows, 0)
    if time:
        add_product(gates[len(gates) - len(weights.loop) :], old[:units], weights.loop, 0, rows, 0)
    if design.cell == cells.RNN:
        cells.rnn(gates, state, units, rows)
    elif design.cell == cells.GRU:
        cells.gru(gates, old, state, units, rows)
    else:
        cells.lstm(gates, old, state, units, rows)
    scores, start = batch.scores[time % slots], first_scored(design, batch, time)
    for panel in range(len(scores)):
        for row in range(start, rows):
            store(scores, panel, row, load(weights.readout_bias, panel, 0))
    add_product(scores, state[:units], weights.readout, start, rows, 0)
