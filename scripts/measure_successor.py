"""How often the edit rule is exactly right, and whether its verdict says so.

    python scripts/measure_successor.py [--levels 5] [--seeds 0 100]

It learns from the first levels of each named, held-out and generated progression, and compares its
automaton with the true one, on all words, at three times that level.
"""

import argparse
from collections import Counter
from collections.abc import Iterable

from progressions.families import FAMILIES
from progressions.generator import generate
from progressions.held_out import HELD_OUT
from progressions.progression import Progression
from progressions.trial import trial


def report(title: str, progressions: Iterable[tuple[str, Progression]], levels: int) -> None:
    print(title)
    counts: Counter[tuple[str, bool]] = Counter()
    for name, progression in progressions:
        verdict, right, level = trial(progression, levels)
        counts[verdict, right] += 1
        if not right or verdict == "refuted":
            print(f"  {name}: {verdict}, {'right' if right else 'wrong'} at level {level}")
    for (verdict, right), count in sorted(counts.items()):
        print(f"  {count:4} {verdict} and {'right' if right else 'wrong'}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--levels", type=int, default=5)
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 100), metavar=("FROM", "TO"))
    options = parser.parse_args()
    report("Named families", FAMILIES.items(), options.levels)
    report("Held-out families", HELD_OUT.items(), options.levels)
    drawn = ((seed, *generate(seed)) for seed in range(*options.seeds))
    report("Generated", ((f"{kind} {seed}", each) for seed, kind, each in drawn), options.levels)


if __name__ == "__main__":
    main()
