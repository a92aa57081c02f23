"""The command `induce`, which works on a user's automata and needs no store."""

from pathlib import Path

from peanobench.automata.automaton import Automaton, TooLarge
from peanobench.cli.arguments import Parser
from peanobench.errors import BadInput, RunFailed, check_range
from peanobench.io.dot_reader import read_levels
from peanobench.io.dot_writer import Notation, dot_text
from peanobench.io.files import write_output
from peanobench.limits import MAX_LEVEL
from peanobench.successors.edit_rule.description import describe
from peanobench.successors.edit_rule.growth import EditRule
from peanobench.successors.edit_rule.successor import EditRuleSuccessor


def induce_command(arguments: list[str]) -> None:
    """Learn the step between your own automata, say it in words, and write any level as DOT."""
    parser = Parser("induce", induce_command.__doc__)
    parser.add_argument("files", nargs="+", metavar="LEVEL.dot", help="levels 1, 2, ... in order")
    parser.add_argument("--to", type=int, required=True, metavar="M", help="the level to write")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="where to write it")
    options = parser.parse_intermixed_args(arguments)
    check_range(f"--to {options.to}", options.to, 1, MAX_LEVEL)
    notation, automata = read_levels(options.files)
    _check_destination(options.out, options.files)

    successor = EditRuleSuccessor()
    outcome = successor.fit(notation.space, automata, {}, seed=0)
    rule = None if outcome.value is None else successor.rule(outcome.value)
    verdict, grounds = outcome.report["verdict"], outcome.report["grounds"]
    if outcome.failed_stage or rule is None:
        _tell("The best guess:", rule, notation, verdict)
        raise RunFailed(f"{grounds}; nothing was written")
    text = dot_text(_level(options.to, rule, automata), notation)
    write_output(options.out, text.encode())
    _tell("The learned rule:", rule, notation, verdict)
    print(f"{grounds[0].upper()}{grounds[1:]}.\nLevel {options.to:,} is in {options.out}.")


def _level(level: int, rule: EditRule, automata: list[Automaton]) -> Automaton:
    if level <= len(automata):
        return automata[level - 1]
    try:
        return rule.unfold(automata[-1]).table(level - len(automata))
    except TooLarge as error:
        last = len(automata) + error.times
        raise BadInput(f"--to {level}: {error} after level {last:,}") from None


def _tell(heading: str, rule: EditRule | None, notation: Notation, verdict: str) -> None:
    if rule is not None:
        print(heading, *describe(rule, notation.space.symbols, notation.label), sep="\n  ")
    print(f"verdict: {verdict}")


def _check_destination(out: Path, files: list[str]) -> None:
    if out.resolve() in {Path(file).resolve() for file in files}:
        raise BadInput(f"--out {out} would overwrite one of the levels")
