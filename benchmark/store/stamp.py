"""The stamp by which a record knows that `peano tune` chose its settings.

It names the depth of the search, and hashes all that the search held fixed or chose. So it stops
matching as soon as one of those is changed.
"""

from peanobench.config.settings import MACHINERY, Settings, depth_of_search, has_sizes, parameters
from peanobench.core.digest import digest


def stamp(settings: Settings, depth: int) -> str:
    given = parameters(settings)
    del given["task"]["test_examples"]
    given["train"] = {k: v for k, v in given["train"].items() if f"train.{k}" not in MACHINERY}
    return f"depth{depth}-{digest([given[key] for key in ('task', 'method', 'model', 'train')])}"


def is_tuned(settings: Settings) -> bool:
    stamped = settings["tuned_by"] == stamp(settings, depth_of_search(settings))
    return stamped and not has_sizes(settings)
