"""What a row's seeds have learned: their rules in words, and their automata."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from peanobench.automata.table import Automaton
from peanobench.data import Space, State
from peanobench.errors import BadInput
from peanobench.leaderboard.page.diagrams import MAX_STATES, Diagram, diagram_of
from peanobench.leaderboard.rows import Row, part
from peanobench.leaderboard.selection import Home
from peanobench.slots import slotted_space
from peanobench.store.record import Summary
from peanobench.store.store import UNREADABLE
from peanobench.utils import digest

log = logging.getLogger(__name__)

MOST_KINDS = 3
MOST_WARNINGS = 10


@dataclass(frozen=True)
class Learned:
    """Each level's number of states, with the key of its diagram if it is small enough for one."""

    seeds: list[int]
    rule: tuple[str, ...]
    levels: list[tuple[int, str | None]]


class Gallery:
    """Many seeds learn the same automata, so the page holds each diagram once."""

    def __init__(self, homes: Mapping[str, Home]) -> None:
        self._homes, self._unread = homes, 0
        self.diagrams: dict[str, Diagram] = {}

    def learned(self, row: Row) -> list[Learned]:
        """The commonest rules, each with the automata of its first seed."""
        by_rule: dict[tuple[str, ...], list[Summary]] = defaultdict(list)
        for record in row.scored:
            if report := part(record, "successor"):
                verdict = [f"Verdict: {report['verdict']}."] if "verdict" in report else []
                lines = rule if isinstance(rule := report.get("rule"), list) else []
                by_rule[(*map(str, lines), *verdict)].append(record)
        commonest = sorted(by_rule.items(), key=lambda item: -len(item[1]))[:MOST_KINDS]
        found = (
            Learned([each["seed"] for each in records], rule, self._levels(records[0]))
            for rule, records in commonest
        )
        return [each for each in found if each.rule or each.levels]

    def _levels(self, record: Summary) -> list[tuple[int, str | None]]:
        try:
            stored = self._homes[record["id"]].state(record, only="automata")["automata"] or []
            return [(len(each["outputs"]), self._key(each, record)) for each in stored]
        except (BadInput, *UNREADABLE) as error:
            self._unread += 1
            if self._unread <= MOST_WARNINGS:
                cause = str(error).partition("\n")[0]
                more = "; no more of these are named" * (self._unread == MOST_WARNINGS)
                log.warning("warning: not drawing record %s: %s%s", record["id"], cause, more)
            return []

    def _key(self, stored: State, record: Summary) -> str | None:
        space: State = dict(record["space"])
        if (key := digest([stored, space])) not in self.diagrams:
            if len(automaton := Automaton(**stored)) > MAX_STATES:
                return None
            self.diagrams[key] = diagram_of(automaton, slotted_space(Space(**space)))
        return key
