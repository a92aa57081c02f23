"""Finetuning, which does nothing against forgetting. The other lifelong methods extend it."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from peanobench.core.data import Levels, Space
from peanobench.core.protocols import ByLevel, Hypothesis, Outcome, Solution, State, stage_after
from peanobench.learners.network import NetworkLearner
from peanobench.paradigms.levels import over_levels
from peanobench.paradigms.lifelong.capacity import widths
from peanobench.paradigms.lifelong.life import Life, Stage

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Finetune:
    learner: NetworkLearner
    capacity: str | Sequence[str]
    resize: float

    def fit(self, space: Space, data: Mapping[int, Levels]) -> dict[int, Outcome[Solution]]:
        levels = list(next(iter(data.values())))
        lives = {seed: self.begin(space, seed) for seed in data}
        trained: dict[int, dict[int, Outcome[State]]] = {seed: {} for seed in data}
        sizes = widths(self.learner.model.hidden, self.capacity, self.resize, len(levels))
        for level, hidden in zip(levels, sizes, strict=True):
            log.info("training on level %d", level)
            lessons = [lives[seed].lesson(level, data[seed][level], hidden) for seed in data]
            for lesson, outcome in zip(lessons, self.learner.fit(space, lessons), strict=True):
                resources = lives[lesson.seed].learned(level, lesson, outcome)
                trained[lesson.seed][level] = replace(outcome, report=outcome.report | resources)
        return {seed: self._outcome(space, lives[seed], trained[seed]) for seed in data}

    def load(self, space: Space, state: State) -> Solution:
        stages = [Stage.of(stored) for stored in state["stages"]]
        return Lifetime(self.selves(space, stages), state)

    def begin(self, space: Space, seed: int) -> Life:
        return Life(self.learner, space, seed)

    def selves(self, space: Space, stages: Sequence[Stage]) -> Mapping[int, Hypothesis | ByLevel]:
        """What the learner was after each level."""
        return {each.level: self.learner.load(space, each.weights, each.shape) for each in stages}

    def _outcome(
        self, space: Space, life: Life, trained: Mapping[int, Outcome[State]]
    ) -> Outcome[Solution]:
        whole = over_levels(trained)
        solution = self.load(space, {"stages": list(map(asdict, life.stages))})
        return replace(whole.of(solution), report={"stages": whole.report})


@dataclass(frozen=True)
class Lifetime:
    """It answers as it is after the last stage. Its earlier selves are kept only to be scored."""

    selves: Mapping[int, Hypothesis | ByLevel]
    stored: State

    def at(self, level: int | None) -> Hypothesis:
        last = self.selves[max(self.selves)]
        return last.at(level) if isinstance(last, ByLevel) else last

    def stages(self) -> dict[str, Hypothesis | ByLevel]:
        return {stage_after(level): each for level, each in self.selves.items()}

    def state(self) -> State:
        return self.stored
