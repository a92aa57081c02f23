"""The successor of Chang and Bisk: a language model that writes the next level's transitions.

An automaton is written as text, in the paper's notation:

    a # a ( c # c ) a <sep> # c ( <ns> # <ns> ) c <eos>

The first name is the start. Each rule is `# state symbol state`, and transitions that reject are
left out. After `<sep>` come the rules that the next level adds or replaces. Two extensions serve
languages other than the paper's: a step with several new states has a `<ns>` for each, and
`# state = label` gives an output other than the usual, which is that only the start accepts.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from peanobench import (
    PAD,
    Automaton,
    Outcome,
    OutOfReach,
    Space,
    Successor,
    cache_by_state,
    pad_words,
    stream,
)
from peanobench.automata import NOWHERE, breadth_first, equivalent, renumbered
from peanobench.data import REJECT, Levels, State
from peanobench.training import (
    StepwiseModule,
    load_weights,
    loss_curve,
    run_steps,
    seeded_torch,
    weights_of,
    with_kernel,
)

NAMES = 52
RULE, EQUALS, SEPARATOR, END = range(NAMES, NAMES + 4)
ACCEPT = REJECT + 1

LAYERS = {"rnn": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}
# The logit of a name that the text lacks. Infinity would make gradients NaN.
NEVER = -1e9


@dataclass
class LanguageModelSuccessor(Successor[Automaton]):
    """A recurrent language model that reads one level's text and writes what the next level adds.

        loss = cross-entropy of the added rules, given the text, with the states renamed at random

    This is experiment 3 of Chang and Bisk (2025). It ends when its 52 names for states run out.

    Args:
        cell: `rnn`, `gru` or `lstm`.
        hidden: The width of its embeddings and hidden state.
        dropout: The rate of dropout on both.
        steps: The number of updates.
        batch_size: The texts in each.
        learning_rate: For AdamW.
        weight_decay: For AdamW.
        pointer: `none` as in the paper, or it may point at `places` or `names` in the text.
        shuffle_rules: Whether it reads the rules in a random order.
    """

    # It is tested on the steps that it was trained on. Holding one out would double its cost.
    checks_itself = True

    cell: str
    hidden: int
    dropout: float
    steps: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    pointer: str = "none"
    shuffle_rules: bool = False

    def fit(
        self, space: Space, models: Sequence[Automaton], data: Levels, seed: int
    ) -> Outcome[State | None]:
        try:
            notation, steps = _write_steps(space, models)
        except NoStep as error:
            return Outcome(None, "successor", f"the steps cannot be written as text: {error}")
        rng = stream("language model", seed)
        with seeded_torch(rng):
            writer = with_kernel(self._writer(notation))
            rates = self.learning_rate, self.weight_decay
            training = WriterTraining(
                writer, steps, rng, self.batch_size, *rates, self.shuffle_rules
            )
            run_steps(training, self.steps, "language model")
        longest = 2 * max(len(step.addition) for step in steps)
        names = rng.permutation(NAMES).tolist()
        generation = Generation(writer, notation, names, longest, self.shuffle_rules)
        right = sum(_rebuilds(generation, *step) for step in pairwise(models))
        failed = right < len(steps)
        reason = f"decoded freely, {right} of {len(steps)} training steps are right"
        return Outcome(
            generation.state(),
            failed_stage="successor" if failed else None,
            reason=reason if failed else None,
            report={"training_steps_right": right, **_free_run(generation, models)},
            curves={"loss": loss_curve(training.losses)},
        )

    def step(self, state: State, model: Automaton) -> Automaton:
        return self.advance(state, model, 1)

    def advance(self, state: State, model: Automaton, times: int) -> Automaton:
        return self._generation(state)(model, times)

    @cache_by_state
    def _generation(self, state: State) -> "Generation":
        notation = Notation(**state["notation"])
        load_weights(writer := self._writer(notation), state["weights"])
        return Generation(writer, notation, state["names"], state["longest"], self.shuffle_rules)

    def _writer(self, notation: "Notation") -> "Writer":
        return WRITERS[self.pointer](notation.size, self.cell, self.hidden, self.dropout)


def _write_steps(space: Space, models: Sequence[Automaton]) -> tuple["Notation", list["Step"]]:
    pairs = list(pairwise(accumulate(models, align)))
    new_states = max(len(new) - len(old) for old, new in pairs)
    notation = Notation(len(space.symbols), len(space.labels or ()), new_states)
    return notation, [
        Step(notation.write(old), notation.write_step(old, new)) for old, new in pairs
    ]


def _rebuilds(generation: "Generation", old: Automaton, new: Automaton) -> bool:
    try:
        return equivalent(generation(old, 1), new)
    except OutOfReach:
        return False


def _free_run(generation: "Generation", models: Sequence[Automaton]) -> State:
    """How far the model writes on its own. Whether that is right is for the evaluator to say."""
    times, stopped = NAMES, "its steps do not use up the names"
    try:
        generation(models[-1], times)
    except OutOfReach as limit:
        times, stopped = limit.times, str(limit)
    level = len(models) + times
    return {
        "last_level": level,
        "rule": [
            f"A language model. Fed its own output, it writes up to level {level}: {stopped}."
        ],
    }


class NoStep(Exception):
    """The change from one automaton to the next is not one that the successor can express."""


def align(old: Automaton, new: Automaton) -> Automaton:
    """`new`, renumbered so that the states of `old` keep their numbers.

    A state is recognised by its shortest access word. New states follow in the order in which
    they are met when going through the table row by row.
    """
    rows = new.transitions.tolist()
    image: dict[int, int] = {}
    for state, (parent, symbol) in breadth_first(old).items():
        image[state] = 0 if parent == NOWHERE else rows[image[parent]][symbol]
        if image[state] == NOWHERE:
            raise NoStep("a state disappears")
        if new.outputs[image[state]] != old.outputs[state]:
            raise NoStep("an old state changes its output")
    order = [image[state] for state in range(len(old))]
    seen = {*order, NOWHERE}
    if len(seen) <= len(order):
        raise NoStep("two states merge")
    for state in order:
        for target in rows[state]:
            if target not in seen:
                seen.add(target)
                order.append(target)
    return renumbered(new, order)


class Malformed(Exception):
    """A text is not that of an automaton."""


def shuffled(text: list[int], rng: np.random.Generator) -> list[int]:
    """The start, and the rules in any order. Those that a later one replaced are left out."""
    in_force = list({tuple(rule[:3]): rule for rule in _rules_in(text)}.values())
    return [text[0], *(token for at in rng.permutation(len(in_force)) for token in in_force[at])]


def _rules_in(text: list[int]) -> list[list[int]]:
    return [text[at : at + 4] for at in range(1, len(text), 4)]


@dataclass(frozen=True)
class Notation:
    """Tokens are the names, the four marks, and then symbols, labels and new states."""

    symbols: int
    labels: int
    new_states: int

    @property
    def symbol_tokens(self) -> range:
        return range(END + 1, END + 1 + self.symbols)

    @property
    def label_tokens(self) -> range:
        return range(self.symbol_tokens.stop, self.symbol_tokens.stop + self.labels)

    @property
    def new_tokens(self) -> range:
        return range(self.label_tokens.stop, self.label_tokens.stop + self.new_states)

    @property
    def size(self) -> int:
        return self.new_tokens.stop

    def write(self, automaton: Automaton) -> list[int]:
        """The text of `automaton`, its states named by their numbers, rules in order of age."""
        if len(automaton) > NAMES:
            raise NoStep(f"{len(automaton)} states are more than the {NAMES} names")
        return [0, *self._rules(self._blank(), automaton, list(range(len(automaton))))]

    def write_step(self, old: Automaton, new: Automaton) -> list[int]:
        """The rules that make `old` into `new`, which is aligned with it."""
        return self._rules(old, new, [*range(len(old)), *self.new_tokens])

    def read(self, text: list[int]) -> Automaton:
        """The automaton of a text whose states may have any names. A later rule wins."""
        start, rules = text[0], _rules_in(text)
        if any(len(rule) != 4 for rule in rules):
            raise Malformed("a rule does not have four tokens")
        names = [token for token in dict.fromkeys(text) if token < NAMES or token >= self.size]
        numbers = {name: number for number, name in enumerate(names)}
        transitions = np.full((len(names), self.symbols), NOWHERE)
        outputs = np.where(np.array(names) == start, ACCEPT, REJECT)
        for mark, source, middle, target in rules:
            if mark != RULE or source not in numbers:
                raise Malformed("a rule does not begin with # and a state")
            if middle in self.symbol_tokens and target in numbers:
                transitions[numbers[source], self.symbol_tokens.index(middle)] = numbers[target]
            elif middle == EQUALS and target in self.label_tokens:
                outputs[numbers[source]] = self.label_tokens.index(target)
            else:
                raise Malformed("a rule is neither a transition nor an output")
        return Automaton(transitions, outputs)

    def _blank(self) -> Automaton:
        return Automaton(np.full((1, self.symbols), NOWHERE), np.array([ACCEPT]))

    def _rules(self, old: Automaton, new: Automaton, names: list[int]) -> list[int]:
        added = len(new) - len(old)
        before = np.pad(old.transitions, [(0, added), (0, 0)], constant_values=NOWHERE)
        outputs_before = np.pad(old.outputs, (0, added), constant_values=REJECT)
        rules = []
        for state, symbol in np.argwhere(before != new.transitions).tolist():
            if (target := int(new.transitions[state, symbol])) == NOWHERE:
                raise NoStep("a transition is removed")
            rule = [RULE, names[state], self.symbol_tokens[symbol], names[target]]
            rules.append((max(state, target), rule))
        for state in np.flatnonzero(outputs_before != new.outputs).tolist():
            label = self.label_tokens[new.outputs[state]]
            rules.append((state, [RULE, names[state], EQUALS, label]))
        return [token for _, rule in sorted(rules, key=lambda aged: aged[0]) for token in rule]


class Dropout(nn.Dropout):
    """Draws 16 random bits for a unit. Torch draws 64, which took a third of the training."""

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and self.p):
            return input
        count, rng = input.numel(), np.random.PCG64(int(torch.randint(2**62, ())))
        bits = rng.random_raw(count // 4 + 1).view(np.uint16)[:count].reshape(input.shape)
        return input * torch.from_numpy((bits >= round(self.p * 2**16)) / np.float32(1 - self.p))


class Writer(nn.Module):
    """The paper's language model. To write a name, it must have carried it in its hidden state."""

    def __init__(self, tokens: int, cell: str, hidden: int, dropout: float) -> None:
        super().__init__()
        self.embedding = nn.Embedding(tokens, hidden)
        self.layer = LAYERS[cell](hidden, hidden, batch_first=True)
        self.dropout = Dropout(dropout)
        self.readout = nn.Linear(hidden, tokens)

    def forward(self, tokens: Tensor, carry: Any = None) -> tuple[Tensor, Any]:
        """Logits for the token after each of `tokens`."""
        hidden, carry = self.read(tokens, carry)
        return self.readout(self.dropout(hidden)), carry

    def logits_at(self, tokens: Tensor, places: Tensor) -> Tensor:
        """The same, at some `places` of the flattened batch."""
        hidden = self.read(tokens, None)[0].flatten(0, 1).index_select(0, places)
        logits: Tensor = self.readout(self.dropout(hidden))
        return logits

    def read(self, tokens: Tensor, carry: Any) -> tuple[Tensor, Any]:
        hidden, carry = self.layer(self.dropout(self.embedding(tokens)), carry)
        return hidden, carry

    @torch.inference_mode()
    def continue_text(self, text: list[int], most: int) -> list[int] | None:
        """Decode greedily, reading its own output. None if it has not ended in `most` tokens."""
        unread, carry, written = [*text, SEPARATOR], None, list[int]()
        while len(written) <= most:
            logits, carry = self(torch.tensor([unread]), carry)
            unread = [int(logits[0, -1].argmax())]
            if unread == [END]:
                return written
            written += unread
        return None


