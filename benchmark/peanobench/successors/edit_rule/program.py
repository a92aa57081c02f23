"""What an edit rule is: for each slot of a state, a list of cases that are tried in order.

A slot is one thing that a rule can change: a state's transition on one symbol, or its output. A
`Case` reads "if these `Fact`s are true or false, take this `Action`", and the first case that
applies decides. A `Program` holds these lists, one set for old states and one for new states.

A program's symbols are not the task's. They are groups of the task's symbols that act alike; see
`symbol_groups`. The values of the enums are stored with trained models.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple, Self

from peanobench.automata import Automaton, in_breadth_first_order
from peanobench.data import NO_ANSWER, Word

from .step import Node, Origin, Step, Version

# How many tied orders of the symbol groups to keep. Ties are nearly always mirror images.
MAX_TIES = 8
# The groups are ordered by their effect on the last automaton with at most this many states.
MAX_REFERENCE_STATES = 200

# --- Facts: what a rule can ask ---


class Kind(StrEnum):
    """The questions that a `Fact` can ask. The source is the state that its `origin` names.

    Three ask how a state was created (see `Node`):

    - PATH, SKIPPED: is this field of the edited state equal to `word`?
    - ENTRY: is `value` the symbol that first leads to the source?

    The rest ask where `word` led from the source before the step, and are false if it led nowhere:

    - SOMEWHERE: to any state?
    - BACK, TO_PARENT, TO_START: to the source, to its parent, or to the start?
    - TO_CHILD: to a state that is first reached by that last transition?
    - NEARER: to a state of smaller depth?
    - TO_TRAP: to a state whose transitions all lead back to itself?
    - OUTPUT, SAME_OUTPUT: to a state whose output is `value`, or is the same as the source's?
    """

    PATH = "path"
    SKIPPED = "skipped"
    ENTRY = "entry"
    SOMEWHERE = "somewhere"
    BACK = "back"
    TO_PARENT = "to_parent"
    TO_CHILD = "to_child"
    NEARER = "nearer"
    TO_START = "to_start"
    TO_TRAP = "to_trap"
    OUTPUT = "output"
    SAME_OUTPUT = "same_output"


class Fact(NamedTuple):
    """A yes-or-no question about a state's neighbourhood. `Kind` explains the fields."""

    kind: Kind
    origin: Origin = Origin.SELF
    word: Word = ()
    value: int = 0


def holds(fact: Fact, step: Step, node: Node) -> bool:
    """Whether `fact` is true of `node` in `step`."""
    kind, origin, word, value = fact
    if kind is Kind.PATH:
        return node.path == word
    if kind is Kind.SKIPPED:
        return node.skipped == word
    source = step.locate(node, origin)
    if kind is Kind.ENTRY:
        return source is not None and source.entry == value
    target = step.follow_old(source, word)
    if source is None or target is None:
        return False
    match kind:
        case Kind.SOMEWHERE:
            return True
        case Kind.BACK:
            return target is source
        case Kind.TO_PARENT:
            return target is source.parent
        case Kind.TO_CHILD:
            return target.entry == word[-1] and target.parent is step.follow_old(source, word[:-1])
        case Kind.NEARER:
            return target.depth < source.depth
        case Kind.TO_START:
            return target is step.start
        case Kind.TO_TRAP:
            return all(each is target for each in step.old(target).row)
        case Kind.OUTPUT:
            return step.old(target).output == value
        case Kind.SAME_OUTPUT:
            return step.old(target).output == step.old(source).output


# --- Actions: what a rule can do ---


class Verb(StrEnum):
    """The things that an `Action` can do. The source is the state that its `origin` names.

    - KEEP: leave the slot as it is.
    - CUT: remove the transition.
    - NEW: point the transition to a new state.
    - GO: point it to where `word` leads from the source (see `Step.move`).
    - GO_ON: like GO, but first follow the source's old transition on the slot's own symbol.
    - SET: set the output to `value`.
    - COPY: set it to `value` plus the output of the old state that `word` led to from the source.
    """

    KEEP = "keep"
    CUT = "cut"
    NEW = "new"
    GO = "go"
    GO_ON = "go_on"
    SET = "set"
    COPY = "copy"


class Action(NamedTuple):
    """An edit of one slot. `Verb` explains the fields."""

    verb: Verb
    origin: Origin = Origin.SELF
    word: Word = ()
    value: int = 0


KEEP, CUT, NEW = Action(Verb.KEEP), Action(Verb.CUT), Action(Verb.NEW)


def target_of(action: Action, step: Step, node: Node, symbol: int) -> Node | None:
    """The state that `action` makes `symbol` lead to from `node`, or None for no transition."""
    if action.verb is Verb.KEEP:
        return step.follow_old(node, (symbol,))
    if action.verb is Verb.NEW:
        return step.child(node, symbol)
    if action.verb is Verb.CUT:
        return None
    target = step.locate(node, action.origin)
    if action.verb is Verb.GO_ON:
        target = step.follow_old(target, (symbol,))
    for each in action.word:
        target = step.move(target, each)
    return target


