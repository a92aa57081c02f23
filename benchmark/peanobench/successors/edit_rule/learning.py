"""Learning an edit rule from the automata of consecutive levels.

1. `match` finds each level's states among the next level's. The states left over are new.
2. `Examples` makes each state of each step a training example: the facts that hold of it, and
   for each slot all the actions that would give the right result.
3. `search.cheapest_cases` finds the cases of each slot.
4. `learn` chooses among the programs that different matchings give.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise, product
from operator import itemgetter

import numpy as np

from peanobench.automata import NOWHERE, Automaton, breadth_first, equivalence_classes
from peanobench.data import Word

from .checking import Learned, is_regular, states_added, states_added_next
from .growth import EditRule
from .program import (
    CUT,
    KEEP,
    NEW,
    Action,
    Case,
    Cases,
    Fact,
    Kind,
    Program,
    Verb,
    holds,
    merge_symbols,
    symbol_groups,
)
from .search import Option, action_cost, cheapest_cases, fact_cost
from .step import Node, Origin, Step, Version, nodes_of

# The most cases beyond two a slot. A longer rule only lists exceptions, and is slow to find.
MAX_EXTRA_CASES = 32
# The longest word in a fact or an action.
LONGEST_WORD = 3
# Over a large alphabet words are shorter, so that no length has more words than these limits.
# The first is for facts and COPY actions, and the second for GO and GO_ON actions.
MAX_PROBES = 120
MAX_ADDRESSES = 1200

# The states that facts may start from, when editing an old state and a new one.
SEEN_FROM_OLD = (Origin.SELF, Origin.PARENT)
SEEN_FROM_NEW = (Origin.ANCHOR, Origin.TWIN, Origin.SHADOW, Origin.LINK)
# The kinds of fact that say nothing about the empty word.
NEED_A_WORD = (Kind.BACK, Kind.TO_PARENT, Kind.TO_CHILD, Kind.NEARER, Kind.SAME_OUTPUT)


def learn(models: Sequence[Automaton], numerals: bool) -> Learned | None:
    """Learn a rule that turns each of `models` into the next.

    Candidates are tried cheapest first. If the models grow regularly (see `is_regular`), one that
    goes on doing so is preferred.

    Args:
        models: The automata of levels 1, 2, ..., at least two.
        numerals: Whether outputs are numbers, to which a rule may add a constant.

    Returns:
        The rule and the first level that it applies to, or None if no rule was found.
    """
    added, fallback = states_added(models), None
    for learned in _candidates(models, numerals):
        if not is_regular(added) or is_regular(added + states_added_next(learned.rule, models)):
            return learned
        fallback = fallback or learned
    return fallback


def _candidates(models: Sequence[Automaton], numerals: bool) -> Iterator[Learned]:
    """Yield the rules for all steps, cheapest first, and then those for all steps but the first.

    The step from level 1 to 2 is often a special case.
    """
    for first in (1, 2) if len(models) > 2 else (1,):
        groups = symbol_groups(models[first - 1 :])
        merged = [merge_symbols(model, groups) for model in models[first - 1 :]]
        matchings: list[list[dict[int, int]]] = []
        for traverse in TRAVERSALS:
            if (matches := [match(*step, traverse) for step in pairwise(merged)]) not in matchings:
                matchings.append(matches)
        found = [each for matches in matchings if (each := _fit_program(merged, matches, numerals))]
        for _, program in sorted(found, key=itemgetter(0)):
            yield Learned(EditRule(program, groups), first)


def _fit_program(
    models: Sequence[Automaton], matches: list[dict[int, int]], numerals: bool
) -> tuple[int, Program] | None:
    """The cheapest program found for one matching of the states, as (cost, program), or None."""
    closed = not numerals or set(models[-1].outputs) <= set(models[-2].outputs)
    examples = Examples(models[0].transitions.shape[1], numerals, closed)
    examples.add_steps(models, matches)
    # A state's parent can differ between a grown automaton and a given one, so use both.
    for index in range(1, len(matches)):
        examples.add_steps(models[index : index + 2], [matches[index]])
    slots, cost, lists = models[0].transitions.shape[1] + 1, 0, []
    for states, slot in product((examples.old, examples.new), range(slots)):
        if (cases := _fit_slot(examples, states, slot)) is None:
            return None
        cost += cases.cost
        lists.append(cases.choice)
        if sum(max(len(each) - 2, 0) for each in lists) > MAX_EXTRA_CASES:
            return None
    return cost, Program(tuple(lists[:slots]), tuple(lists[slots:]))


def _fit_slot(examples: "Examples", states: int, slot: int) -> Option[Cases] | None:
    """The cheapest cases found for one slot, over the set of examples `states`."""
    if not states:
        return Option(0, states, (Case((), KEEP),))
    conditions = (
        Option(fact_cost(fact, slot), met if truth else ~met, (fact, truth))
        for fact, met in examples.facts.items()
        if met & states
        for truth in (True, False)
    )
    actions = [
        Option(action_cost(action), right, action)
        for action, right in examples.actions(slot).items()
        if right & states
    ]
    return cheapest_cases(states, conditions, actions)


# --- Matching the states of two levels ---


Tree = dict[int, tuple[int, int]]
"""A spanning tree: each state, after its parent, with the (parent, symbol) leading to it."""


def depth_first(automaton: Automaton) -> Tree:
    """The depth-first spanning tree. It follows a cycle to its end, and so cuts it by the start."""
    rows = automaton.transitions.tolist()
    tree: Tree = {}
    stack = [(0, NOWHERE, NOWHERE)]
    while stack:
        state, parent, symbol = stack.pop()
        if state != NOWHERE and state not in tree:
            tree[state] = parent, symbol
            stack += [(target, state, each) for each, target in enumerate(rows[state])][::-1]
    return tree


TRAVERSALS = (breadth_first, depth_first)


def match(old: Automaton, new: Automaton, traverse: Callable[[Automaton], Tree]) -> dict[int, int]:
    """Map each state of `new` that already existed to its number in `old`.

    Two states match if the same word reaches them, where `traverse` chooses the words. Failing
    that, they match if they give the same output on every word. An old state may have no match.
    """
    rows = new.transitions.tolist()
    images: dict[int, int] = {}
    found: dict[int, int] = {}
    for state, (parent, symbol) in traverse(old).items():
        image = 0 if parent == NOWHERE else NOWHERE
        if parent in images:
            image = rows[images[parent]][symbol]
        if image != NOWHERE and image not in found:
            images[state], found[image] = image, state
    if len(images) < len(old):
        classes = equivalence_classes(_side_by_side(old, new))
        lost = {classes[state]: state for state in range(len(old)) if state not in images}
        for image in range(len(new)):
            if image not in found and classes[len(old) + image] in lost:
                found[image] = lost[classes[len(old) + image]]
    return found


def _side_by_side(first: Automaton, second: Automaton) -> Automaton:
    """One table with the states of `first` and then those of `second`, so they can be compared."""
    moved = np.where(second.transitions == NOWHERE, NOWHERE, second.transitions + len(first))
    outputs = np.concatenate([first.outputs, second.outputs])
    return Automaton(np.vstack([first.transitions, moved]), outputs, first.per_position)


# --- Training examples ---


class Examples:
    """The training set of a rule, with one example for each state at each step.

    A set of examples is an integer with one bit for each.

    Args:
        symbols: The number of symbols, after merging.
        numerals: Whether outputs are numbers, to which a rule may add a constant.
        closed: Whether higher levels are expected to bring no new outputs. Only then may a rule
            ask for a particular output.

    Attributes:
        old, new: The examples that are old states, and those that are new.
        facts: For each fact, the examples where it holds.
    """

    def __init__(self, symbols: int, numerals: bool, closed: bool) -> None:
        self.old = self.new = 0
        self.facts: dict[Fact, int] = defaultdict(int)
        self._symbols, self._numerals, self._closed = symbols, numerals, closed
        self._right: list[dict[Action, int]] = [defaultdict(int) for _ in range(symbols + 1)]
        # Where a transition should be absent, most GO actions are right because they lead nowhere.
        # It takes less memory to record those that lead somewhere.
        self._no_target = [0] * (symbols + 1)
        self._somewhere: dict[tuple[Action, int | None], int] = defaultdict(int)

    def actions(self, slot: int) -> dict[Action, int]:
        """For each action, the examples where it gives `slot` the right result."""
        found = dict(self._right[slot])
        for action in found:
            if action.verb in (Verb.GO, Verb.GO_ON):
                symbol = slot if action.verb is Verb.GO_ON else None
                found[action] |= self._no_target[slot] & ~self._somewhere[action, symbol]
        return found

    def add_steps(self, models: Sequence[Automaton], matches: Sequence[dict[int, int]]) -> None:
        """Add the examples of growing `models[0]` into each later model, given their `matches`."""
        nodes = nodes_of(models[0])
        for time, (new, matched) in enumerate(zip(models[1:], matches, strict=True), start=1):
            known_outputs = {node.versions[-1].output for node in nodes.values()}
            kept = {state: nodes[before] for state, before in matched.items()}
            step, nodes = _step_adding_states(time, kept, new)
            rows, outputs = new.transitions.tolist(), new.outputs.tolist()
            for state, node in nodes.items():
                row = tuple(map(nodes.get, rows[state]))
                node.versions.append(Version(time, row, outputs[state]))
                self._add(step, node, known_outputs)

    def _add(self, step: Step, node: Node, known_outputs: set[int]) -> None:
        bit = (self.old | self.new) + 1
        if step.is_new(node):
            self.new |= bit
        else:
            self.old |= bit
        for fact in self._facts(step, node):
            self.facts[fact] |= bit
        self._add_moves(step, node, bit)
        for action in self._output_actions(step, node, known_outputs):
            self._right[-1][action] |= bit

    def _facts(self, step: Step, node: Node) -> Iterator[Fact]:
        """The facts that hold of `node`."""
        origins = SEEN_FROM_NEW if step.is_new(node) else SEEN_FROM_OLD
        if step.is_new(node):
            yield Fact(Kind.PATH, word=node.path)
            yield Fact(Kind.SKIPPED, word=node.skipped)
        for origin in Origin.SELF, Origin.PARENT, *origins:
            if source := step.locate(node, origin):
                yield Fact(Kind.ENTRY, origin, value=source.entry)
        for origin in origins:
            for word, target in self._probes(step, node, origin):
                yield Fact(Kind.SOMEWHERE, origin, word)
                if self._closed:
                    yield Fact(Kind.OUTPUT, origin, word, step.old(target).output)
                for kind in Kind.TO_START, Kind.TO_TRAP, *(NEED_A_WORD if word else ()):
                    if holds(fact := Fact(kind, origin, word), step, node):
                        yield fact

    def _add_moves(self, step: Step, node: Node, bit: int) -> None:
        """Record the actions that give each transition of `node` its true target."""

        @cache
        def addresses(symbol: int | None) -> dict[Node, list[Action]]:
            """The GO_ON actions for `symbol`, or for None the GO actions, by their targets."""
            found = defaultdict(list)
            for origin in Origin if symbol is None else [Origin.ANCHOR]:
                verb, source = Verb.GO, step.locate(node, origin)
                if symbol is not None:
                    verb, source = Verb.GO_ON, step.follow_old(source, (symbol,))
                for word, end in _walks(source, step.move, self._symbols, MAX_ADDRESSES):
                    found[end].append(action := Action(verb, origin, word))
                    self._somewhere[action, symbol] |= bit
            return found

        for symbol, target in enumerate(node.versions[-1].row):
            unchanged = target is step.follow_old(node, (symbol,))
            if target and step.is_new(target) and (target.parent, target.entry) == (node, symbol):
                right = [NEW]
            elif unchanged and not step.is_new(node):
                right = [KEEP]
            else:
                ways = addresses(None), addresses(symbol)
                right = [KEEP if unchanged else CUT]
                if target:
                    right = [action for each in ways for action in each.get(target, ())]
                else:
                    self._no_target[symbol] |= bit
            for action in right:
                self._right[symbol][action] |= bit

    def _output_actions(self, step: Step, node: Node, known: set[int]) -> Iterator[Action]:
        """The actions that give `node` its true output. `known` has the old outputs."""
        output = node.versions[-1].output
        if not step.is_new(node) and step.old(node).output == output:
            yield KEEP
            return
        # A numeral that is new at this level must be computed, since no constant would generalise.
        if output in known or not self._numerals:
            yield Action(Verb.SET, value=output)
        for origin in Origin:
            for word, source in self._probes(step, node, origin):
                if not (shift := output - step.old(source).output) or self._numerals:
                    yield Action(Verb.COPY, origin, word, shift)

    def _probes(self, step: Step, node: Node, origin: Origin) -> list[tuple[Word, Node]]:
        """The short words that led somewhere from `origin` before the step, with their ends."""
        source = step.follow_old(step.locate(node, origin), ())
        return _walks(source, lambda at, by: step.old(at).row[by], self._symbols, MAX_PROBES)


def _step_adding_states(
    time: int, kept: dict[int, Node], new: Automaton
) -> tuple[Step, dict[int, Node]]:
    """Make the step that adds the states of `new` that are not in `kept`.

    Each gets a parent on a shortest path from an old state. Also returns the node of every state.
    """
    slots: set[tuple[Node, int]] = set()
    step = Step(time, kept[0], lambda node: node.version(time - 1), lambda _, *slot: slot in slots)
    rows, nodes, queue = new.transitions.tolist(), dict(kept), sorted(kept)
    for state in queue:
        for symbol, target in enumerate(rows[state]):
            if target != NOWHERE and target not in nodes:
                slots.add((nodes[state], symbol))
                nodes[target] = step.child(nodes[state], symbol)
                queue.append(target)
    return step, nodes


def _walks(
    source: Node | None, move: Callable[[Node, int], Node | None], symbols: int, most: int
) -> list[tuple[Word, Node]]:
    """The short words that lead somewhere from `source`, shortest first, each with its end."""
    longest = max((n for n in range(1, LONGEST_WORD + 1) if symbols**n <= most), default=1)
    walks: list[tuple[Word, Node]] = [((), source)] if source else []
    for word, node in walks:
        if len(word) < longest:
            ends = ((symbol, move(node, symbol)) for symbol in range(symbols))
            walks += [((*word, symbol), end) for symbol, end in ends if end]
    return walks
