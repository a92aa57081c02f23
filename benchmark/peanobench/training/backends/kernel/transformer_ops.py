"""Compiled training and inference for the transformer of `models.transformer`.

The examples of a batch lie end to end, a row for each token, so no padding is computed. After the
last layer's keys and values, only the positions that need logits go on. For a whole word that is
one. `train` and `run` take the arguments of those in `recurrent_ops`.

Nothing here allocates memory or checks an index: `transformer` does both first.
"""

from typing import NamedTuple

from peanobench.compiling import compiled, entry, not_inlined
from peanobench.data import PAD, Floats
from peanobench.training.backends.kernel.attention import (
    AttentionBuffers,
    Head,
    attend,
    attend_backward,
)
from peanobench.training.backends.kernel.layers import (
    linear,
    linear_backward,
    normalise,
    normalise_backward,
    relu_backward_in_place,
    relu_in_place,
)
from peanobench.training.backends.kernel.matrices import (
    Float32s,
    Indices,
    add_product,
    add_transposed_product,
    clear,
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
from peanobench.training.backends.kernel.vectors import LANES, Panels, fma, load, store, swap_pairs

GAIN, SHIFT = range(2)
COSINE, SINE = range(2)


class Weights(NamedTuple):
    """The parameters, or their gradients. The other fields are views of the flat buffer `all`.

    Attributes:
        tokens, conditioning: The two parts of the embedding.
        norms: The gain and the shift of each layer normalisation: two a layer, and the last.
        project, merge, expand, contract: Each layer's linear maps. The last two are its perceptron.
    """

    all: Panels
    tokens: Panels
    conditioning: Panels
    norms: Panels
    project: Panels
    merge: Panels
    expand: Panels
    contract: Panels
    readout: Panels


class Sequences(NamedTuple):
    """Examples, with what the transformer is told of their positions.

    Attributes:
        contexts: For each, how many of its first tokens all its positions see.
        vectors: The rows of a positional encoding. Without one there are none.
        places: The row of `vectors` for each position: (n, T + 1), or (1, T + 1) for all alike.
        turns: The rotary encoding's cosines and signed sines, a row for each position, or none.
        slopes: ALiBi's slope for each head, or zeros.
    """

    examples: Examples
    contexts: Indices
    vectors: Panels
    places: Indices
    turns: Panels
    slopes: Float32s


class BatchBuffers(NamedTuple):
    """Working memory for one batch. In inference, all layers share one entry of each first axis.

    Attributes:
        starts, scored: Each example's first row, of all its tokens and of those that need logits.
        stream: The sum that every layer adds to.
        normal, scales, normed: Each normalisation's output before its gain, its scale, and after.
        qkv, attended, expanded: Each layer's input and output of attention, and its ReLU's output.
        logits: The outputs, which the loss replaces with their gradients.
    """

    hidden: int
    head_size: int
    starts: Indices
    scored: Indices
    attention: AttentionBuffers
    conditioning: Panels
    stream: Panels
    normal: Panels
    scales: Panels
    normed: Panels
    qkv: Panels
    attended: Panels
    expanded: Panels
    logits: Panels


class Grads(NamedTuple):
    """The gradients of the weights and of the buffers of these names, and room for a transpose."""

    weights: Weights
    stream: Panels
    normed: Panels
    qkv: Panels
    attended: Panels
    expanded: Panels
    transposed: Panels


@compiled
def take_examples(
    spec: NetworkSpec, batch: BatchBuffers, examples: Examples, first: int, room: int
) -> int:
    """Fill `starts` and `scored` for the examples from `first` that fit in `room` rows.

    Returns how many they are.
    """
    size = min(len(batch.starts) - 1, len(examples.inputs) - first)
    for at in range(size):
        tokens, skipped = 1, 0
        for position in range(examples.inputs.shape[1]):
            tokens += examples.inputs[first + at, position] != PAD
        if batch.starts[at] + tokens > room:
            return at
        if spec.whole_words:
            skipped = tokens - 1
        elif examples.targets.shape[1]:
            while skipped < tokens - 1 and examples.targets[first + at, skipped] == PAD:
                skipped += 1
        batch.starts[at + 1] = batch.starts[at] + tokens
        batch.scored[at + 1] = batch.scored[at] + tokens - skipped
    return size


@compiled
def _place(batch: BatchBuffers, at: int, scored_row: int) -> int:
    """The position in its example of a row that needs logits."""
    return int(batch.starts[at + 1] - batch.starts[at] - (batch.scored[at + 1] - scored_row))


@compiled
def _head(
    batch: BatchBuffers, data: Sequences, queries: Indices, first: int, at: int, number: int
) -> Head:
    row, size = batch.starts[at], batch.head_size
    keys, count = batch.starts[at + 1] - row, queries[at + 1] - queries[at]
    context = min(data.contexts[first + at], keys)
    return Head(number * size, size, data.slopes[number], row, keys, queries[at], count, context)


@compiled
def _rotate(batch: BatchBuffers, qkv: Panels, turns: Panels, size: int, sign: float) -> None:
    """Turn the queries and the keys by their positions' angles, or with `sign` -1 back."""
    panels = len(qkv) // 3
    for panel in range(2 * panels if turns.shape[2] else 0):
        for at in range(size):
            for row in range(batch.starts[at], batch.starts[at + 1]):
                vector, place = load(qkv, panel, row), row - batch.starts[at]
                sine = load(turns[SINE], panel % panels, place) * sign
                straight = vector * load(turns[COSINE], panel % panels, place)
                store(qkv, panel, row, fma(swap_pairs(vector), sine, straight))


# --- Forward pass ---


@compiled
def _embed(weights: Weights, batch: BatchBuffers, data: Sequences, first: int, size: int) -> None:
    examples, width = data.examples, len(batch.conditioning)
    per_prefix = examples.conditioning.shape[1] > width
    for at in range(size):
        for row in range(batch.starts[at], batch.starts[at + 1]):
            place = row - batch.starts[at]
            token = token_at(examples.inputs, first + at, place, weights.tokens.shape[1] - 1)
            for panel in range(len(batch.stream)):
                vector = load(weights.tokens, panel, token)
                if data.vectors.shape[1]:
                    own = data.places[min(first + at, len(data.places) - 1), place]
                    vector = vector + load(data.vectors, panel, own)
                store(batch.stream, panel, row, vector)
            for panel in range(width):
                vector = load(examples.conditioning, first + at, place * width * per_prefix + panel)
                store(batch.conditioning, panel, row, vector)
    if width:
        add_product(
            batch.stream, batch.conditioning, weights.conditioning, 0, batch.starts[size], 0
        )


@not_inlined
def _layer_norm(weights: Weights, batch: BatchBuffers, number: int, rows: int) -> None:
    slot, own = number % len(batch.normal), weights.norms[number]
    normal, normed, scales = batch.normal[slot], batch.normed[slot], batch.scales[slot]
    for row in range(rows):
        store(scales, 0, row, normalise(normal, batch.stream, row, batch.hidden))
    for panel in range(len(normal)):
        gain, shift = load(own, panel, GAIN), load(own, panel, SHIFT)
        for row in range(rows):
            store(normed, panel, row, fma(load(normal, panel, row), gain, shift))


@not_inlined
def forward(weights: Weights, batch: BatchBuffers, data: Sequences, first: int, size: int) -> None:
    """After `take_examples`: fill `batch.logits`."""
    layers, stream, norms = len(weights.project), batch.stream, len(batch.normed)
    rows, queries = batch.starts[size], batch.starts
    _embed(weights, batch, data, first, size)
    for layer in range(layers):
        slot = layer % len(batch.qkv)
        qkv, attended, expanded = batch.qkv[slot], batch.attended[slot], batch.expanded[slot]
        _layer_norm(weights, batch, 2 * layer, rows)
        linear(qkv, batch.normed[2 * layer % norms], weights.project[layer], rows, False)
        _rotate(batch, qkv, data.turns, size, 1.0)
        if layer == layers - 1:
            rows, queries = batch.scored[size], batch.scored
            _keep_scored(batch, size)
        clear(attended, 0, rows)
        for at in range(size):
            for number in range(len(data.slopes)):
                head = _head(batch, data, queries, first, at, number)
                attend(head, qkv, attended, batch.attention)
        linear(stream, attended, weights.merge[layer], rows, True)
        _layer_norm(weights, batch, 2 * layer + 1, rows)
        linear(expanded, batch.normed[(2 * layer + 1) % norms], weights.expand[layer], rows, False)
        relu_in_place(expanded, 0, rows)
        linear(stream, expanded, weights.contract[layer], rows, True)
    _layer_norm(weights, batch, 2 * layers, rows)
    linear(batch.logits, batch.normed[-1], weights.readout, rows, False)


@compiled
def _keep_scored(batch: BatchBuffers, size: int) -> None:
    """Move up the rows of the stream that need logits."""
    for panel in range(len(batch.stream)):
        for at in range(size):
            shift = batch.starts[at + 1] - batch.scored[at + 1]
            for row in range(batch.scored[at], batch.scored[at + 1]):
                store(batch.stream, panel, row, load(batch.stream, panel, row + shift))


# --- Backward pass ---


@compiled
def _keep_scored_backward(batch: BatchBuffers, d_stream: Panels, size: int) -> None:
    for panel in range(len(d_stream)):
        for at in range(size - 1, -1, -1):
            shift = batch.starts[at + 1] - batch.scored[at + 1]
            for row in range(batch.scored[at + 1] - 1, batch.scored[at] - 1, -1):
                store(d_stream, panel, row + shift, load(d_stream, panel, row))
            clear(d_stream[panel : panel + 1], batch.starts[at], batch.scored[at] + shift)


@not_inlined
def _layer_norm_backward(
    weights: Weights, batch: BatchBuffers, grads: Grads, number: int, rows: int
) -> None:
    """From `grads.normed`, add to the gradients of the stream, the gain and the shift."""
    own, d_own, normal = weights.norms[number], grads.weights.norms[number], batch.normal[number]
    d_normed, scales = grads.normed, batch.scales[number]
    for panel in range(len(normal)):
        d_gain, d_shift = load(d_own, panel, GAIN), load(d_own, panel, SHIFT)
        for row in range(rows):
            grad = load(d_normed, panel, row)
            d_gain, d_shift = fma(grad, load(normal, panel, row), d_gain), d_shift + grad
            store(d_normed, panel, row, grad * load(own, panel, GAIN))
        store(d_own, panel, GAIN, d_gain)
        store(d_own, panel, SHIFT, d_shift)
    for row in range(rows):
        normalise_backward(d_normed, normal, load(scales, 0, row), row, batch.hidden)
        for panel in range(len(normal)):
            total = load(grads.stream, panel, row) + load(d_normed, panel, row)
            store(grads.stream, panel, row, total)


@compiled
def backward(
    weights: Weights, batch: BatchBuffers, grads: Grads, data: Sequences, first: int, size: int
) -> None:
    """From the gradients in `batch.logits` to `grads.weights`."""
    layers, gradient, room = len(weights.project), grads.weights, grads.transposed
    rows, queries, d_stream, d_normed = batch.scored[size], batch.scored, grads.stream, grads.normed
    clear(gradient.all, 0, gradient.all.shape[1])
    clear(d_stream, 0, rows)
    last = batch.normed[-1]
    linear_backward(d_normed, gradient.readout, batch.logits, last, weights.readout, room, rows)
    _layer_norm_backward(weights, batch, grads, 2 * layers, rows)
    for layer in range(layers - 1, -1, -1):
        qkv, attended, expanded = batch.qkv[layer], batch.attended[layer], batch.expanded[layer]
        own, d_own = weights.contract[layer], gradient.contract[layer]
        linear_backward(grads.expanded, d_own, d_stream, expanded, own, room, rows)
        relu_backward_in_place(grads.expanded, expanded, 0, rows)
        own, d_own = weights.expand[layer], gradient.expand[layer]
        normed = batch.normed[2 * layer + 1]
        linear_backward(d_normed, d_own, grads.expanded, normed, own, room, rows)
        _layer_norm_backward(weights, batch, grads, 2 * layer + 1, rows)
        own, d_own = weights.merge[layer], gradient.merge[layer]
        linear_backward(grads.attended, d_own, d_stream, attended, own, room, rows)
        clear(grads.qkv, 0, batch.starts[size])
        for at in range(size):
            for number in range(len(data.slopes)):
                head = _head(batch, data, queries, first, at, number)
                attend_backward(head, qkv, grads.attended, grads.qkv, batch.attention)
        if layer == layers - 1:
            rows, queries = batch.starts[size], batch.starts
            _keep_scored_backward(batch, d_stream, size)
        _rotate(batch, grads.qkv, data.turns, size, -1.0)
        own, d_own = weights.project[layer], gradient.project[layer]
        linear_backward(d_normed, d_own, grads.qkv, batch.normed[2 * layer], own, room, rows)
        _layer_norm_backward(weights, batch, grads, 2 * layer, rows)
    _embed_backward(batch, grads, data.examples, first, size)


@compiled
def _embed_backward(
    batch: BatchBuffers, grads: Grads, examples: Examples, first: int, size: int
) -> None:
    table, d_stream, rows = grads.weights.tokens, grads.stream, batch.starts[size]
    for at in range(size):
        for row in range(batch.starts[at], batch.starts[at + 1]):
            place = row - batch.starts[at]
            token = token_at(examples.inputs, first + at, place, table.shape[1] - 1)
            for panel in range(len(table)):
                store(table, panel, token, load(table, panel, token) + load(d_stream, panel, row))
    add_transposed_product(grads.weights.conditioning, batch.conditioning, d_stream, 0, rows, 0)


# --- Entry points ---


@entry
def train(
    spec: NetworkSpec,
    weights: Weights,
    batch: BatchBuffers,
    grads: Grads,
    optimiser: Optimiser,
    data: Sequences,
    losses: Losses,
    done: int,
    schedule: Floats,
    start: int,
    stop: int,
) -> None:
    size, examples, logits = len(batch.starts) - 1, data.examples, batch.logits
    for half in range(start, stop):
        first = half // 2 * size
        if half % 2:
            for at in range(size):
                share = losses.position_weights[first + at] * losses.example_weights[first + at]
                for panel in range(len(logits)):
                    for row in range(batch.scored[at], batch.scored[at + 1]):
                        store(logits, panel, row, load(logits, panel, row) * (share / size))
            backward(weights, batch, grads, data, first, size)
            rate = optimiser.learning_rate * schedule[half // 2]
            update(weights.all, grads.weights.all, optimiser, done + half // 2 + 1, rate)
            continue
        weigh_positions(examples, losses, first, size)
        take_examples(spec, batch, examples, first, logits.shape[1])
        forward(weights, batch, data, first, size)
        for at in range(size):
            for row in range(batch.scored[at], batch.scored[at + 1]):
                column = 0 if spec.whole_words else _place(batch, at, row)
                add_loss(
                    spec, logits, row, examples.targets[first + at, column], losses, first + at
                )


@entry
def run(
    spec: NetworkSpec,
    weights: Weights,
    batch: BatchBuffers,
    data: Sequences,
    want_logits: bool,
    out: Float32s,
) -> None:
    first, features, panels = 0, batch.normed[-1], len(batch.stream)
    while first < len(out):
        size = take_examples(spec, batch, data.examples, first, batch.stream.shape[1] - LANES)
        forward(weights, batch, data, first, size)
        for at in range(size):
            for row in range(batch.scored[at], batch.scored[at + 1]):
                column = 0 if spec.whole_words else _place(batch, at, row)
                if want_logits:
                    for label in range(spec.outputs):
                        logit = batch.logits[label // LANES, row, label % LANES]
                        out[first + at, column, label] = logit
                else:
                    for panel in range(panels):
                        store(out, first + at, column * panels + panel, load(features, panel, row))
        first += size