class PlacePointer(Writer):
    """The usual copy mechanism: it attends to a place in the text, and writes the name there."""

    def __init__(self, tokens: int, cell: str, hidden: int, dropout: float) -> None:
        super().__init__(tokens, cell, hidden, dropout)
        self.key, self.query = nn.Linear(hidden, hidden), nn.Linear(hidden, hidden)

    def forward(self, tokens: Tensor, carry: Any = None) -> tuple[Tensor, Any]:
        state, text = carry or (None, None)
        hidden, state = self.read(tokens, state)
        hidden = self.dropout(hidden)
        if text is None:
            # One token on, the state also knows the symbol that a name is the source of.
            keys = self.key(hidden[:, 1:]).relu()
            given = (tokens == SEPARATOR).cumsum(dim=1) == 0
            text = keys, tokens.clamp(max=NAMES).where(given, NAMES)[:, :-1]
        queries = self.query(hidden) / hidden.shape[-1] ** 0.5
        logits = self.point(queries, *text), self.readout(hidden)[..., NAMES:]
        return torch.cat(logits, dim=-1), (state, text)

    def logits_at(self, tokens: Tensor, places: Tensor) -> Tensor:
        return self.forward(tokens)[0].flatten(0, 1)[places]

    def point(self, queries: Tensor, keys: Tensor, names: Tensor) -> Tensor:
        """The logit of each name. `names` has the one at each place, or else `NAMES`."""
        scores = queries @ keys.mT
        best = scores.new_full((*scores.shape[:2], NAMES + 1), NEVER)
        return best.scatter_reduce(2, names[:, None].expand_as(scores), scores, "amax")[..., :NAMES]


