"""The stamp by which a record knows that `peano tune` chose its settings.

It names the depth of the search, and hashes all that the search held fixed or chose. So it stops
matching as soon as one of those is changed.
"""

import re

from peanobench.config.settings import Settings, has_sizes, parameters
from peanobench.store.digest import digest


def stamp(settings: Settings, depth: int) -> str:
    given = parameters(settings)
    del given["task"]["test_examples"]
    return f"depth{depth}-{digest([given[key] for key in ('task', 'method', 'model', 'train')])}"


def depth_of_search(settings: Settings) -> int:
    """The highest level that the search saw, or 0 if there was none."""
    found = re.match(r"depth([0-9]{1,9})-", settings["tuned_by"] or "")
    return int(found[1]) if found else 0


def is_tuned(settings: Settings) -> bool:
    stamped = settings["tuned_by"] == stamp(settings, depth_of_search(settings))
    return stamped and not has_sizes(settings)
