"""Running, loading and predicting. The command line is a thin layer over these functions.

None of them exits, or changes `sys.argv`, the working folder or the caller's logging. Bad input
raises `BadInput`. Torch is imported only when something is trained or a network is loaded.
"""

import logging
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

from peanobench.config.catalogue import Installed
from peanobench.config.compose import (
    CONFIG_NAME,
    application,
    config_errors_as_bad_input,
    to_override,
)
from peanobench.config.hydra_private import pickled_job
from peanobench.config.plugins import own_folders, plugin_folders
from peanobench.data import ByLevel, Hypothesis, Space
from peanobench.errors import BadInput, RunFailed, check_range
from peanobench.evaluation.mazes import Maze, answer_mazes, parse_mazes
from peanobench.io.files import read_lines
from peanobench.io.words import answer_words, parse_words
from peanobench.limits import MAX_LEVEL
from peanobench.method import OutOfReach
from peanobench.slots import slotted_space
from peanobench.store.migrations import from_storage
from peanobench.store.record import Record
from peanobench.store.store import Store
from peanobench.sweep.overrides import check_groups
from peanobench.tasks._mazes import SPACE as MAZE_SPACE

log = logging.getLogger(__name__)


class Result:
    """One record of a store, with its trained model. The model is loaded when it is first used.

    Attributes:
        record: The record's fields, such as `dgr` and `risk`, as `peano export` gives them.
    """

    def __init__(self, store: Store, record: Record, folders: Sequence[str] = ()) -> None:
        self.record, self._store, self._folders = record, store, folders

    def __repr__(self) -> str:
        cell = "{id} task={task} method={method} model={model} depth={depth} seed={seed}"
        return f"<Result {cell.format(**self.record)}>"

    @property
    def space(self) -> Space:
        """The task's symbols, labels and form."""
        if (record := self.record)["status"] != "ok":
            raise BadInput(
                f"record {record['id']} has no model, as its run crashed: {record['error']}"
            )
        stored: Any = record["space"]
        return Space(stored["form"], stored["symbols"], stored["labels"])

    def hypothesis(self, level: int | None = None) -> Hypothesis:
        """Give the model of `level` as a function from arrays of inputs to arrays of labels.

        Args:
            level: By default the level is not known, and a successor grows as each input needs.
        """
        if level is not None:
            check_range(f"level {level}", level, 1, MAX_LEVEL)
        try:
            return self._fitted.at(level)
        except OutOfReach as limit:
            last = self.record["depth"] + limit.times
            raise BadInput(f"--level {level} is past this model's last, {last}: {limit}") from limit

    def predict(self, inputs: Iterable[str], level: int | None = None) -> list[str]:
        """Answer inputs that are given as text, as `peano predict` does.

        Args:
            inputs: Words, whose symbols are single characters or are separated by spaces. For a
                model of mazes, each input is one maze, as several lines.
            level: As for `hypothesis`.

        Returns:
            An answer for each input. A "?" means that the model has none. A maze comes back with
            its path marked, or as it was, with a warning, if the model's path is wrong.
        """
        if isinstance(inputs, str):
            raise BadInput("predict takes a list of inputs, not one string")
        if self.space.form != "grid":
            words = parse_words(inputs, self.space, "inputs")
            return answer_words(words, self.hypothesis(level), self.space)
        mazes = []
        for number, text in enumerate(inputs, start=1):
            if len(found := _mazes_for(self, text.splitlines(), f"input {number}")) > 1:
                raise BadInput(f"input {number} holds {len(found)} mazes; give each by itself")
            mazes += found
        return [each.text for each in answer_mazes(mazes, self.hypothesis(level))]

    def command(self) -> str:
        """Write the `peano run` command that repeats this record."""
        config, path = self.record["config"], self.record.get("data_path")
        with plugin_folders(self._folders):
            return Installed().command(config, config["seed"], path)

    @cached_property
    def _fitted(self) -> ByLevel:
        record, space = self.record, slotted_space(self.space)
        state = from_storage(self._store.state(record), record)
        with plugin_folders(self._folders):
            config = Installed().restore(record["config"])
        from peanobench.methods import fitting

        fitted = fitting.load(config, space, state, record["seed"])
        if stage := record["failed_stage"]:
            log.warning("warning: this run failed at %s (%s)", stage, record["reason"])
        elif (report := record["report"].get("successor", {})).get("verdict") == "unchecked":
            log.warning("warning: this run's rule is unchecked: %s", report.get("grounds"))
        return fitted


