"""The plan of a sweep: every configuration composed and checked, before anything is trained."""

import logging
from collections.abc import Container
from dataclasses import dataclass

from peanobench.config.checked import check_task, checked_config
from peanobench.config.compatibility import misfit, too_few_levels
from peanobench.config.composer import Composer
from peanobench.config.plugins.discovery import BrokenPlugin
from peanobench.config.settings import Settings, depth_of_search, plain
from peanobench.config.validation import checked_seeds
from peanobench.core.errors import BadInput
from peanobench.store.folder import Store
from peanobench.store.formats import Brief
from peanobench.store.record import Record, record_id
from peanobench.sweep.overrides import expand

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Configuration:
    """One point of a sweep. `ids` has the id of each seed's record."""

    overrides: list[str]
    settings: Settings
    ids: dict[int, str]
    store: Store
    rerun: bool
    dry_run: bool
    logger: Settings
    sweep: str | None
    experiment: str | None

    def reused(self) -> dict[str, Brief]:
        """The stored records that spare a training, by id."""
        stored = [] if self.rerun else filter(None, map(self.store.brief, self.ids.values()))
        return {brief["id"]: brief for brief in stored if brief["status"] == "ok"}

    def pending_seeds(self, reused: Container[str]) -> list[int]:
        return [seed for seed, id_ in self.ids.items() if id_ not in reused]

    def records(self) -> list[Record]:
        return list(filter(None, map(self.store.get, self.ids.values())))


def make_plan(composer: Composer, *grids: list[str]) -> list[Configuration]:
    """Each grid is a command line. What several of them ask for is planned once."""
    expanded = [expand(composer.loader, grid) for grid in grids]
    choices = [(overrides, seeds) for own, seeds in expanded for overrides in own]
    plan: dict[object, Configuration] = {}
    misfits = []
    for overrides, given_seeds in choices:
        try:
            config, settings, experiment = checked_config(composer, overrides)
        except BrokenPlugin as error:
            misfits.append(str(error))
            continue
        if depth_of_search(settings) > config.depth:
            # Those settings were chosen with a level in view that this run must not see.
            overrides = [*overrides, "tuned=none", "tuned_by=null"]
            config, settings, _ = checked_config(composer, overrides)
        seeds = checked_seeds([plain(config.seed)] if given_seeds is None else given_seeds)
        parts = settings["task"], settings["method"], settings["model"]
        if reason := misfit(*parts, config.depth) or too_few_levels(settings):
            misfits.append(reason)
            continue
        check_task(settings)
        ids = {seed: record_id(settings, seed) for seed in seeds}
        store = Store(config.store)
        options = config.rerun, config.dry_run, plain(config.logger), config.sweep
        configuration = Configuration(overrides, settings, ids, store, *options, experiment)
        plan.setdefault((store.root, *ids.values()), configuration)
    if not plan:
        raise BadInput(misfits[0])
    for store in {each.store.root: each.store for each in plan.values()}.values():
        store.check_format()
    for reason in dict.fromkeys(misfits):
        log.warning("skipped: %s", reason)
    return list(plan.values())
