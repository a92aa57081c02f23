"""The command `induce`, which works on a user's automata and needs no store."""

import logging
from pathlib import Path

from peanobench.automata.automaton import Automaton, TooLarge
from peanobench.cli.arguments import Parser
from peanobench.errors import BadInput, RunFailed, check_range
from peanobench.io.dot_reader import read_levels
from peanobench.io.dot_writer import Kind, Notation, dot_text
from peanobench.io.files import write_output
from peanobench.limits import MAX_LEVEL
from peanobench.successors.edit_rule.description import describe
from peanobench.successors.edit_rule.growth import EditRule
from peanobench.successors.edit_rule.successor import EditRuleSuccessor
from peanobench.verdicts import LEVELS_TO_CHECK

log = logging.getLogger(__name__)

MEALY_STATES = (
    "(A state here is one of the Mealy machine's, together with the output of the transition that "
    "has just entered it.)"
)
SYMBOLS_SHOWN = 12


def induce_command(arguments: list[str]) -> None:
    """Learn the step between your own automata, say it in words, and write any level as DOT."""
    parser = Parser("induce", induce_command.__doc__)
    parser.add_argument("files", nargs="+", metavar="LEVEL.dot", help="levels 1, 2, ... in order")
    parser.add_argument("--to", type=int, required=True, metavar="M", help="the level to write")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="where to write it")
    parser.add_argument(
        "--kind",
        choices=[each.value for each in Kind],
        help="the kind of machine, for files that have the marks of more than one",
    )
    options = parser.parse_intermixed_args(arguments)
    check_range(f"--to {options.to}", options.to, 1, MAX_LEVEL)
    notation, automata = read_levels(options.files, options.kind and Kind(options.kind))
    _check_destination(options.out, options.files)

    successor = EditRuleSuccessor()
    outcome = successor.fit(notation.space, automata, {}, seed=0)
    rule = None if outcome.value is None else successor.rule(outcome.value)
    verdict, grounds = outcome.report["verdict"], outcome.report["grounds"]
    if outcome.failed_stage or rule is None:
        _tell("The best guess:", rule, notation, verdict)
        raise RunFailed(f"{grounds}; nothing was written")
    made = _level(options.to, rule, automata)
    if made.per_position and not _has_every_output(made, notation):
        raise RunFailed(
            f"the rule finds no output for part of level {options.to:,}; give more levels"
        )
    write_output(options.out, dot_text(made, notation).encode())
    _tell("The learned rule:", rule, notation, verdict)
    print(f"{grounds[0].upper()}{grounds[1:]}.\nLevel {options.to:,} is in {options.out}.")
    if len(automata) < LEVELS_TO_CHECK and options.to > len(automata):
        log.warning(
            "warning: level %s is only a guess, as a rule from %d levels is often wrong; give %d "
            "to have it checked, and more if you have them",
            *(f"{options.to:,}", len(automata), LEVELS_TO_CHECK),
        )


def _level(level: int, rule: EditRule, automata: list[Automaton]) -> Automaton:
    if level <= len(automata):
        return automata[level - 1]
    try:
        return rule.unfold(automata[-1]).table(level - len(automata))
    except TooLarge as error:
        last = len(automata) + error.times
        raise BadInput(f"--to {level}: {error} after level {last:,}") from None


def _has_every_output(automaton: Automaton, notation: Notation) -> bool:
    """A Mealy machine needs no output for a start that nothing enters."""
    first = int(notation.kind is Kind.MEALY and 0 not in automaton.transitions)
    return all(map(notation.spells, automaton.outputs[first:].tolist()))


def _tell(heading: str, rule: EditRule | None, notation: Notation, verdict: str) -> None:
    symbols = notation.space.symbols
    shown = [f'"{symbol}"' for symbol in symbols[:SYMBOLS_SHOWN]]
    shown += [f"and {len(symbols) - len(shown)} more"] * (len(symbols) > len(shown))
    print(f"Each level is {notation.kind.noun}, with the symbols {', '.join(shown)}.")
    if rule is not None:
        lines = describe(rule, symbols, notation.label)
        print(heading, *lines, *[MEALY_STATES] * (notation.kind is Kind.MEALY), sep="\n  ")
    print(f"verdict: {verdict}")


def _check_destination(out: Path, files: list[str]) -> None:
    try:
        is_level = any(out.samefile(file) for file in files if file != "-")
    except FileNotFoundError:
        return
    except OSError as error:
        raise BadInput(f"cannot write {out}: {error.strerror}") from error
    if is_level:
        raise BadInput(f"--out {out} would overwrite one of the levels")
