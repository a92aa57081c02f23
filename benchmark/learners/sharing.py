"""Training each base model once, whichever methods and depths need it."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from peanobench.core.data import Space
from peanobench.core.digest import digest
from peanobench.core.journal import Journal, Shelf
from peanobench.core.protocols import Learner, Lesson, Outcome, State
from peanobench.core.route import route_of

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SharingLearner:
    """Stands in for `learner`. `recipe` hashes all that shapes a model besides its lesson."""

    learner: Learner
    recipe: str
    shelf: Shelf
    journal: Journal
    reuse: bool

    def __getattr__(self, name: str) -> Any:
        # A copy that is still being made has no learner to ask.
        return getattr(object.__getattribute__(self, "learner"), name)

    def fit(self, space: Space, lessons: Sequence[Lesson]) -> list[Outcome[State]]:
        keys = [self._key(space, lesson) for lesson in lessons]
        found = [self._find(key) for key in keys]
        missing = [index for index, outcome in enumerate(found) if outcome is None]
        if taken := len(lessons) - len(missing):
            log.info("base models taken from the store: %d", taken)
        with self.journal.chapter([missing, route_of(self.learner)]):
            started = self.journal.cpu_seconds()
            trained = self.learner.fit(space, [lessons[at] for at in missing]) if missing else []
            spent = self.journal.cpu_seconds() - started
        per_step = spent / max(1, sum(outcome.steps for outcome in trained))
        for index, outcome in zip(missing, trained, strict=True):
            if key := keys[index]:
                self.shelf.offer(key, vars(outcome) | {"cpu_seconds": per_step * outcome.steps})
        fresh = iter(trained)
        return [outcome or next(fresh) for outcome in found]

    def _find(self, key: str | None) -> Outcome[State] | None:
        if not (self.reuse and key and (stored := self.shelf.get(key))):
            return None
        # A method costs the same whether it came first or second.
        self.journal.credit(stored.pop("cpu_seconds"))
        return Outcome(**stored)

    def _key(self, space: Space, lesson: Lesson) -> str | None:
        """None for a lesson that has code in it, which cannot be hashed."""
        if lesson.context is not None or lesson.emphasis is not None:
            return None
        shape = lesson.shape
        if shape.hidden is not None and shape.hidden == self.model.hidden:
            shape = replace(shape, hidden=None)
        described = vars(lesson) | {
            "data": [[level, batch.inputs, batch.targets] for level, batch in lesson.data.items()],
            "shape": asdict(shape),
            "anchor": lesson.anchor and vars(lesson.anchor),
        }
        return digest([self.recipe, route_of(self.learner), asdict(space), described])
