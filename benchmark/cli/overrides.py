"""What the commands that take Hydra's overrides do first."""

from itertools import islice

from hydra.core.override_parser.overrides_parser import OverridesParser

from peanobench.config.catalogue import GROUPS
from peanobench.config.plugins.health import survey
from peanobench.core.errors import BadInput
from peanobench.core.limits import MAX_CONFIGURATIONS


def look_over(overrides: list[str]) -> None:
    """Refuse what Hydra would answer without naming the key, and warn of broken plugins."""
    named = []
    for override in OverridesParser.create().parse_overrides(overrides):
        key = override.key_or_group
        if key in ("family", "successor"):
            raise BadInput(f"{override.input_line}: this follows from the model; set model")
        if key == "tuned" and override.input_line != "tuned=none":
            raise BadInput(f"{override.input_line}: the only choice is tuned=none")
        if key not in GROUPS:
            continue
        if not (override.is_sweep_override() or type(override.value()) is str):
            raise BadInput(f"{override.input_line}: {key} takes a name, or names between commas")
        names = override.sweep_iterator() if override.is_choice_sweep() else [override.value()]
        named += [(key, str(name)) for name in islice(names, MAX_CONFIGURATIONS)]
    survey(in_use=named)
