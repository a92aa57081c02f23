"""The search for the shortest description of all the examples: a program, and its errors.

Three kinds of search propose programs: the beam, annealing of tables, and annealing of registers.
They take turns in rounds, the cheapest first, until one program explains the examples.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from peanobench.data import Flags, Ints
from peanobench.programs.acceptors import bits_of_acceptance, trimmed
from peanobench.programs.annealing import (
    Annealer,
    Machine,
    Schedule,
    can_anneal,
    can_have_registers,
)
from peanobench.programs.beam import Beam
from peanobench.programs.budget import Budget
from peanobench.programs.cost import program_bits
from peanobench.programs.examples import Examples
from peanobench.programs.integers import CONSTANT, LINEAR, NO_INTEGER, WIDE, Integer, by_differences
from peanobench.programs.language import (
    BACKWARDS,
    BOUND,
    DELAY,
    MODULUS,
    PLAIN,
    Program,
    is_acceptor,
)
from peanobench.programs.moves import Tables
from peanobench.programs.passes import MAX_PASSES, search_passes, wirings

# How a step is learned: not at all, from all levels pooled, from each level's integers, or both.
NO_STEP, POOLED, DIFFERENCES, BOTH = STEPS = "none", "pooled", "differences", "both"

SMALL = [Machine(1, 1), Machine(2), Machine(1, 2), Machine(2, 1), Machine(3)]
MEDIUM = [Machine(3, 1), Machine(1, 3), Machine(4), Machine(5), Machine(6)]
LARGE = [Machine(2, 2), Machine(3, 2), Machine(2, 3), Machine(4, 1)]
BACKWARD = [each._replace(way=BACKWARDS) for each in SMALL]
# An annealing sees about this many labels, and its results are compared on this many examples.
SAMPLE_LABELS, COMPARED = 120, 1500
ANNEALING, POLISHING = Schedule(1500, 6, 0.5), Schedule(1000, 2, 0.3)
# A beam whose program is nearly right on all the examples is tried again with some that it missed.
RETRIES, NEARLY_RIGHT = 4, 0.25
# A program with no error ends the search if the answers written out take this many times its bits.
# Unless it is short, the round is finished first, as it may only have learned them by heart.
CONVINCING, SHORT = 3, 80
# Annealing that fits every example ends once its restarts times the examples come to this.
ENOUGH_EXAMPLES = 6000
# Acceptors within so many bits of the best are compared by how few words they accept.
CLOSE, MAX_CLOSE = 10, 12

# A job is a generator, so it does nothing until its turn comes.
Job = Iterator[Program]


class Candidate(NamedTuple):
    """A program, its own bits, its wrong labels, and the bits of both together."""

    program: Program
    bits: float
    errors: int
    total: float


@dataclass
class Search:
    """One search on `examples`. Call `run`.

    Attributes:
        step: One of `STEPS`.
        is_noisy: Whether some labels are known to be wrong.
        explains: Tells whether a program's errors could all be noise.
    """

    examples: Examples
    budget: Budget
    rng: np.random.Generator
    step: str = NO_STEP
    is_noisy: bool = False
    explains: Callable[[Program], bool] = lambda _: False
    _found: list[Candidate] = field(default_factory=list, init=False)

    @property
    def best(self) -> Candidate | None:
        return min(self._found, key=lambda each: each.total, default=None)

    def run(self, start: Program | None = None, briefly: bool = False) -> Candidate | None:
        """Give the best program, or None if none is shorter than the answers written out."""
        if start is not None:
            self._offer(start)
        rounds = self._rounds()
        for number, jobs in enumerate([rounds[0][:1]] if briefly else rounds, start=1):
            if self._finds_exact(jobs):
                break
            # Errors may only look like noise, so where none is known of, look further first.
            if number >= 2 - self.is_noisy and self.best and self.explains(self.best.program):
                break
        if (best := self.best) is None or best.total >= self.examples.bits_without_a_program:
            return None
        if not is_acceptor(self.examples.space):
            return best
        close = sorted(self._found, key=lambda each: each.total)
        close = [each for each in close if each.total < best.total + CLOSE]
        close = close[: max(1, min(MAX_CLOSE, ENOUGH_EXAMPLES // len(self.examples)))]
        strict = [self._scored(trimmed(each.program, self.examples)) for each in close]
        return min(strict, key=lambda each: each.total + bits_of_acceptance(each.program))

    def _rounds(self) -> list[list[tuple[float, Job]]]:
        """List each round's jobs, each with the share of the budget that it may spend."""
        beam, tables, registers = self._beam, self._tables, self._registers
        fixed, pooled = [NO_INTEGER, *CONSTANT], LINEAR * (self.step in (POOLED, BOTH))
        changing, noisy = [NO_INTEGER, *pooled] * bool(pooled), self.is_noisy
        greedy, ahead, wide = Beam(1, False, noisy), Beam(1, True, noisy), Beam(8, True, noisy)
        return [
            [
                (0.06, tables(SMALL, [NO_INTEGER], 40)),
                (0.01, registers(Machine(registers=1), [NO_INTEGER], 2)),
                (0.02, beam([greedy, ahead], 200, [NO_INTEGER])),
                (0.03, beam([Beam(8, False, noisy), wide], 200, [NO_INTEGER])),
                (0.05, beam([greedy, ahead], 2000, [NO_INTEGER])),
                (0.05, tables(SMALL[:2], pooled, 8)),
                (0.03, beam([greedy, ahead], 200, changing)),
            ],
            [
                (0.03, beam([greedy, wide], 200, fixed)),
                (0.05, beam([wide], 200, changing)),
                (0.03, registers(Machine(registers=1), [*CONSTANT, *pooled], 2)),
                (0.04, self._differences()),
                (0.08, tables([*MEDIUM, *BACKWARD], [NO_INTEGER], 16)),
                (0.08, tables(LARGE[:1], [NO_INTEGER], 40)),
                (0.02, tables(SMALL[:1], CONSTANT, 4)),
                (0.05, beam([Beam(1, False, True), Beam(1, True, True)], 1000, [NO_INTEGER])),
                (0.03, beam([Beam(1, True, True)], 200, changing)),
            ],
            [
                (0.3, registers(Machine(1, 1, 2), [NO_INTEGER], 60)),
                (0.1, beam([wide, Beam(64, True, noisy)], 500, [NO_INTEGER])),
                (0.05, beam([Beam(8, True, True)], 2000, [NO_INTEGER])),
                (0.1, tables(LARGE, [NO_INTEGER], 20)),
                (0.05, tables([*SMALL[2:4], *BACKWARD[:2]], pooled, 8)),
                (1.0, registers(Machine(1, 1, 3), [NO_INTEGER], 200)),
            ],
        ]

    def _finds_exact(self, jobs: Sequence[tuple[float, Job]]) -> bool:
        for share, job in jobs:
            with self.budget.share(share):
                for program in job:
                    self._offer(program)
            if self._is_exact and self.best and self.best.bits < SHORT:
                break
        return self._is_exact

    @property
    def _is_exact(self) -> bool:
        most = self.examples.bits_without_a_program / CONVINCING
        return self.best is not None and not self.best.errors and self.best.bits < most

    def _scored(self, program: Program) -> Candidate:
        bits = program_bits(program, self.examples.labels)
        errors = int(np.count_nonzero(self.examples.wrong(program)))
        return Candidate(program, bits, errors, bits + self.examples.error_bits[errors])

    def _offer(self, program: Program) -> None:
        self._found.append(self._scored(program))

    @cached_property
    def _distinct(self) -> Examples:
        """The distinct examples, shortest first, and in a random order among equals."""
        distinct = self.examples.distinct
        return distinct[np.lexsort((self.rng.random(len(distinct)), distinct.sizes))]

    def _beam(
        self, beams: Sequence[Beam], size: int, integers: Sequence[Integer], most: int = MAX_PASSES
    ) -> Iterator[Program]:
        """Short examples tie an error to its cause. Others, for their share, reach more entries."""
        everything = self._distinct
        short = min(size * 2 // 3, len(everything))
        others = short + self.rng.permutation(len(everything) - short)[: size - short]
        for beam in beams if integers else ():
            rows = np.r_[:short, others]
            ways = everything.layouts(beam.tolerant), wirings(everything[rows], integers)
            for _ in range(RETRIES):
                found = list(search_passes(everything[rows], *ways, beam, self.budget, most))
                if not found:
                    break
                yield (program := found[-1])
                missed = np.flatnonzero(everything.missed(program))
                if not 0 < len(new := np.setdiff1d(missed, rows)) < NEARLY_RIGHT * len(everything):
                    break
                rows = np.r_[rows, self.rng.permutation(new)[: max(100, len(rows) // 2)]]
                ways = [program.layout], list(dict.fromkeys(each.wiring for each in program.passes))
            if self._is_exact:
                return

    def _tables(
        self, machines: Sequence[Machine], integers: Sequence[Integer], restarts: int
    ) -> Iterator[Program]:
        """Anneal each machine on fresh samples, and polish its best table on a larger one."""
        if not can_anneal(self.examples):
            return
        compared = self.examples[self.rng.permutation(len(self.examples))[:COMPARED]]
        annealers = [
            Annealer(compared, machine, self.budget, self.rng, own)
            for machine, own in product(machines, _by_role(integers, BOUND))
            if machine.symbols or own[0][0] != BOUND
        ]
        rows, found = np.arange(len(compared)), list[tuple[float, Annealer, Tables]]()
        size = max(SAMPLE_LABELS // 4, int(SAMPLE_LABELS / max(compared.lengths.mean(), 1)))
        # The machines take turns, so that each has had some when the budget ends.
        for turn in range(1, restarts + 1):
            for annealer in (each for each in annealers if self.budget.left):
                scale = 1 + annealer.sorts_symbols * min(len(compared.space.symbols) // 5, 10)
                longer = 2 * scale if scale > 1 else 5 if annealer.machine in LARGE else 1
                schedule = ANNEALING._replace(steps=longer * ANNEALING.steps)
                tables, _ = annealer.anneal(self.rng.permutation(rows)[: size * scale], schedule)
                found.append((annealer.bits(rows, tables), annealer, tables))
            found.sort(key=lambda each: each[0])
            is_exact = found and not compared.wrong(found[0][1].program(found[0][2])).any()
            if is_exact and turn * len(compared) >= ENOUGH_EXAMPLES:
                break
        # With few examples, more tables are nearly as good as the best.
        for _, annealer, tables in found[: max(2, min(16, ENOUGH_EXAMPLES // len(compared)))]:
            yield annealer.program(annealer.anneal(rows, POLISHING, tables)[0])

    def _registers(
        self, machine: Machine, integers: Sequence[Integer], attempts: int
    ) -> Iterator[Program]:
        """Anneal on short examples, and then again with those that the result gets wrong."""
        if not can_have_registers(self.examples):
            return
        short = self._distinct[np.arange(min(len(self._distinct), 2 * COMPARED))]
        steps = 1000 * (3, 20, 30)[machine.registers - 1]
        for own in _by_role(integers, MODULUS):
            annealer = Annealer(short, machine, self.budget, self.rng, own)
            best, least = None, np.inf
            for _ in range(attempts):
                tables, rows, before = None, self._by_length(short.sizes >= 0, 80), 1.0
                while self.budget.left:
                    tables, _ = annealer.anneal(rows, Schedule(steps, 3.5, 1.5), tables)
                    missed = short.missed(program := annealer.program(tables))
                    if (share := missed.mean()) < least:
                        best, least = program, share
                    # An attempt goes on while it improves, or while it is among the best.
                    if not share or share >= max(0.9 * before, least + 0.1 * self.rng.random()):
                        break
                    usual, before = self._by_length(short.sizes >= 0, 80), share
                    rows = self.rng.permutation(np.r_[usual, self._by_length(missed, 30)])
                if not least or not self.budget.left:
                    break
            if best is not None:
                yield best

    def _by_length(self, among: Flags, size: int) -> Ints:
        """Draw from the shortest of the distinct examples, with only a few of each length."""
        rows = self.rng.permutation(np.flatnonzero(among))
        rows = rows[np.argsort(self._distinct.sizes[rows], kind="stable")]
        lengths = self._distinct.sizes[rows]
        rank = np.arange(len(rows)) - np.searchsorted(lengths, lengths)
        return self.rng.permutation(rows[np.argsort(rank // 12, kind="stable")][:size])

    def _differences(self) -> Iterator[Program]:
        """Learn from the last level alone, once for each role, and refit K at every level."""
        levels = self.examples.levels
        if self.step not in (DIFFERENCES, BOTH) or levels.min() == levels.max():
            return
        last = self.examples[levels == levels.max()]
        for role in dict.fromkeys(each[0] for each in WIDE):
            own = [each for each in WIDE if each[0] == role]
            alone = Search(last, self.budget, self.rng)
            beams = [Beam(1, True, self.is_noisy), Beam(8, True, self.is_noisy)]
            with self.budget.share(0.01):
                found = list(alone._beam(beams, 200, own, most=1))
                found += alone._tables(SMALL[:1], own * (role == BOUND), 16)
            for candidate in sorted(map(alone._scored, found), key=lambda each: each.total)[:2]:
                yield from by_differences(candidate.program, self._distinct, self.budget)


def _by_role(integers: Sequence[Integer], role: int) -> list[list[Integer]]:
    """Group the integers for annealing, which can choose among those of `role` as it goes."""
    delays = [each for each in integers if each[0] == DELAY and each[1] == 1 and abs(each[2]) < 2]
    groups = [[each for each in integers if each[0] == own] for own in (PLAIN, role)]
    return [*filter(None, groups), *([each] for each in delays)]
