"""The alphabet as a rule sees it, which owes nothing to how symbols are to_override or listed."""

from collections.abc import Sequence
from dataclasses import replace

from peanobench.automata.table import Automaton, in_breadth_first_order

Groups = list[list[int]]
"""The symbols behind each of a rule's slots."""

# Orders that tie are nearly always mirror images, so a few of them stand for all.
MAX_TIES = 8
# The order is taken from the last model of at most this size.
GUIDE_STATES = 200


def symbol_groups(models: Sequence[Automaton]) -> Groups:
    """Symbols that act alike in every model, in an order that depends on their effects alone."""
    alike: dict[bytes, list[int]] = {}
    for symbol in range(models[0].transitions.shape[1]):
        effect = b"".join(model.transitions[:, symbol].tobytes() for model in models)
        alike.setdefault(effect, []).append(symbol)
    guide = next((model for model in reversed(models) if len(model) <= GUIDE_STATES), models[0])
    orders: list[Groups] = [[]]
    for _ in alike:
        longer = [[*order, g] for order in orders for g in alike.values() if g not in order]
        shapes = [_shape(narrowed(guide, order)) for order in longer]
        best = max(shapes)
        orders = [order for order, shape in zip(longer, shapes, strict=True) if shape == best]
        del orders[MAX_TIES:]
    return orders[0]


def narrowed(model: Automaton, groups: Groups) -> Automaton:
    """`model` with one column for each group, and its states in breadth-first order."""
    model = replace(model, transitions=model.transitions[:, [group[0] for group in groups]])
    return in_breadth_first_order(model)


def widened(model: Automaton, groups: Groups) -> Automaton:
    """`model` with a column for each symbol again."""
    return replace(model, transitions=model.transitions[:, columns_of(groups)])


def columns_of(groups: Groups) -> list[int]:
    """The group of each symbol."""
    columns = {symbol: column for column, group in enumerate(groups) for symbol in group}
    return [columns[symbol] for symbol in range(len(columns))]


def _shape(model: Automaton) -> tuple[int, list[list[int]], list[int]]:
    return len(model), model.transitions.tolist(), model.outputs.tolist()