def output_of(action: Action, step: Step, node: Node) -> int:
    """The output that `action` gives `node`. KEEP works as a COPY from the state itself."""
    if action.verb is Verb.SET:
        return action.value
    source = step.follow_old(step.locate(node, action.origin), action.word)
    return NO_ANSWER if source is None else max(step.old(source).output + action.value, NO_ANSWER)


# --- Programs ---


Condition = tuple[Fact, bool]
"""A fact, and whether it must be true or false."""


class Case(NamedTuple):
    """If all `conditions` are met, take `action`."""

    conditions: tuple[Condition, ...]
    action: Action


Cases = tuple[Case, ...]


@dataclass(frozen=True)
class Program:
    """The learned part of an edit rule.

    Attributes:
        old: For old states, the cases of each symbol's transition, and last those of the output.
        new: The same for the states that a step adds.
    """

    old: tuple[Cases, ...]
    new: tuple[Cases, ...]

    def step(self, time: int, start: Node, old: Callable[[Node], Version]) -> Step:
        """Begin step number `time` under this program. The arguments are those of `Step`."""
        return Step(time, start, old, self._adds_state, self._uses_links)

    def edit(self, step: Step, node: Node) -> Version | None:
        """The transitions and output of `node` after `step`, or None if it is left alone."""
        slots = self.new if step.is_new(node) else self.old
        actions = [self.decide(cases, step, node).action for cases in slots]
        if slots is self.old and all(action.verb is Verb.KEEP for action in actions):
            return None
        *moves, output_rule = actions
        row = tuple(target_of(action, step, node, symbol) for symbol, action in enumerate(moves))
        return Version(step.time, row, output_of(output_rule, step, node))

    def _adds_state(self, step: Step, node: Node, symbol: int) -> bool:
        cases = (self.new if step.is_new(node) else self.old)[symbol]
        return self.decide(cases, step, node).action == NEW

    def decide(self, cases: Cases, step: Step, node: Node) -> Case:
        """The first of `cases` that applies to `node`. The last has no conditions, so one does."""
        for case in cases:
            for fact, truth in case.conditions:
                if holds(fact, step, node) != truth:
                    break
            else:
                break
        return case

    @cached_property
    def _uses_links(self) -> bool:
        cases = [case for cases in self.old + self.new for case in cases]
        asked = {fact.origin for case in cases for fact, _ in case.conditions}
        return Origin.LINK in asked | {case.action.origin for case in cases}

    @classmethod
    def load(cls, old: list[Any], new: list[Any]) -> Self:
        """Rebuild a program from the nested lists that its fields become in JSON."""
        return cls(*(tuple(tuple(map(_load_case, each)) for each in slots) for slots in (old, new)))


def _load_case(stored: list[Any]) -> Case:
    conditions, (verb, *rest) = stored
    return Case(
        tuple(
            (Fact(Kind(kind), *_load_fields(*more)), truth) for (kind, *more), truth in conditions
        ),
        Action(Verb(verb), *_load_fields(*rest)),
    )


def _load_fields(origin: str, word: list[int], value: int) -> tuple[Origin, tuple[int, ...], int]:
    return Origin(origin), tuple(word), value


# --- Groups of symbols ---


Groups = list[list[int]]
"""For each of a program's symbols, the task's symbols that it stands for."""


def symbol_groups(models: Sequence[Automaton]) -> Groups:
    """Group the symbols that have the same transitions in all of `models`.

    The groups are put in order greedily by their effect on one of the models, so that what is
    learned does not depend on how the task names or lists its symbols.
    """
    alike: dict[bytes, list[int]] = {}
    for symbol in range(models[0].transitions.shape[1]):
        effect = b"".join(model.transitions[:, symbol].tobytes() for model in models)
        alike.setdefault(effect, []).append(symbol)
    small = (model for model in reversed(models) if len(model) <= MAX_REFERENCE_STATES)
    reference = next(small, models[0])
    orders: list[Groups] = [[]]
    for _ in alike:
        longer = [[*order, g] for order in orders for g in alike.values() if g not in order]
        keys = [_sort_key(merge_symbols(reference, order)) for order in longer]
        best = max(keys)
        orders = [order for order, key in zip(longer, keys, strict=True) if key == best]
        del orders[MAX_TIES:]
    return orders[0]


def merge_symbols(model: Automaton, groups: Groups) -> Automaton:
    """`model` with one column for each group, and its states in breadth-first order."""
    model = replace(model, transitions=model.transitions[:, [group[0] for group in groups]])
    return in_breadth_first_order(model)


def expand_symbols(model: Automaton, groups: Groups) -> Automaton:
    """Undo `merge_symbols`: give each symbol the column of its group."""
    return replace(model, transitions=model.transitions[:, columns_of(groups)])


def columns_of(groups: Groups) -> list[int]:
    """The index of each symbol's group."""
    columns = {symbol: column for column, group in enumerate(groups) for symbol in group}
    return [columns[symbol] for symbol in range(len(columns))]


def _sort_key(model: Automaton) -> tuple[int, list[list[int]], list[int]]:
    return len(model), model.transitions.tolist(), model.outputs.tolist()
