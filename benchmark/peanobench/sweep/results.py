"""Telling a person what a sweep asked for and found."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from peanobench.config.schema import ALL_EXAMPLES, RunConfig, id_values
from peanobench.io.files import write_output
from peanobench.reporting.caveats import crashes, mixed_devices
from peanobench.reporting.efficiency import (
    Sizes,
    Transfer,
    sizes_of,
    summarise_transfers,
    transfers,
)
from peanobench.reporting.summary import summarise, titles
from peanobench.sweep.plan import Planned
from peanobench.utils import digest


def describe_plan(plan: list[Planned]) -> Iterator[str]:
    """Yield a line for each configuration of a dry run."""
    for name, planned in zip(titles([each.config for each in plan]), plan, strict=True):
        pending = planned.pending_seeds()
        stored = [seed for seed in planned.ids if seed not in pending]
        yield f"{name}: seeds to run {pending}, in the store {stored}"


def describe_results(plan: list[Planned]) -> Iterator[str]:
    """Yield the text, a part at a time. Runs that pair up by sample size are shown together."""
    names = titles([each.config for each in plan])
    unsized = titles([_without_sizes(each.config) for each in plan])
    groups: dict[object, dict[Sizes, int]] = defaultdict(dict)
    for index, each in enumerate(plan):
        groups[each.store.root, unsized[index]][sizes_of(each.config)] = index
    for group in groups.values():
        records = {sizes: plan[index].records() for sizes, index in group.items()}
        surface = transfers(records)
        paired = {*surface, *((target, 0) for target, _ in surface)}
        for sizes, index in group.items():
            if sizes not in paired or any(each["status"] != "ok" for each in records[sizes]):
                yield summarise(names[index], records[sizes]) + "\n"
        if surface:
            used = [each for sizes in paired for each in records[sizes]]
            caveats = (f" ({each})" for each in (*crashes(used), *mixed_devices(used)))
            yield from _describe_surface(unsized[index] + "".join(caveats), plan[index], surface)
    for root in dict.fromkeys(planned.store.root for planned in plan):
        yield f"Results are in {root}"
        yield f"See one in full with: peano show ID --store {shlex.quote(str(root))}"


def _describe_surface(title: str, one: Planned, surface: Mapping[Sizes, Transfer]) -> Iterator[str]:
    # Matplotlib is slow to import, and few sweeps need it.
    from peanobench.reporting.efficiency_figure import efficiency_figure

    yield summarise_transfers(title, surface) + "\n"
    name = digest([id_values(_without_sizes(one.config)), list(surface), list(one.ids)])
    stem = one.store.root / "figures" / f"efficiency-{name}"
    for file_type in "png", "pdf":
        figure = efficiency_figure(title, surface, file_type)
        write_output(stem.with_suffix(f".{file_type}"), figure)
    yield f"  Its curve and surface are in {stem}.png and .pdf\n"


def _without_sizes(config: RunConfig) -> RunConfig:
    return replace(config, sizes=ALL_EXAMPLES)
