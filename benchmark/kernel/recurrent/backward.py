"""The way back through one batch: from the slopes of its scores to those of the weights."""

from peanobench.kernel.compiling import compiled
from peanobench.kernel.matrices import add_product, add_transposed_product, clear, transpose
from peanobench.kernel.recurrent import cells
from peanobench.kernel.recurrent.arrays import Batch, Design, Examples, Losses, Slopes, Weights
from peanobench.kernel.recurrent.forward import first_scored, token_at
from peanobench.kernel.vectors import LANES, load, spread, store


@compiled
def propagate(
    design: Design,
    weights: Weights,
    batch: Batch,
    slopes: Slopes,
    examples: Examples,
    losses: Losses,
) -> None:
    """The gradient of the mean of the examples' losses, each times its emphasis."""
    gates, table, order, gradient = batch.gates, slopes.table, batch.order, slopes.weights
    units, looped = weights.loop.shape[1] // LANES, gates[len(gates) - len(weights.loop) :]
    clear(gradient.all, 0, gradient.all.shape[1])
    clear(table, 0, table.shape[1])
    transpose(slopes.loop_back, weights.loop)
    transpose(slopes.readout_back, weights.readout)
    for time in range(examples.inputs.shape[1], -1, -1):
        rows, start = batch.running[time], first_scored(design, batch, time)
        old, state, scores = batch.states[time], batch.states[time + 1], batch.scores[time]
        clear(slopes.state, batch.running[time + 1], rows)
        for row in range(start, rows):
            share = losses.shares[order[row]] * losses.factors[order[row]] / len(order)
            for panel in range(len(scores)):
                slope = load(scores, panel, row) * share
                store(scores, panel, row, slope)
                store(
                    gradient.readout_bias, panel, 0, load(gradient.readout_bias, panel, 0) + slope
                )
        if start < rows:
            add_transposed_product(gradient.readout, state[:units], scores, start, rows, 0)
            add_product(slopes.state, scores, slopes.readout_back, start, rows, 0)
        if design.cell == cells.RNN:
            cells.back_through_rnn(gates, state, slopes.state, units, rows)
        elif design.cell == cells.GRU:
            cells.back_through_gru(gates, old, state, slopes.state, units, rows)
        else:
            cells.back_through_lstm(gates, old, state, slopes.state, units, rows)
        for row in range(rows):
            token = token_at(examples.inputs, order[row], time, table.shape[1] - 1)
            for panel in range(len(gates)):
                store(table, panel, token, load(table, panel, token) + load(gates, panel, row))
        add_transposed_product(gradient.context, batch.contexts[time], gates, 0, rows, 0)
        if time:
            add_transposed_product(gradient.loop, old[:units], looped, 0, rows, 0)
            add_product(slopes.state, looped, slopes.loop_back, 0, rows, 0)
    _untabulate(slopes)


@compiled
def _untabulate(slopes: Slopes) -> None:
    table, gradient = slopes.table, slopes.weights
    skipped = len(table) - len(gradient.loop)
    for panel in range(len(table)):
        total = spread(0.0)
        for token in range(table.shape[1]):
            total = total + load(table, panel, token)
            if panel < len(gradient.tokens):
                store(gradient.tokens, panel, token, load(table, panel, token))
        if panel < len(gradient.tokens):
            store(gradient.input_bias, panel, 0, total)
        if panel >= skipped:
            store(gradient.loop_bias, panel - skipped, 0, total)
