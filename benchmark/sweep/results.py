"""Showing what a sweep asked for."""

import shlex
from collections import defaultdict
from collections.abc import Mapping

from peanobench.config.settings import Settings, parameters
from peanobench.core.digest import digest
from peanobench.core.files import write_output
from peanobench.reporting.efficiency import (
    Sizes,
    Transfer,
    sizes_of,
    summarise_transfers,
    transfers,
)
from peanobench.reporting.summary import summarise, titles
from peanobench.sweep.plan import Configuration


def show_results(plan: list[Configuration]) -> None:
    """Runs that pair up by their sample sizes are shown together, and the rest one by one."""
    names = titles([each.settings for each in plan])
    unsized = titles([_without_sizes(each.settings) for each in plan])
    groups: dict[object, dict[Sizes, int]] = defaultdict(dict)
    for index, each in enumerate(plan):
        groups[each.store.root, unsized[index]][sizes_of(each.settings)] = index
    for group in groups.values():
        records = {sizes: plan[index].records() for sizes, index in group.items()}
        surface = transfers(records)
        paired = {*surface, *((target, 0) for target, _ in surface)}
        for sizes, index in group.items():
            if sizes not in paired or any(each["status"] != "ok" for each in records[sizes]):
                print(summarise(names[index], records[sizes]), end="\n\n")
        if surface:
            _show_surface(unsized[index], plan[index], surface)
    for root in dict.fromkeys(configuration.store.root for configuration in plan):
        print(f"Results are in {root}")
        print(f"See one in full with: peano show ID --store {shlex.quote(str(root))}")


def _show_surface(title: str, one: Configuration, surface: Mapping[Sizes, Transfer]) -> None:
    # Matplotlib is slow to import, and few sweeps need it.
    from peanobench.reporting.efficiency_figure import efficiency_figure

    print(summarise_transfers(title, surface), end="\n\n")
    name = digest([parameters(_without_sizes(one.settings)), list(surface), list(one.ids)])
    stem = one.store.root / "figures" / f"efficiency-{name}"
    for file_type in "png", "pdf":
        figure = efficiency_figure(title, surface, file_type)
        write_output(stem.with_suffix(f".{file_type}"), figure)
    print(f"  Its curve and surface are in {stem}.png and .pdf", end="\n\n")


def _without_sizes(settings: Settings) -> Settings:
    return settings | {"sizes": {}}
