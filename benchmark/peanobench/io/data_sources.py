"""Finding a user's data files, and the level and the split that their names give."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from peanobench.errors import BadInput
from peanobench.io.data_rows import SPLITS, TEST, TRAIN, Source, listed
from peanobench.limits import MAX_DATA_BYTES

FLARE_NAMES, FLARE_OTHER_SETS = ("main.tok", "labels.txt"), "datasets"
SUFFIXES = "csv", "tsv", "tab", "jsonl", "ndjson", "json", "txt", "abbadingo", "dat"
LEVEL_NAME = re.compile(rf"(?:level)?[-_ ]?([0-9]{{1,9}})(?:\.(?:{'|'.join(SUFFIXES)}))?", re.I)
LEVEL_IN_NAME = re.compile(r"level[-_ ]?([0-9]{1,9})", re.I)
UNREADABLE_LEVEL = re.compile(r"level[-_ ]?[0-9]+\.(xlsx?|ods|parquet|.*\.gz)", re.I)


def find_sources(path: Path, test_path: Path | None = None) -> list[Source]:
    """List the data files at `path`. With a `test_path`, the test rows come from there alone."""
    try:
        sources = list(_sources_at(path, None, None))
        if test_path is not None:
            trained = [each for each in sources if each.split in (None, TRAIN)]
            tested = [each for each in _sources_at(test_path, None, None) if each.split != TRAIN]
            sources = [each._replace(split=TRAIN) for each in trained]
            sources += [each._replace(split=each.split or TEST) for each in tested]
        files = [file for source in sources for file in source.files]
        size = sum(file.stat().st_size for file in files)
    except OSError as error:
        raise BadInput(f"cannot read {error.filename}: {error.strerror}") from error
    for file in files:
        if not file.is_file():
            raise BadInput(f"{file} is not a regular file")
    if size > MAX_DATA_BYTES:
        raise BadInput(f"{path} is past the limit of {MAX_DATA_BYTES:,} bytes")
    _check_one_training_set(path, sources)
    return sources


def _check_one_training_set(path: Path, sources: Sequence[Source]) -> None:
    """Several files to train on are more likely several data sets than parts of one."""
    advice = "give the file to train on as task.path=, and the file to test on as task.test_path="
    first: dict[int | None, Source] = {}
    for source in sources:
        if source.split in (None, TRAIN):
            if (other := first.setdefault(source.level, source)) is source:
                continue
            both = f"{other.files[0]} and {source.files[0]} are both"
            if source.level is None:
                raise BadInput(f"{both} training data; {advice}")
            raise BadInput(f"{both} level {source.level}")
    if not first:
        raise BadInput(f"{path} has no file with 'train' in its name; {advice}")


def _sources_at(path: Path, level: int | None, split: str | None) -> Iterator[Source]:
    """`level` and `split` are what the names on the way to `path` have said."""
    if not path.is_dir():
        yield Source((path,), level, split)
        return
    entries = _entries(path)
    for entry in entries:
        if UNREADABLE_LEVEL.fullmatch(entry.name):
            raise BadInput(f"cannot read {entry}: save it as CSV, TSV or JSON Lines")
    numbered = [(each, found) for each in entries if (found := LEVEL_NAME.fullmatch(each.name))]
    if level is None and numbered:
        for entry, number in numbered:
            yield from _sources_at(entry, int(number[1]), split)
    elif any(entry.name in FLARE_NAMES for entry in entries):
        folder = path / FLARE_OTHER_SETS
        has_others = level is None and split is None and folder.is_dir()
        others = list(_sources_by_split(_entries(folder), None)) if has_others else []
        yield Source(tuple(path / name for name in FLARE_NAMES), level, TRAIN if others else split)
        yield from others
    elif split is None and (sources := list(_sources_by_split(entries, level))):
        yield from sources
    elif len(files := [each for each in entries if _is_data_file(each)]) == 1:
        yield Source((files[0],), level, split)
    else:
        raise BadInput(
            f"{path} has no levels (level-1.csv, level-2.csv, ...), no files named train and test, "
            f"and no main.tok; it has {listed((each.name for each in entries), 5) or 'nothing'}"
        )


def _sources_by_split(entries: list[Path], level: int | None) -> Iterator[Source]:
    """Find names such as `train`, `ood_test.txt` and `level-2-test.csv`."""
    for entry in entries:
        words = re.findall("[a-z]+", entry.name.lower())
        splits = {SPLITS[word] for word in words if word in SPLITS}
        if len(splits) == 1 and (entry.is_dir() or _is_data_file(entry)):
            number = LEVEL_IN_NAME.search(entry.name)
            yield from _sources_at(entry, int(number[1]) if number else level, splits.pop())


def _is_data_file(path: Path) -> bool:
    return path.is_file() and path.suffix[1:].lower() in (*SUFFIXES, *SPLITS, "")


def _entries(folder: Path) -> list[Path]:
    return sorted(each for each in folder.iterdir() if not each.name.startswith("."))


def unread_entries(folder: Path, sources: Sequence[Source]) -> list[Path]:
    """List what is in `folder` and is not read. A subfolder stands for all that it holds."""
    files = {file for source in sources for file in source.files}
    above = {parent for file in files for parent in file.parents}

    def within(path: Path) -> Iterator[Path]:
        for entry in _entries(path):
            if entry in above:
                yield from within(entry)
            elif entry not in files:
                yield entry

    return list(within(folder)) if folder.is_dir() else []
