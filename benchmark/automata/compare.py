"""Exact comparisons, over all words."""

from collections.abc import Iterator

from peanobench.automata.table import Automaton, completed, sink_output


def equivalent(first: Automaton, second: Automaton) -> bool:
    """Whether the two give the same output on every word."""
    return all(one == other for one, other in _output_pairs(first, second))


def extends(larger: Automaton, smaller: Automaton) -> bool:
    """Whether `larger` accepts, or answers, as `smaller` does wherever `smaller` does."""
    silent = sink_output(smaller)
    return all(small in (silent, large) for large, small in _output_pairs(larger, smaller))


def _output_pairs(first: Automaton, second: Automaton) -> Iterator[tuple[int, int]]:
    """The outputs of every pair of states that some word leads to."""
    first_rows, first_outputs = (table.tolist() for table in completed(first))
    second_rows, second_outputs = (table.tolist() for table in completed(second))
    queue = [(0, 0)]
    seen = set(queue)
    for one, other in queue:
        yield first_outputs[one], second_outputs[other]
        for pair in zip(first_rows[one], second_rows[other], strict=True):
            if pair not in seen:
                seen.add(pair)
                queue.append(pair)
