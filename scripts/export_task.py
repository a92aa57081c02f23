"""Write a task's levels as files that task=files reads.

    python scripts/export_task.py dyck1 FOLDER [--depth 4] [--horizon 12]

Levels up to the depth get a training set, and those above get their test set.
"""

import argparse
import csv
from pathlib import Path

from peanobench.config.build import build_task
from peanobench.config.catalogue import Catalogue
from peanobench.data import PAD, Batch, Space, label_text
from peanobench.evaluation.datasets import datasets_of


def write_level(file: Path, space: Space, batch: Batch) -> None:
    targets = batch.targets.reshape(len(batch), -1)
    with file.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["input", "output" if space.form == "seq2seq" else "label"])
        for word, labels in zip(batch.inputs.tolist(), targets.tolist(), strict=True):
            symbols = [space.symbols[each] for each in word if each != PAD]
            # A position that is not scored keeps its place, as "?".
            end = len(symbols) + 1 if space.form == "positions" else len(labels) - labels.count(PAD)
            answers = (label_text(space, each) for each in labels[:end])
            writer.writerow([" ".join(symbols), " ".join(answers)])


def export(name: str, folder: Path, depth: int, horizon: int) -> None:
    config = Catalogue().defaults(task=name).task
    datasets = datasets_of(build_task(config), config)
    tests = {level: datasets.test(level) for level in range(depth + 1, horizon + 1)}
    folder.mkdir(parents=True, exist_ok=True)
    for level, batch in {**datasets.training(0, depth), **tests}.items():
        write_level(folder / f"level-{level}.csv", datasets.task.space, batch)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--depth", type=int, default=4)
    parser.add_argument("--horizon", type=int, default=12)
    export(**vars(parser.parse_args()))