class NamePointer(PlacePointer):
    """It attends to names, and knows each only by all the places where it occurs.

    So it can tell that a name is missing from some kind of rule, which no one place shows.
    """

    def read(self, tokens: Tensor, carry: Any) -> tuple[Tensor, Any]:
        every_name_alike = tokens.clamp(min=NAMES - 1)
        return super().read(every_name_alike, carry)

    def point(self, queries: Tensor, keys: Tensor, names: Tensor) -> Tensor:
        pooled = keys.new_zeros(len(keys), NAMES + 1, keys.shape[-1])
        pooled = pooled.scatter_reduce(1, names[..., None].expand_as(keys), keys, "amax")
        occurs = nn.functional.one_hot(names, NAMES + 1).any(dim=1, keepdim=True)
        return (queries @ pooled.mT).where(occurs, NEVER)[..., :NAMES]


WRITERS = {"none": Writer, "places": PlacePointer, "names": NamePointer}


class Step(NamedTuple):
    """The text of one level, and the rules that the next adds."""

    text: list[int]
    addition: list[int]


class WriterTraining(StepwiseModule):
    """Trains `writer` on the steps, with the states renamed each time. Only additions count."""

    def __init__(
        self,
        writer: Writer,
        steps: Sequence[Step],
        rng: np.random.Generator,
        batch_size: int,
        learning_rate: float,
        weight_decay: float,
        shuffle_rules: bool,
    ) -> None:
        super().__init__(rng)
        self.writer, self.batch_size = writer, batch_size
        self.learning_rate, self.weight_decay = learning_rate, weight_decay
        self.steps, self.shuffle_rules = steps, shuffle_rules
        self.inputs = pad_words([[*text, SEPARATOR, *addition] for text, addition in steps])
        self.targets = pad_words([[PAD] * len(text) + [*addition, END] for text, addition in steps])

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(
            self.parameters(), lr=self.learning_rate, weight_decay=self.weight_decay, fused=True
        )

    def training_step(self, step: int) -> Tensor:
        picks = self.rng.integers(len(self.inputs), size=self.batch_size)
        texts = self.inputs[picks]
        if self.shuffle_rules:
            for row, pick in zip(texts, picks, strict=True):
                text = shuffled(self.steps[pick].text, self.rng)
                row[: len(text)] = text
        renaming = np.tile(np.arange(self.writer.readout.out_features), (self.batch_size, 1))
        renaming[:, :NAMES] = self.rng.permuted(renaming[:, :NAMES], axis=1)
        # Padding gets some token, which comes after all that are scored.
        inputs, targets = (
            torch.from_numpy(np.take_along_axis(renaming, rows, axis=1))
            for rows in (texts, self.targets[picks])
        )
        scored = torch.from_numpy(np.flatnonzero(self.targets[picks] != PAD))
        logits = self.writer.logits_at(inputs, scored)
        loss = nn.functional.cross_entropy(logits, targets.take(scored))
        self.losses.append(loss.item())
        return loss

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        nn.utils.clip_grad_norm_(self.parameters(), 1.0)


