"""Apply a stored result to your own inputs: words, one a line, or mazes as text."""

from peanobench.cli.arguments import Parser
from peanobench.cli.mazes import predict_mazes
from peanobench.cli.models import StoredModel
from peanobench.cli.words import predict_words
from peanobench.core.errors import check_range
from peanobench.core.limits import MAX_LEVEL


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
    model = StoredModel(options.store, options.store.find(options.id))
    predict = predict_mazes if model.space.form == "grid" else predict_words
    predict(options.file, model, options.level)
