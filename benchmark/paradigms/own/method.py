"""A user's `peanobench.Method`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from peanobench.core.archive import as_stored
from peanobench.core.data import Levels, Space
from peanobench.core.extending import Method
from peanobench.core.progress import progress
from peanobench.core.protocols import Hypothesis, Learner, Lesson, Outcome, Solution, State
from peanobench.core.randomness import stream
from peanobench.learners.network import one_thread, seeded_torch


@dataclass
class SeedTutor:
    learner: Learner
    space: Space
    seed: int
    outcomes: list[Outcome[State]] = field(default_factory=list)

    def train(self, data: Levels, start: State | None = None) -> State:
        self.outcomes += self.learner.fit(self.space, [Lesson(self.seed, data, start)])
        return self.outcomes[-1].value

    def network(self, weights: State) -> Hypothesis:
        return self.learner.load(self.space, weights)


@dataclass(frozen=True)
class Tutored:
    """Each use gets a new object from `make`, so that nothing passes between them but the state."""

    learner: Learner
    make: Callable[[], Method]

    def fit(self, space: Space, data: Mapping[int, Levels]) -> dict[int, Outcome[Solution]]:
        return {seed: self._fit(space, data[seed], seed) for seed in progress(data, "fit", "seed")}

    def load(self, space: Space, state: State) -> Solution:
        return Answers(self.make(), SeedTutor(self.learner, space, state["seed"]), state)

    def _fit(self, space: Space, data: Levels, seed: int) -> Outcome[Solution]:
        tutor = SeedTutor(self.learner, space, seed)
        with one_thread(), seeded_torch(stream("own method", seed)):
            state = as_stored({"seed": seed, "own": self.make().fit(data, tutor)})
        trainings = dict(enumerate(tutor.outcomes, start=1))
        # Earlier networks may be meant as steps on the way, so the last speaks for the method.
        last = tutor.outcomes[-1] if trainings else Outcome(state)
        return replace(
            last.of(self.load(space, state)),
            report={"base_model": {str(n): each.report for n, each in trainings.items()}},
            steps=sum(each.steps for each in tutor.outcomes),
            curves={
                f"network_{number}/{name}": curve
                for number, each in trainings.items()
                for name, curve in each.curves.items()
            },
        )


@dataclass(frozen=True)
class Answers:
    method: Method
    tutor: SeedTutor
    stored: State

    def at(self, level: int | None) -> Hypothesis:
        return self.method.hypothesis(self.stored["own"], level, self.tutor)

    def stages(self) -> dict[str, Hypothesis]:
        return {}

    def state(self) -> State:
        return self.stored
