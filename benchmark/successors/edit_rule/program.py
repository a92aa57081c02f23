"""The learned part of an edit rule: for each slot, cases that are tried in order."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

from peanobench.successors.edit_rule.actions import NEW, Action, Verb, output_of, target_of
from peanobench.successors.edit_rule.facts import Fact, Kind, holds
from peanobench.successors.edit_rule.node import Node, Origin, Version
from peanobench.successors.edit_rule.step import Step

Condition = tuple[Fact, bool]


class Case(NamedTuple):
    conditions: tuple[Condition, ...]
    action: Action


Cases = tuple[Case, ...]


@dataclass(frozen=True)
class Program:
    """For old states and for new ones: the cases of each symbol, and lastly of the output."""

    old: tuple[Cases, ...]
    new: tuple[Cases, ...]

    def step(self, time: int, start: Node, old: Callable[[Node], Version]) -> Step:
        return Step(time, start, old, self._sprouts, self._uses_links)

    def edit(self, step: Step, node: Node) -> Version | None:
        """What `step` makes of `node`, or None if it leaves it alone."""
        slots = self.new if step.is_new(node) else self.old
        actions = [self.decide(cases, step, node).action for cases in slots]
        if slots is self.old and all(action.verb is Verb.KEEP for action in actions):
            return None
        *moves, labelling = actions
        row = tuple(target_of(action, step, node, symbol) for symbol, action in enumerate(moves))
        return Version(step.time, row, output_of(labelling, step, node))

    def _sprouts(self, step: Step, node: Node, symbol: int) -> bool:
        cases = (self.new if step.is_new(node) else self.old)[symbol]
        return self.decide(cases, step, node).action == NEW

    def decide(self, cases: Cases, step: Step, node: Node) -> Case:
        """The first case that applies. The last has no conditions."""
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
        """From the nested lists that JSON makes of the fields."""
        return cls(*(tuple(tuple(map(_case, each)) for each in slots) for slots in (old, new)))


def _case(stored: list[Any]) -> Case:
    conditions, (verb, *rest) = stored
    return Case(
        tuple((Fact(Kind(kind), *_address(*more)), truth) for (kind, *more), truth in conditions),
        Action(Verb(verb), *_address(*rest)),
    )


def _address(origin: str, word: list[int], value: int) -> tuple[Origin, tuple[int, ...], int]:
    return Origin(origin), tuple(word), value
