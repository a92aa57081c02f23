"""Describing an edit rule in English, for reports and the command line."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from peanobench.automata import NOWHERE
from peanobench.data import Word

from .growth import EditRule
from .program import Action, Cases, Fact, Groups, Kind, Verb
from .step import Origin

NAMES = {Origin.SELF: "this state", Origin.START: "the start"}
MEANINGS = {
    "its parent": "the state that first leads to it",
    "its grandparent": "two states back along the word that first leads to it",
    "its great-grandparent": "three states back along the word that first leads to it",
    "its anchor": "the old state that it grew from, or itself if it is old",
    "its path": "the word to it from the old state that it grew from",
    "its twin": "where the word to it led before",
    "its shadow": "where the word to it led before, skipping symbols that led nowhere",
    "its link": "where the word to it led before, without its first symbol",
}
DESTINATIONS = {
    Kind.BACK: "where it began",
    Kind.TO_PARENT: "the parent of where it began",
    Kind.TO_CHILD: "a state first reached that way",
    Kind.NEARER: "a state nearer the start",
    Kind.TO_START: "the start",
    Kind.TO_TRAP: "a state with no way out",
    Kind.SAME_OUTPUT: "a state with the output it began at",
}


def describe(rule: EditRule, symbols: Sequence[str], label: Callable[[int], str]) -> list[str]:
    """A sentence for each slot that the rule can change, then definitions of the terms used.

    Args:
        rule: The rule to describe.
        symbols: The name of each of the task's symbols.
        label: Returns the name of an output.
    """
    describer, lines = _Describer(symbols, label, rule.groups), []
    for place, (*moves, output_rule) in ("an old", rule.program.old), ("a new", rule.program.new):
        treated: dict[Cases, list[int]] = defaultdict(list)
        for group, cases in zip(rule.groups, moves, strict=True):
            treated[cases] += group
        for cases, alike in sorted(treated.items(), key=lambda item: min(item[1])):
            if text := describer.cases(cases):
                on = " or ".join(f'"{symbols[symbol]}"' for symbol in sorted(alike))
                lines.append(f"At {place} state, on {on}: {text}.")
        if text := describer.cases(output_rule):
            lines.append(f"At {place} state: {text}.")
    used = [term for term in MEANINGS if any(term in line for line in lines)]
    lines.append("Everything else stays as it is." if lines else "Nothing changes.")
    return lines + [f"({term.capitalize()} is {MEANINGS[term]}.)" for term in used]


@dataclass(frozen=True)
class _Describer:
    """Turns cases, facts and actions into phrases."""

    symbols: Sequence[str]
    label: Callable[[int], str]
    groups: Groups

    def cases(self, cases: Cases) -> str:
        """The cases as "if ..., ...; otherwise ...", or "" if they change nothing."""
        while cases and cases[-1].action.verb is Verb.KEEP:
            cases = cases[:-1]
        parts = []
        for conditions, action in cases:
            when = " and ".join(self._fact(fact, truth) for fact, truth in conditions)
            parts.append(f"if {when}, {self._action(action)}" if when else self._action(action))
        return "; otherwise ".join(parts)

    def _fact(self, fact: Fact, truth: bool) -> str:
        kind, origin, word, value = fact
        name, verb = _name(origin), "is" if truth else "is not"
        if kind is Kind.PATH:
            return f"its path {verb} {self._spell(word)}"
        if kind is Kind.SKIPPED:
            return f"what its shadow skipped {verb} {self._spell(word)}"
        if kind is Kind.ENTRY:
            entered = "the start" if value == NOWHERE else f"entered by {self._spell((value,))}"
            return f"{name} {verb} {entered}"
        walk = self._spell(word) + ("" if origin is Origin.SELF else f" from {name}")
        if kind is Kind.SOMEWHERE and word:
            return f"{walk} led {'somewhere' if truth else 'nowhere'}"
        if kind is Kind.SOMEWHERE:
            return f"{name} {'exists' if truth else 'does not exist'}"
        end = DESTINATIONS.get(kind) or f"a state with output {self.label(value)}"
        if word:
            return f"{walk} {'led' if truth else 'did not lead'} to {end}"
        return f"{name} {verb} {end}"

    def _action(self, action: Action) -> str:
        verb, origin, word, value = action
        name = _name(origin)
        match verb:
            case Verb.KEEP:
                return "leave it"
            case Verb.CUT:
                return "remove the transition"
            case Verb.NEW:
                return "go to a new state"
            case Verb.GO if word:
                return f"go where {self._spell(word)} leads from {name}"
            case Verb.GO:
                return "stay" if origin is Origin.SELF else f"go to {name}"
            case Verb.GO_ON:
                former = f"where this symbol led from {name}"
                return f"go on by {self._spell(word)} from {former}" if word else f"go {former}"
            case Verb.SET:
                return f"output {self.label(value)}"
            case Verb.COPY:
                source = f"the state that {self._spell(word)} led to from {name}" if word else name
                shift = f", {'plus' if value > 0 else 'minus'} {abs(value)}" if value else ""
                return f"output what {source} did{shift}"

    def _spell(self, word: Word) -> str:
        """Quote a word, writing each group of symbols as its first member."""
        return '"' + " ".join(self.symbols[self.groups[slot][0]] for slot in word) + '"'


def _name(origin: Origin) -> str:
    return NAMES.get(origin, f"its {origin.replace('_', '-')}")
