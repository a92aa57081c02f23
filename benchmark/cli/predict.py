"""Apply a stored result to your own inputs: words, one a line, or mazes as text."""

import sys

from peanobench.api import find
from peanobench.cli.arguments import Parser
from peanobench.cli.mazes import predict_mazes
from peanobench.config.plugins import plugin_folders
from peanobench.errors import check_range
from peanobench.io.files import read_lines
from peanobench.limits import MAX_LEVEL


def main(arguments: list[str]) -> None:
    parser = Parser("predict", __doc__)
    parser.add_id()
    parser.add_argument("file", metavar="FILE", help="UTF-8 text, or - for standard input")
    parser.add_store()
    parser.add_config_dir()
    parser.add_argument(
        "--level",
        type=int,
        metavar="M",
        help="let this level's model answer; without it a successor grows as each input needs",
    )
    options = parser.parse_args(arguments)
    if options.level is not None:
        check_range(f"--level {options.level}", options.level, 1, MAX_LEVEL)
    with plugin_folders(options.config_dir):
        result = find(options.store, options.id)
    if result.space.form == "grid":
        predict_mazes(options.file, result, options.level)
    else:
        answers = result.predict(read_lines(options.file), options.level, source=options.file)
        sys.stdout.writelines(f"{answer}\n" for answer in answers)
