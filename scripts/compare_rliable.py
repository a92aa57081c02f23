"""Compare the leaderboard's intervals with rliable's stratified bootstrap, on the same scores.

    python scripts/compare_rliable.py PYTHON

PYTHON is that of an environment with `rliable` and `pandas<3`, which cannot share ours.
"""

import json
import subprocess
import sys

import numpy as np

from peanobench.reporting.leaderboard.ranking import overall_score
from peanobench.reporting.table import table

THEIRS = """
import json, sys
import numpy as np
from rliable import library, metrics
np.random.seed(0)
scores = {name: np.array(each) for name, each in json.load(sys.stdin).items()}
_, ends = library.get_interval_estimates(scores, lambda x: np.array([metrics.aggregate_mean(x)]))
print(json.dumps({name: each.ravel().tolist() for name, each in ends.items()}))
"""


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    rng = np.random.default_rng(0)
    # A row for each seed, and a column for each task.
    cases = {"0, 0, 1, 1, 1": np.array([[0.0], [0], [1], [1], [1]])}
    for seeds, tasks in (5, 1), (10, 1), (50, 1), (5, 3), (10, 6):
        cases[f"uniform, {seeds} x {tasks}"] = rng.random((seeds, tasks))
        cases[f"bimodal, {seeds} x {tasks}"] = rng.beta(0.2, 0.2, (seeds, tasks))
    given = json.dumps({name: scores.tolist() for name, scores in cases.items()})
    theirs = json.loads(subprocess.check_output([sys.argv[1], "-c", THEIRS], input=given.encode()))
    rows = [["seeds x tasks", "ours", "", "rliable", "", "largest gap"]]
    for name, scores in cases.items():
        by_task = (
            (str(task), dict(enumerate(each))) for task, each in enumerate(scores.T.tolist())
        )
        ours = np.array(overall_score(by_task).interval)
        gap = np.abs(ours - theirs[name]).max()
        rows.append([name, *(f"{value:.4f}" for value in (*ours, *theirs[name], gap))])
    print(table(rows))


if __name__ == "__main__":
    main()
