"""Learning the language-model successor from the steps between automata."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from peanobench.automata.compare import equivalent
from peanobench.automata.table import Automaton
from peanobench.core.data import Levels, Space
from peanobench.core.protocols import Outcome, OutOfReach, State
from peanobench.core.randomness import stream
from peanobench.learners.network import load_weights, seeded_torch
from peanobench.learners.trainer import curve, train
from peanobench.successors.language_model.alignment import NoStep, align
from peanobench.successors.language_model.notation import NAMES, Notation
from peanobench.successors.language_model.successor import LanguageModelSuccessor
from peanobench.successors.language_model.training import Step, WriterTraining
from peanobench.successors.language_model.writers import WRITERS, Writer


@dataclass(frozen=True)
class LanguageModelInducer:
    cell: str
    hidden: int
    dropout: float
    steps: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    pointer: str = "none"
    shuffle_rules: bool = False

    def fit(
        self, space: Space, models: Sequence[Automaton], data: Levels, seed: int
    ) -> Outcome[LanguageModelSuccessor | None]:
        try:
            notation, steps = _write_steps(space, models)
        except NoStep as error:
            return Outcome(None, "successor", f"the steps cannot be written as text: {error}")
        rng = stream("language model", seed)
        with seeded_torch(rng):
            writer = self._writer(notation)
            rates = self.learning_rate, self.weight_decay
            training = WriterTraining(
                writer, steps, rng, self.batch_size, *rates, self.shuffle_rules
            )
            train(training, self.steps, "language model")
        longest = 2 * max(len(step.addition) for step in steps)
        names = rng.permutation(NAMES).tolist()
        successor = LanguageModelSuccessor(writer, notation, names, longest, self.shuffle_rules)
        right = sum(_rebuilds(successor, *step) for step in pairwise(models))
        failed = right < len(steps)
        reason = f"decoded freely, {right} of {len(steps)} training steps are right"
        return Outcome(
            successor,
            failed_stage="successor" if failed else None,
            reason=reason if failed else None,
            report={"training_steps_right": right, **_free_run(successor, models)},
            curves={"loss": curve(training.losses, range(1, self.steps + 1))},
        )

    def load(
        self, space: Space, state: State, models: Sequence[Automaton]
    ) -> LanguageModelSuccessor:
        notation = Notation(**state["notation"])
        writer = self._writer(notation)
        load_weights(writer, state["weights"])
        names, longest = state["names"], state["longest"]
        return LanguageModelSuccessor(writer, notation, names, longest, self.shuffle_rules)

    def _writer(self, notation: Notation) -> Writer:
        return WRITERS[self.pointer](notation.size, self.cell, self.hidden, self.dropout)


def _write_steps(space: Space, models: Sequence[Automaton]) -> tuple[Notation, list[Step]]:
    pairs = list(pairwise(accumulate(models, align)))
    new_states = max(len(new) - len(old) for old, new in pairs)
    notation = Notation(len(space.symbols), len(space.labels or ()), new_states)
    return notation, [
        Step(notation.write(old), notation.write_step(old, new)) for old, new in pairs
    ]


def _rebuilds(successor: LanguageModelSuccessor, old: Automaton, new: Automaton) -> bool:
    try:
        return equivalent(successor(old, 1), new)
    except OutOfReach:
        return False


def _free_run(successor: LanguageModelSuccessor, models: Sequence[Automaton]) -> State:
    """How far the model writes on its own. Whether that is right is for the evaluator to say."""
    times, stopped = NAMES, "its steps do not use up the names"
    try:
        successor(models[-1], times)
    except OutOfReach as limit:
        times, stopped = limit.times, str(limit)
    level = len(models) + times
    return {
        "last_level": level,
        "rule": [
            f"A language model. Fed its own output, it writes up to level {level}: {stopped}."
        ],
    }
