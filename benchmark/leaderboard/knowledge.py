"""What the installed configs can tell about a row: its defaults, what it fits, what it is given."""

from collections.abc import Iterator
from contextlib import contextmanager

from peanobench.config.catalogue import Installed
from peanobench.config.schema import id_values
from peanobench.config.validation import incompatibility
from peanobench.leaderboard.rows import Row
from peanobench.leaderboard.standings import Pairs
from peanobench.leaderboard.tables import Table, pairs_of
from peanobench.store.record import Given, given

MODEL = "model"
ABSENT = "absent"


class Knowledge:
    def __init__(self) -> None:
        self._installed = Installed()
        self._methods, self._models = map(self._installed.components.__getitem__, ("method", MODEL))

    def overrides(self, row: Row) -> Pairs:
        """How a row differs from its task and method with all their defaults."""
        defaults = id_values(self._installed.defaults(row.config))
        lacking = self._installed.lacks(row.config)
        usual = pairs_of({key: each for key, each in defaults.items() if key not in lacking})
        own = dict.fromkeys(usual, ABSENT) | dict(row.settings)
        changed = {key: value for key, value in own.items() if usual.get(key) != value}
        if row.model != self._installed.defaults(row.config, any_model=True).model.name:
            changed[MODEL] = row.model
        return changed

    def command(self, row: Row) -> str:
        seeds = [each["seed"] for each in row.records]
        return self._installed.command(row.config, seeds, row.records[-1].get("data_path"))

    def given(self, row: Row) -> Given:
        """A record from an older release does not say."""
        recorded = (record["given"] for record in row.records if "given" in record)
        return next(recorded, None) or given(
            self._methods.get(row.method), self._models.get(row.model)
        )

    def misfit(self, table: Table, method: str, model: str | None) -> str | None:
        """Why it cannot be in `table`, if that is known. No model stands for any."""
        task = table.rows[0].config["task"]
        models = [each for name, each in self._models.items() if model in (None, name)]
        if method not in self._methods or not models or "form" not in task:
            return None
        models.sort(key=lambda each: task["form"] not in each.forms)
        reasons = [
            incompatibility(task["name"], task["form"], self._methods[method], each, table.depth)
            for each in models
        ]
        return reasons[0] if all(reasons) else None

    def paradigm(self, method: str) -> str:
        return str(self._methods[method].paradigm) if method in self._methods else ""


@contextmanager
def open_knowledge() -> Iterator[Knowledge]:
    yield Knowledge()
