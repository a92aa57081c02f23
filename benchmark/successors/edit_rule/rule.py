"""Applying an edit rule."""

from dataclasses import dataclass

from peanobench.automata.table import Automaton
from peanobench.core.protocols import OutOfReach, State
from peanobench.successors.edit_rule.draft import Draft, Overgrown
from peanobench.successors.edit_rule.tree import Tree, decide, tree_state


@dataclass(frozen=True)
class EditRule:
    tree: Tree

    def __call__(self, model: Automaton, times: int) -> Automaton:
        draft = Draft(model)
        for done in range(times):
            try:
                draft.step(lambda _state, _symbol, features: decide(self.tree, features))
            except Overgrown as error:
                # The draft is half way through a step, so the last whole one is grown again.
                raise OutOfReach(str(error), self(model, done), done) from None
        return draft.automaton()

    def state(self) -> State:
        return {"tree": tree_state(self.tree)}