class Results(Mapping[str, Result]):
    """A read-only dict from record ids to `Result`s. A record is read when it is asked for."""

    def __init__(self, stores: Mapping[str, Store], folders: Sequence[str] = ()) -> None:
        self._stores, self._folders = stores, folders

    def __getitem__(self, record_id: str) -> Result:
        store = self._stores[record_id]
        if (record := store.get(record_id)) is None:
            raise BadInput(f"record {record_id} is no longer in {store.root}")
        return Result(store, record, self._folders)

    def __iter__(self) -> Iterator[str]:
        return iter(self._stores)

    def __len__(self) -> int:
        return len(self._stores)

    def __repr__(self) -> str:
        return f"<Results: {len(self):,} records>"


def run(*overrides: str, config_dir: str | Path | None = None, **keys: Any) -> Results:
    """Train and score, as `peano run` does. What the store has already is not trained again.

    Args:
        overrides: Hydra overrides, such as "train.max_steps=500" or "method=erm,successor".
        config_dir: A folder of your own plugins.
        keys: Top-level config keys, such as `task="dyck1"`, `seed=[0, 1]` or `store="results"`.

    Returns:
        The result of each configuration and seed.

    Raises:
        BadInput: The config cannot be used. Nothing was trained.
        RunFailed: A job crashed. The others were finished, and all are in the store.

    Example:
        >>> results = run("logger=none", task="dyck1", method="length_parity", seed=[0, 1])
        >>> [result.record["dgr"] for result in results.values()]
        [0.5, 0.5]
    """
    lines = [*overrides, *(f"{key}={to_override(value)}" for key, value in keys.items())]
    folders = [] if config_dir is None else [str(config_dir)]
    flags = [part for folder in folders for part in ("--config-dir", folder)]
    with plugin_folders(folders):
        sweep = run_application(lines, shlex.join(["peano", "run", *flags, *lines]))
        if sweep.failure is not None:
            raise sweep.failure
        planned = {id_: each.store for each in sweep.plan for id_ in each.ids.values()}
        stored = {id_: store for id_, store in planned.items() if store.summary(id_)}
        return Results(stored, _existing_folders())


def load(store: str | Path = "results", config_dir: str | Path | None = None) -> Results:
    """Open the results in a store. None of the store's content is run as code.

    Args:
        store: The store's folder.
        config_dir: The folder of any plugins that its models need.

    Example:
        >>> _ = run("logger=none", method="symbol_counts", store="shortcuts")
        >>> (result,) = load("shortcuts").values()
        >>> result.predict(["(())", "(()"])
        ['1', '0']
    """
    opened = Store(store)
    with plugin_folders([] if config_dir is None else [config_dir]):
        return Results({each["id"]: opened for each in opened.statuses()}, _existing_folders())


def find(store: Store, prefix: str) -> Result:
    """Open the one result whose id begins with `prefix`, without reading the rest of the store."""
    return Result(store, store.find(prefix), _existing_folders())


def predict_file(result: Result, file: str, level: int | None) -> Iterator[str]:
    """Answer the inputs in `file`, or on standard input for "-", and yield the text to print.

    Raises:
        RunFailed: After the last answer, if some maze does not have exactly one way through.
    """
    if result.space.form != "grid":
        words = parse_words(read_lines(file), result.space, file)
        for answer in answer_words(words, result.hypothesis(level), result.space):
            yield f"{answer}\n"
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


def run_application(
    overrides: list[str],
    command: str,
    config_name: str = CONFIG_NAME,
    main_folder: Path | None = None,
) -> Any:
    """Run Hydra's sweeper, and return what it does: a `Sweep`, unless another was chosen."""
    from peanobench.sweep.worker import TaskFunction

    with config_errors_as_bad_input():
        check_groups(overrides)
        job = TaskFunction(command, own_folders())
        return application(main_folder).multirun(config_name, job, overrides)


def rerun_job(file: str, overrides: list[str], command: str) -> None:
    """Run one job from the pickle of its config, as Hydra's `--experimental-rerun` does."""
    from peanobench.sweep.worker import TaskFunction

    with config_errors_as_bad_input():
        try:
            config = pickled_job(file, overrides)
        except (OSError, EOFError, UnpicklingError, ImportError, AttributeError) as error:
            raise BadInput(f"{file} is not a job's config of this version: {error}") from error
        if errors := TaskFunction(command, own_folders())(config):
            raise RunFailed(f"the job crashed: {errors[0]}")


def _mazes_for(result: Result, lines: list[str], source: str) -> list[Maze]:
    _check_reads_mazes(result)
    return parse_mazes(lines, source)


def _check_reads_mazes(result: Result) -> None:
    if result.space != MAZE_SPACE:
        record = result.record
        raise BadInput(f"record {record['id']} is of task {record['task']}, which has no mazes")


def _existing_folders() -> list[str]:
    return [folder for folder in own_folders() if Path(folder).is_dir()]
