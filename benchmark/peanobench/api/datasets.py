"""A task's examples as a torch `Dataset`, for a training loop of one's own."""

from collections.abc import Iterable
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from peanobench.api.calls import call, same_environment, task_config
from peanobench.config.build import build_task
from peanobench.config.validation import checked_seeds
from peanobench.data import Batch, Levels, Space
from peanobench.errors import BadInput, check_range
from peanobench.evaluation.datasets import datasets_of

with same_environment():
    import torch
    from torch.utils.data import Dataset

SPLITS = "train", "val", "test"


class LevelDataset(Dataset[tuple[torch.Tensor, torch.Tensor, torch.Tensor]]):
    """Examples of several levels, as `(input, target, level)`. All are padded to one shape.

    Attributes:
        space: The task's symbols, labels and form.
        inputs: An array in the task's own form, padded with `PAD`.
        targets: The same for the targets. A `PAD` is not scored.
        levels: The level of each example.
        kinds: The kind of each example, if the task names any.
    """

    def __init__(self, space: Space, sets: Levels) -> None:
        joined = Batch.join(sets.values())
        self.space, self.kinds = space, joined.kinds
        self.inputs = joined.inputs if space.real else joined.inputs.astype(np.int64)
        self.targets = joined.targets.astype(np.int64)
        self.levels = np.repeat(list(sets), list(map(len, sets.values())))

    def __len__(self) -> int:
        return len(self.levels)

    def __getitem__(self, index: Any) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        tensor = torch.tensor
        return tensor(self.inputs[index]), tensor(self.targets[index]), tensor(self.levels[index])

    def __repr__(self) -> str:
        levels = ", ".join(map(str, dict.fromkeys(self.levels.tolist())))
        return (
            f"<LevelDataset: {len(self):,} examples of the form {self.space.form}, levels {levels}>"
        )


def dataset(
    task: str | type,
    *overrides: str,
    levels: Iterable[int] | int | None = None,
    seed: int = 0,
    split: str = "train",
    config_dir: str | Path | None = None,
    **keys: Any,
) -> LevelDataset:
    """Give the very examples that a run trains, validates or tests on.

    Args:
        task: A name or a class.
        overrides: Hydra overrides of the task, such as "task.examples=500".
        levels: By default those up to the depth, or for `test` all that a run is scored on.
        seed: The seed of the run. The test sets are the same for all seeds.
        split: `train`, `val` or `test`.
        config_dir: A folder of your own plugins.
        keys: Top-level config keys. Data from files is split only at levels up to `depth`.

    Example:
        >>> from torch.utils.data import DataLoader
        >>> train = dataset("reverse", levels=range(1, 5), seed=0)
        >>> inputs, targets, levels = next(iter(DataLoader(train, batch_size=8, shuffle=True)))
        >>> len(train), inputs.shape
        (40000, torch.Size([8, 4]))
    """
    if split not in SPLITS:
        raise BadInput.unknown("split", str(split), SPLITS)
    (seed,) = checked_seeds([int(seed) if isinstance(seed, np.integer) else [seed]])
    with call(overrides, {"task": task, **keys}, config_dir) as lines:
        config = task_config(lines)
        datasets, sizes = (
            datasets_of(build_task(config.task), config.task),
            config.examples_by_level(),
        )
        usual = config.tested_levels if split == "test" else sizes
        chosen = _checked_levels(usual if levels is None else levels, datasets.task.last_level)
        if split == "train":
            sets = datasets.training_sets(
                seed, {k: sizes.get(k, datasets.examples) for k in chosen}
            )
        elif split == "val":
            sets = {level: datasets.validation(seed, level) for level in chosen}
        else:
            sets = {level: datasets.test(level, level <= config.depth) for level in chosen}
    return LevelDataset(datasets.task.space, sets)


def _checked_levels(given: Iterable[int] | int, last: int) -> list[int]:
    levels: list[int] = []
    for level in given if isinstance(given, Iterable) else [given]:
        if isinstance(level, bool) or not isinstance(level, Integral):
            raise BadInput(f"a level is an integer, not {level!r}")
        check_range(f"level {level}", int(level), 1, last)
        levels.append(int(level))
    if not levels:
        raise BadInput("levels is empty")
    return list(dict.fromkeys(levels))
