"""The stamp by which a record knows that `peano tune` chose its settings.

It names the depth of the search, and hashes all that the search held fixed or chose. So it stops
matching as soon as one of those is changed.
"""

from peanobench.config.settings import Settings, depth_of_search, has_sizes, parameters
from peanobench.core.digest import digest


def stamp(settings: Settings, depth: int) -> str:
    given = parameters(settings)
    del given["task"]["test_examples"]
    return f"depth{depth}-{digest([given[key] for key in ('task', 'method', 'model', 'train')])}"


def is_tuned(settings: Settings) -> bool:
    stamped = settings["tuned_by"] == stamp(settings, depth_of_search(settings))
    return stamped and not has_sizes(settings)
