"""One stored result: its record, and its model, loaded to answer inputs."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from peanobench.api.calls import same_environment
from peanobench.config.catalogue import Installed
from peanobench.config.compose import first_line
from peanobench.config.describing import class_for
from peanobench.config.objects import using_classes
from peanobench.config.plugins import own_folders, plugin_folders
from peanobench.config.sources import file_hash
from peanobench.data import PAD, Hypothesis, Ints, Space, pad_words
from peanobench.errors import BadInput, RunFailed, check_range
from peanobench.evaluation.mazes import Maze, answer_mazes, parse_mazes
from peanobench.io.files import read_lines
from peanobench.io.words import answer_sequences, answer_words, parse_words
from peanobench.limits import MAX_LEVEL
from peanobench.method import OutOfReach
from peanobench.methods.loading import FittedMethod, load
from peanobench.reporting import notebook
from peanobench.reporting.leaderboard.selection import AnyStore
from peanobench.slots import Slots, slotted_space
from peanobench.store.migrations import from_storage
from peanobench.store.published import Published
from peanobench.store.record import NO_COMMAND, Record, decoding_of, report_section
from peanobench.store.store import Store
from peanobench.tasks._mazes import SPACE as MAZE_SPACE

if TYPE_CHECKING:
    from peanobench.training import Network

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    """Where a record is, and the folders and classes of any plugins that its model needs."""

    store: AnyStore
    folders: Sequence[str] = ()
    classes: Sequence[type] = ()

    @classmethod
    def of(cls, store: AnyStore, classes: Sequence[type] = ()) -> Self:
        """Take the folders that are in view now."""
        return cls(store, [each for each in own_folders() if Path(each).is_dir()], classes)


class Result:
    """One record of a store, with its trained model. The model is loaded when it is first used.

    Attributes:
        record: The record's fields, such as `dgr` and `risk`, as `peano export` gives them.

    Example:
        >>> from peanobench import run
        >>> (result,) = run("logger=none", "horizon=8", task="dyck1", method="erm").values()
        >>> result.predict(["(())", "(()"])
        ['1', '0']
        >>> result.network().module.layer
        RNN(3, 16, batch_first=True)
    """

    def __init__(self, source: Source, record: Record) -> None:
        self.record, self._source = record, source

    def __repr__(self) -> str:
        cell = "{id} task={task} method={method} model={model} depth={depth} seed={seed}"
        cell += ", crashed" * (self.record["status"] != "ok")
        return f"<Result {cell.format(**self.record)}>"

    def _repr_html_(self) -> str:
        return notebook.record_html(self.record)

    @property
    def space(self) -> Space:
        """The task's symbols, labels and form."""
        if (record := self.record)["status"] != "ok":
            raise BadInput(
                f"record {record['id']} has no model, as its run crashed: {record['error']}"
            )
        with self._reading():
            own: Any = record["space"]
            return Space(own["form"], own["symbols"], own["labels"], own.get("real", False))

    def predict(self, inputs: Iterable[str], level: int | None = None) -> list[str]:
        """Answer inputs that are given as text, as `peano predict` does.

        Args:
            inputs: Words, whose symbols are single characters or are separated by spaces. For a
                model of mazes, each input is one maze, as several lines.
            level: As for `hypothesis`.

        Returns:
            An answer for each input. A "?" means that the model has none. A maze comes back with
            the model's marks in it, and with a warning if they are not its path.
        """
        if isinstance(inputs, str):
            raise BadInput("predict takes a list of inputs, not one string")
        inputs = list(inputs)
        if not all(isinstance(each, str) for each in inputs):
            raise BadInput("predict takes strings; for an array, call hypothesis()(inputs)")
        if self.space.form != "grid":
            return self._answer_lines(inputs, level, "inputs")
        mazes = []
        for number, text in enumerate(inputs, start=1):
            if len(found := _mazes_for(self, text.splitlines(), f"input {number}")) > 1:
                raise BadInput(f"input {number} holds {len(found)} mazes; give each by itself")
            mazes += found
        return [each.text for each in answer_mazes(mazes, self.hypothesis(level))]

    def hypothesis(self, level: int | None = None) -> Hypothesis:
        """Give the model as a function from an array of inputs to targets, as `dataset` has them.

        Args:
            level: By default the level is not known, and a successor grows as each input needs.
        """
        model = self._at(level)
        if self.space.form != "seq2seq":
            return model

        def write(inputs: Ints) -> Ints:
            words = [row[row != PAD] for row in inputs]
            return pad_words(answer_sequences(words, model, self.space, *self._encoding))

        return write

    def network(self, level: int | None = None) -> "Network[Any]":
        """Give the trained network. Its `module` is a new `nn.Module`, for you to probe or change.

        Args:
            level: Where there is a network for each level, which one; by default the last. If the
                method answers with automata, this is the base model that they came from.
        """
        # The kernel would bypass the module's layers, and any hooks on them.
        with self._reaching(level):
            if (network := self._load(kernel=False).network(level)) is None:
                raise BadInput(f"method {self.record['method']} keeps no network")
        return network

    def command(self) -> str:
        """Write the `peano run` command that repeats this record."""
        if self.record.get("external"):
            return NO_COMMAND
        config, path = self.record["config"], self.record.get("data_path")
        with plugin_folders(self._source.folders), self._reading():
            return Installed().command(config, config["seed"], path)

    def _answer_lines(self, lines: Iterable[str], level: int | None, source: str) -> list[str]:
        if self.space.real:
            raise BadInput("real-valued inputs have no text form; in Python, use hypothesis()")
        words = parse_words(lines, self.space, source)
        return answer_words(words, self._at(level), self.space, *self._encoding)

    @property
    def _encoding(self) -> tuple[Slots, str]:
        with self._reading():
            return Slots(**self.record.get("slots", {})), decoding_of(self.record)

    def _at(self, level: int | None) -> Hypothesis:
        with self._reaching(level):
            return self._fitted.at(level)

    @contextmanager
    def _reaching(self, level: int | None) -> Iterator[None]:
        if level is not None:
            check_range(f"level {level}", level, 1, MAX_LEVEL)
        try:
            with same_environment(), self._reading():
                yield
        except OutOfReach as limit:
            last = self.record["depth"] + limit.times
            raise BadInput(f"--level {level} is past this model's last, {last}: {limit}") from limit

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """A record may have been edited, or a plugin changed, in more ways than can be checked."""
        try:
            yield
        except (BadInput, OutOfReach):
            raise
        except Exception as error:
            cause = first_line(error)
            if isinstance(error, KeyError):
                cause = f"it lacks {cause}"
            raise BadInput(
                f"cannot use record {self.record['id']} ({type(error).__name__}: {cause})\n"
                "It or its model is damaged, or does not fit the installed code. "
                "Repeat its run with rerun=true."
            ) from error

    @cached_property
    def _fitted(self) -> "FittedMethod":
        return self._load()

    def _load(self, kernel: bool = True) -> "FittedMethod":
        record, store, space = self.record, self._source.store, self.space
        if record.get("external"):
            raise BadInput(f"record {record['id']} has no model, as that was trained elsewhere")
        if isinstance(store, Published):
            raise BadInput(
                f"published records have no models; train this one with {self.command()}"
            )
        state = from_storage(store.state(record), record)
        with self._plugins():
            config = Installed().restore(record["config"], imported=["method"])
            train = replace(config.train, kernel=kernel and config.train.kernel)
            space = slotted_space(space, config.encoding.decoding)
            fitted = load(replace(config, train=train), space, state, record, self._plugins)
        for name, hashed in record.get("files", {}).items():
            # On another machine the files are elsewhere, and cannot be compared.
            if Path(name).is_file() and file_hash(Path(name)) != hashed:
                log.warning("warning: %s has changed since this run", name)
        if stage := record["failed_stage"]:
            log.warning("warning: this run fell short at %s (%s)", stage, record["reason"])
        elif (report := report_section(record, "successor")).get("verdict") == "unchecked":
            log.warning("warning: this run's rule is unchecked: %s", report.get("grounds"))
        return fitted

    @contextmanager
    def _plugins(self) -> Iterator[None]:
        config = self.record["config"]
        with same_environment(), plugin_folders(self._source.folders):
            groups = "method", "model", *["task"] * bool(config.get("hints"))
            found = (class_for(config, each, self._source.classes) for each in groups)
            with using_classes([each for each in found if each is not None]):
                yield


