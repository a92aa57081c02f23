"""Finding one level's states among the next level's."""

from collections.abc import Callable

import numpy as np

from peanobench.automata.minimise import futures
from peanobench.automata.table import NOWHERE, Automaton, breadth_first

Tree = dict[int, tuple[int, int]]
"""Each state, after its parent, with the (state, symbol) that leads to it."""


def depth_first(automaton: Automaton) -> Tree:
    """Follows each symbol as far as it goes, so that a ring is cut open beside the start."""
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
    """For each state of `new` that was there before, which state of `old` it was.

    A state is known by the word that reaches it, or failing that by what it does from there on.
    An old state that neither finds is gone.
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
        classes = futures(_side_by_side(old, new))
        lost = {classes[state]: state for state in range(len(old)) if state not in images}
        for image in range(len(new)):
            if image not in found and classes[len(old) + image] in lost:
                found[image] = lost[classes[len(old) + image]]
    return found


def _side_by_side(first: Automaton, second: Automaton) -> Automaton:
    moved = np.where(second.transitions == NOWHERE, NOWHERE, second.transitions + len(first))
    outputs = np.concatenate([first.outputs, second.outputs])
    return Automaton(np.vstack([first.transitions, moved]), outputs, first.per_position)