class Generation:
    """Makes each level's text from the last one's, and what the writer adds to that.

    `names` is the order in which states get their names, and `longest` caps an addition.
    """

    def __init__(
        self,
        writer: Writer,
        notation: Notation,
        names: list[int],
        longest: int,
        shuffle_rules: bool = False,
    ) -> None:
        self.writer, self.notation = writer.eval(), notation
        self.names, self.longest, self.shuffle_rules = names, longest, shuffle_rules
        self._additions: dict[tuple[int, ...], list[int] | None] = {}

    def __call__(self, model: Automaton, times: int) -> Automaton:
        text = None
        for done in range(times):
            if len(model) > NAMES:
                raise OutOfReach(f"all {NAMES} state names are in use", model, done)
            try:
                text = self._extended(text or self._named(model))
                model = self.notation.read(text)
            except Malformed as error:
                raise OutOfReach(f"the model's text is malformed: {error}", model, done) from None
        return model

    def state(self) -> State:
        return {
            "weights": weights_of(self.writer),
            "notation": asdict(self.notation),
            "names": self.names,
            "longest": self.longest,
        }

    def _named(self, model: Automaton) -> list[int]:
        text = self.notation.write(model)
        return [self.names[token] if token < NAMES else token for token in text]

    def _extended(self, text: list[int]) -> list[int]:
        key = tuple(text)
        if key not in self._additions:
            shown = shuffled(text, stream("rule order", *text)) if self.shuffle_rules else text
            self._additions[key] = self.writer.continue_text(shown, self.longest)
        if (addition := self._additions[key]) is None:
            raise Malformed("it does not end")
        used = set(text)
        if any(token < NAMES and token not in used for token in addition):
            raise Malformed("it names a state that does not exist")
        # The last level's new states get numbers past the vocabulary: the model never reads them.
        free = [name for name in self.names if name not in used]
        free += range(self.notation.size, self.notation.size + self.notation.new_states)
        new = [token for token in self.notation.new_tokens if token in addition]
        naming = dict(zip(new, free, strict=False))
        return text + [naming.get(token, token) for token in addition]
