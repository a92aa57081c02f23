"""Finite automata, held as tables of integers, and exact algorithms on them."""

from peanobench.automata.algorithms import equivalence_classes, equivalent, minimise, trim
from peanobench.automata.automaton import (
    NOWHERE,
    Automaton,
    LazyAutomaton,
    Machine,
    TooLarge,
    breadth_first,
    explore,
    in_breadth_first_order,
    reachable,
    renumbered,
)

__all__ = [
    "NOWHERE",
    "Automaton",
    "LazyAutomaton",
    "Machine",
    "TooLarge",
    "breadth_first",
    "equivalence_classes",
    "equivalent",
    "explore",
    "in_breadth_first_order",
    "minimise",
    "reachable",
    "renumbered",
    "trim",
]
