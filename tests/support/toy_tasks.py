"""Small tasks for the tests. Without torch, so that a command that plans them starts quickly."""

import os
import signal
import sys
import time
from pathlib import Path

import numpy as np

from peanobench import Automaton, Batch, Space, Task, pad_words
from peanobench.tasks._brackets import chain
from peanobench.tasks.dyck1 import Dyck1


class AtGround(Task):
    """Per position: is the walk at height 0? Level m goes up to height m."""

    space = Space("positions", ("u", "d"), ("no", "yes"))

    def sample(self, level, n, rng):
        words, targets = [], []
        for _ in range(n):
            walk = [0]
            for _ in range(rng.integers(2 * level + 9)):
                up = walk[-1] == 0 or (walk[-1] < level and rng.random() < 0.55)
                walk.append(walk[-1] + (1 if up else -1))
            words.append((np.diff(walk) < 0).astype(int))
            targets.append([int(height == 0) for height in walk])
        return Batch(pad_words(words), pad_words(targets))

    def reference(self, level):
        acceptor = chain(level)
        return Automaton(acceptor.transitions, acceptor.outputs, per_position=True)


class Invert(Task):
    """A grid: flip every cell."""

    space = Space("grid", ("0", "1"), ("0", "1"))

    def sample(self, level, n, rng):
        inputs = rng.integers(2, size=(n, level, level))
        return Batch(inputs, 1 - inputs)


class Reverse(Task):
    """Sequence to sequence: the word backwards, then an end label, in twelve slots."""

    space = Space("seq2seq", ("a", "b"), ("a", "b", "end"))

    def sample(self, level, n, rng):
        inputs = rng.integers(2, size=(n, level))
        targets = np.full((n, 12), -1)
        targets[:, :level], targets[:, level] = inputs[:, ::-1], 2
        return Batch(inputs, targets)


class Fragile(AtGround):
    """Crashes while a file named `broken` is in the working folder."""

    def sample(self, level, n, rng):
        if Path("broken").exists():
            raise RuntimeError("=the sampler broke")
        return super().sample(level, n, rng)


class Treacherous(AtGround):
    """A file in the working folder says how it fails: `exit`, `death`, `hang` or `preemption`."""

    def sample(self, level, n, rng):
        if level == 3 and Path("exit").exists():
            sys.exit("the sampler gave up")
        if level == 3 and Path("death").exists():
            os._exit(1)
        if level == 3 and Path("hang").exists():
            Path("hang").write_text(os.environ["SLURM_JOB_ID"])
            time.sleep(600)
        if level == 5 and Path("preemption").exists():
            Path("preemption").unlink()
            signal.raise_signal(signal.SIGUSR2)
        return super().sample(level, n, rng)


class Contrary(Task):
    """Odd levels ask whether the last letter is a, even ones the opposite. A mark tells which."""

    space = Space("word", ("a", "b", "odd", "even"), ("no", "yes"))

    def sample(self, level, n, rng):
        inputs = rng.integers(2, size=(n, 4))
        inputs[:, -1] = 3 - level % 2
        return Batch(inputs, (inputs[:, -2] + level) % 2)


class LowDyck1(Dyck1):
    """Crashes at any look above level 3."""

    def sample(self, level, n, rng):
        return super().sample(_low(level), n, rng)

    def sample_test(self, level, n, rng):
        return super().sample_test(_low(level), n, rng)

    def reference(self, level):
        return super().reference(_low(level))


def _low(level):
    assert level <= 3
    return level


class Twice(Task):
    """Sequence to sequence, with an answer that outgrows its word: the word twice."""

    space = Space("seq2seq", "ab", "ab")

    def sample(self, level, n, rng):
        words = rng.integers(2, size=(n, level))
        return Batch(words, np.hstack([words, words]))


class SignOfSum(Task):
    """Real inputs: is the first channel's sum positive? Level m has up to m + 1 vectors."""

    space = Space("word", ("x", "noise"), ("no", "yes"), real=True)

    def sample(self, level, n, rng):
        lengths = rng.integers(1, level + 2, size=n)
        words = [np.c_[rng.choice([-1, 1.5], size), rng.random(size)] for size in lengths]
        return Batch(pad_words(words), [word[:, 0].sum() > 0 for word in words])
