"""The edit rule as a successor: learning it, and testing it on a step that it was not taught."""

from collections.abc import Sequence
from functools import partial

from peanobench import Automaton, Outcome, Space, Successor, cache_by_state
from peanobench.data import Hypothesis, Levels, State, label_text

from .checking import LEVELS_TO_CHECK, Verdict, judge
from .description import describe
from .growth import EditRule
from .learning import learn
from .program import Program


class EditRuleSuccessor(Successor[Automaton]):
    """The shortest local rule that edits each level's automaton into the next.

        rule = the cheapest program with rule(h_i) = h_(i + 1), for i from 1 to k - 2

    The last step, to h_k, is held out as a test, and the report gives the verdict. This form of the
    model successor of Chang and Bisk (2025) is ours.
    """

    checks_itself = True

    def fit(
        self, space: Space, models: Sequence[Automaton], data: Levels, seed: int
    ) -> Outcome[State | None]:
        """A refuted rule is still returned where there is one, as the best guess."""
        numerals = space.labels is None
        taught = models[:-1] if len(models) >= LEVELS_TO_CHECK else models
        learned = learn(taught, numerals)
        verdict, grounds = judge(learned, models, len(taught))
        if verdict is Verdict.REFUTED and learned and taught is not models:
            learned = learn(models, numerals) or learned
        report: State = {"verdict": verdict.value, "grounds": grounds}
        if learned:
            report["rule"] = describe(learned.rule, space.symbols, partial(label_text, space))
            report["first_level"] = learned.first_level
        state = learned.rule.state() if learned else None
        if verdict is Verdict.REFUTED:
            return Outcome(state, "successor", grounds, report)
        return Outcome(state, report=report)

    def step(self, state: State, model: Automaton) -> Automaton:
        return self.rule(state).unfold(model).table(1)

    def advance(self, state: State, model: Automaton, times: int) -> Hypothesis:
        """An automaton that would be large is lazy: it makes only the states that inputs visit."""
        return self.rule(state)(model, times)

    @cache_by_state
    def rule(self, state: State) -> EditRule:
        return EditRule(Program.load(state["old"], state["new"]), state["groups"])