def find(store: Store, prefix: str) -> Result:
    """Open the one result whose id begins with `prefix`, without reading the rest of the store."""
    return Result(Source.of(store), store.find(prefix))


def predict_file(result: Result, file: str, level: int | None) -> Iterator[str]:
    """Answer the inputs in `file`, or on standard input for "-", and yield the text to print.

    Raises:
        RunFailed: After the last answer, if some maze does not have exactly one way through.
    """
    if result.space.form != "grid":
        yield from (f"{answer}\n" for answer in result._answer_lines(read_lines(file), level, file))
        return
    answers = answer_mazes(_mazes_for(result, read_lines(file), file), result.hypothesis(level))
    yield "\n".join(each.text for each in answers)
    if flawed := sum(not each.is_sound for each in answers):
        raise RunFailed(f"{flawed:,} of {len(answers):,} mazes do not have exactly one way through")


def draw(result: Result, file: str | None) -> bytes:
    """Draw each level's path through the first maze of `file`, or a generated one, as a PNG."""
    # Pillow is slow to import.
    from peanobench.reporting.maze_picture import draw_levels

    _check_reads_mazes(result)
    maze = None if file is None else parse_mazes(read_lines(file), file)[0]
    return draw_levels(result.hypothesis, result.record["depth"], maze)


def _mazes_for(result: Result, lines: list[str], source: str) -> list[Maze]:
    _check_reads_mazes(result)
    return parse_mazes(lines, source)


def _check_reads_mazes(result: Result) -> None:
    if result.space != MAZE_SPACE:
        record = result.record
        raise BadInput(f"record {record['id']} is of task {record['task']}, which has no mazes")
