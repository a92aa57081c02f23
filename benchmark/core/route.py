"""How base models are trained. Two routes agree only up to rounding, so a record names its own."""

from typing import NamedTuple

KERNEL, STACKED, SINGLE = "kernel", "stacked", "single"


class Route(NamedTuple):
    training_path: str | None = None
    training_device: str | None = None


def route_of(*trainers: object) -> Route:
    """That of the first which has one. A user's own learner need not."""
    routes = (getattr(each, "route", None) for each in trainers)
    return next((route for route in routes if isinstance(route, Route)), Route())
