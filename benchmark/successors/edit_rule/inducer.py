"""Learning an edit rule, and testing it on a step that it was not taught."""

from collections.abc import Sequence
from functools import partial

from peanobench.automata.table import Automaton
from peanobench.core.data import Levels, Space, label_text
from peanobench.core.errors import BadInput
from peanobench.core.protocols import Outcome, State
from peanobench.successors.edit_rule.learning import learn
from peanobench.successors.edit_rule.program import Program
from peanobench.successors.edit_rule.rule import EditRule
from peanobench.successors.edit_rule.verdict import LEVELS_TO_CHECK, Verdict, judge
from peanobench.successors.edit_rule.wording import describe


class EditRuleInducer:
    def fit(
        self, space: Space, models: Sequence[Automaton], data: Levels, seed: int
    ) -> Outcome[EditRule | None]:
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
        rule = learned.rule if learned else None
        if verdict is Verdict.REFUTED:
            return Outcome(rule, "successor", grounds, report)
        return Outcome(rule, report=report)

    def load(self, space: Space, state: State, models: Sequence[Automaton]) -> EditRule:
        if "tree" not in state:
            return EditRule(Program.load(state["old"], state["new"]), state["groups"])
        # Store format 1 has a decision tree. The rule is learned again from the same automata.
        if (learned := learn(models, space.labels is None)) is None:
            raise BadInput(
                "this format 1 model cannot be converted; repeat its run with rerun=true"
            )
        return learned.rule
