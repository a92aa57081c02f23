"""How figures and rules are put, in every format."""

from peanobench.leaderboard.scores import Score
from peanobench.leaderboard.standings import Standing

EMPTY = "-"
PLANNED, NOT_RUN = "planned, not finished", "not run"
HOW_TO_READ = (
    "DGR is the mean risk on the levels above the depth, and lower is better. Its 95% interval "
    "comes from resampling the n seeds. Rows share a rank (=) where their intervals meet that of "
    "the best of them."
)
OVERALL = (
    "The mean over tasks, each averaged over its depths. A row is a method with the same overrides "
    "on every task, and with each task's default model unless it names one. Its n is its fewest "
    "seeds in any table."
)
BY_PARADIGM = "Each paradigm's best row, and the median DGR of all its rows."
GIVEN = (
    "Examples are those for training, memory those kept for replay, and a row is tuned if a search "
    "chose its settings. Steps of base models and CPU seconds are means for one seed."
)


def risk(value: float | None) -> str:
    if value is None:
        return EMPTY
    # Next to a true 0, this would look like a tie.
    return "<0.001" if 0 < value < 0.0005 else f"{value:.3f}"


def amount(value: float | None, digits: int = 0) -> str:
    return EMPTY if value is None else f"{value:,.{digits}f}"


def yes_or_no(value: bool | None) -> str:
    return {True: "yes", False: "no", None: "not declared"}[value]


def rank(line: Standing) -> str:
    return str(line.rank or EMPTY)


def figures(score: Score | None) -> list[str]:
    """The mean, the interval and n."""
    if score is None:
        return [EMPTY, EMPTY, "0"]
    ends = " to ".join(map(risk, score.interval)) if score.interval else "none"
    return [risk(score.mean), ends, str(score.n)]


def briefly(reason: str) -> str:
    """Why a cell is empty, where there is no room to say what does not fit what."""
    return reason if reason in (PLANNED, NOT_RUN) else "does not fit"
