"""Whether a task's labels are right, as far as they can be held against anything."""

import numpy as np

from peanobench.audit.findings import Finding, named
from peanobench.audit.samples import Samples, example_keys
from peanobench.data import PAD, Batch, Ints, label_text, wrong_examples

SOLVED = Finding("The reference solves the task's own examples")
CONSISTENT = Finding("Within a level, an input has one answer")
BALANCED = Finding("No label outweighs the others")
# Shares of the commonest label. Past the second, a constant all but solves the task.
UNEVEN, CONSTANT = 0.75, 0.95


def check_reference(samples: Samples) -> Finding:
    if not samples.references:
        return SOLVED.untested("the task has no reference")
    for name, level, batch in samples.every_set():
        if (reference := samples.references.get(level)) is None:
            continue
        outputs, targets = np.asarray(reference(batch.inputs)), batch.targets
        if samples.space.form == "seq2seq" and outputs.ndim == 2:
            outputs, targets = (_widened(each, outputs, targets) for each in (outputs, targets))
        if outputs.shape != targets.shape:
            return SOLVED.failed(f"{name}: its answers have the shape {outputs.shape}")
        if wrong := np.count_nonzero(wrong_examples(outputs, targets)):
            return SOLVED.failed(f"{name}: it gets {wrong:,} of {len(batch):,} wrong")
    return SOLVED.stands(f"on {named(samples.references)}")


def check_consistent(samples: Samples) -> Finding:
    for level, test in samples.tests.items():
        both = [test, *([samples.training[level]] if level in samples.training else [])]
        examples = {key for batch in both for key in example_keys(batch)}
        if extra := len(examples) - len({word for word, _ in examples}):
            return CONSISTENT.failed(f"at level {level}, {extra:,} inputs have a second answer")
    return CONSISTENT.stands(f"on {named(samples.tests)}")


def check_balance(samples: Samples) -> Finding:
    if samples.space.form != "word":
        return BALANCED.untested("an example has many labels, and all of them must be right")
    pooled = np.concatenate([samples.tests[level].targets for level in samples.unseen])
    label, share = _commonest(pooled)
    if share >= CONSTANT:
        return BALANCED.failed(f"{share:.0%} of the unseen levels is {_text(samples, label)}")
    shares = {name: _commonest(batch.targets) for name, _, batch in _sets(samples)}
    name, (label, share) = max(shares.items(), key=lambda item: item[1][1])
    grounds = f"the commonest is {_text(samples, label)}, with {share:.0%} of {name}"
    return BALANCED.refuted(grounds) if share > UNEVEN else BALANCED.stands(grounds)


def _sets(samples: Samples) -> list[tuple[str, int, Batch]]:
    """Those that a run at this depth trains or is ranked on."""
    return [
        (name, level, batch)
        for name, level, batch in samples.every_set()
        if (level > samples.depth) == (batch is samples.tests.get(level))
    ]


def _commonest(labels: Ints) -> tuple[int, float]:
    values, counts = np.unique(labels, return_counts=True)
    return int(values[counts.argmax()]), float(counts.max() / len(labels))


def _text(samples: Samples, label: int) -> str:
    return f"the label {label_text(samples.space, label)!r}"


def _widened(array: Ints, *alike: Ints) -> Ints:
    missing = max(each.shape[1] for each in alike) - array.shape[1]
    return np.pad(array, [(0, 0), (0, missing)], constant_values=PAD)
