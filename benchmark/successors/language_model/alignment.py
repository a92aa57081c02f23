"""Finding one level's states among the next level's."""

from peanobench.automata.table import NOWHERE, Automaton, breadth_first, renumbered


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
