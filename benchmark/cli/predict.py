"""Apply a stored result to your own inputs: one a line, with one answer a line."""

import logging
import sys

from peanobench.cli.arguments import Parser
from peanobench.cli.words import answer, read_words
from peanobench.config.settings import build_method
from peanobench.config.stored import restore
from peanobench.core.data import UNANSWERED, Space
from peanobench.core.errors import BadInput, check_range
from peanobench.core.limits import MAX_LEVEL
from peanobench.core.protocols import Hypothesis, OutOfReach
from peanobench.store.folder import Store
from peanobench.store.record import Record

log = logging.getLogger(__name__)


def main(arguments: list[str]) -> None:
    parser = Parser("predict", __doc__)
    parser.add_id()
    parser.add_argument("file", metavar="FILE", help="UTF-8 text, or - for standard input")
    parser.add_store()
    parser.add_argument(
        "--level",
        type=int,
        metavar="M",
        help="let this level's model answer; without it a successor grows as each input needs",
    )
    options = parser.parse_args(arguments)
    if options.level is not None:
        check_range(f"--level {options.level}", options.level, 1, MAX_LEVEL)
    record = options.store.find(options.id)
    if record["status"] != "ok":
        raise BadInput(f"record {record['id']} has no model, as its run crashed: {record['error']}")
    stored = record["space"]
    labels = stored["labels"] and tuple(stored["labels"])
    space = Space(stored["form"], tuple(stored["symbols"]), labels)
    words = read_words(options.file, space)
    answers = answer(words, _hypothesis(options.store, record, space, options.level), space)
    sys.stdout.writelines(" ".join(line) + "\n" for line in answers)
    if unanswered := sum(UNANSWERED in line for line in answers):
        log.warning("warning: the model has no answer (%s) for %d inputs", UNANSWERED, unanswered)


def _hypothesis(store: Store, record: Record, space: Space, level: int | None) -> Hypothesis:
    state = store.state(record)
    solution = build_method(restore(record["config"])).load(space, state)
    if record["failed_stage"]:
        log.warning("warning: this run failed at %s (%s)", record["failed_stage"], record["reason"])
    elif (report := record["report"].get("successor", {})).get("verdict") == "unchecked":
        log.warning("warning: this run's rule is unchecked: %s", report["grounds"])
    try:
        return solution.at(level)
    except OutOfReach as limit:
        last = record["depth"] + limit.times
        raise BadInput(f"--level {level} is past this model's last, {last}: {limit}") from limit
