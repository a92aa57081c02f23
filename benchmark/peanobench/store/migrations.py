"""Reading the models that older releases stored. Their files are never rewritten."""

from typing import Any

from peanobench.automata.automaton import Automaton
from peanobench.data import State
from peanobench.errors import BadInput
from peanobench.store.record import Record

# Release 0.1.0 put the state of a plugin under this key: a method's beside its seed, and a
# successor's alone.
WRAPPED = "own"


def for_storage(state: Any, seed: int) -> State:
    """Give a method's state as it is stored: as it is, unless it would then be misread."""
    plain = isinstance(state, dict) and not _is_wrapped(state) and not _has_wrapped_step(state)
    return state if plain else {"seed": seed, WRAPPED: state}


def from_storage(stored: State, record: Record) -> Any:
    """Give the state that today's method of the record's name expects."""
    if _is_wrapped(stored):
        return stored[WRAPPED]
    if _has_wrapped_step(stored):
        return stored | {"successor": stored["successor"][WRAPPED]}
    if record["format"] == 1 and "tree" in (stored.get("successor") or {}):
        return stored | {"successor": _relearned_rule(stored, record)}
    return stored


def _is_wrapped(state: State) -> bool:
    return state.keys() == {"seed", WRAPPED}


def _has_wrapped_step(state: State) -> bool:
    return isinstance(step := state.get("successor"), dict) and step.keys() == {WRAPPED}


def _relearned_rule(stored: State, record: Record) -> State:
    """Format 1 has a decision tree for an edit rule. Learn the rule from the same automata."""
    # Imported late, as few stores need it.
    from peanobench.successors.edit_rule.learning import learn

    automata = [Automaton(**fields) for fields in stored["automata"]]
    if (learned := learn(automata, record["space"]["labels"] is None)) is None:
        raise BadInput("this format 1 model cannot be converted; repeat its run with rerun=true")
    return learned.rule.state()
